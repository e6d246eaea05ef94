#include "job/chains.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "config/arguments.h"
#include "job/event_trigger.h"
#include "store/events.h"

namespace sluice::job {
namespace {

const Job* find_namesake(const Catalog& catalog, const std::string& from, const std::string& name) {
  const size_t slash = from.find('/');
  const auto found = slash == std::string::npos ? catalog.jobs.end() : catalog.jobs.find(name + from.substr(slash));
  return found == catalog.jobs.end() ? nullptr : &found->second;
}

/// Any variant will do for a job that runs only as those, unless one is the follower's namesake.
std::vector<const Job*> leaders_named(const Catalog& catalog, const std::string& follower, const std::string& name) {
  std::vector<const Job*> variants;
  const std::string prefix = name + "/";
  for (auto job = catalog.jobs.lower_bound(prefix); job != catalog.jobs.end() && job->first.starts_with(prefix); ++job)
    variants.push_back(&job->second);
  if (variants.empty() || catalog.jobs.contains(name) || find_namesake(catalog, follower, name) != nullptr)
    return {&counterpart(catalog, follower, name)};
  return variants;
}

class CycleFinder {
 public:
  CycleFinder(std::span<const Handler> handlers, config::Problems& problems) : problems_(problems) {
    for (const Handler& handler : handlers) {
      if (!handler.target.empty()) triggers_[handler.job].push_back(&handler);
    }
    for (const auto& entry : triggers_) visit(entry.first);
  }

 private:
  void visit(const std::string& job) {
    if (!triggers_.contains(job) || !visited_.insert(job).second) return;
    path_.push_back(job);
    on_path_.insert(job);
    for (const Handler* handler : triggers_.at(job)) {
      if (!on_path_.contains(handler->target)) {
        visit(handler->target);
      } else if (reported_.insert(handler->load.location.text()).second) {
        const auto start = std::ranges::find(path_, handler->target);
        problems_.add(handler->load.location,
                      fmt::format("the jobs form a cycle, and could run without end: {} triggers {}.",
                                  join({start, path_.end()}, " triggers "), handler->target));
      }
    }
    path_.pop_back();
    on_path_.erase(job);
  }

  config::Problems& problems_;
  std::map<std::string, std::vector<const Handler*>> triggers_;
  std::set<std::string> visited_;
  std::vector<std::string> path_;
  std::set<std::string> on_path_;
  /// Variants share their lines.
  std::set<std::string> reported_;
};

}  // namespace

const Job& counterpart(const Catalog& catalog, const std::string& from, const std::string& name) {
  const Job* namesake = find_namesake(catalog, from, name);
  return namesake == nullptr ? catalog.job(name) : *namesake;
}

void add_trigger(Handler& handler, const Job& cause, const Job& target, const config::Map<Argument>& params) {
  if (target.kind == JobKind::realtime) {
    fail("the job \"{}\" is realtime, so it cannot be triggered. Let a handler load into its queue instead.",
         target.name);
  }
  handler.target = target.name;
  handler.load.name = "trigger";
  handler.load.enabled &= target.enabled && !target.enabled_loads().empty();
  handler.load.definition = target.definition;
  handler.load.destination = trigger_destination({target.name, params, open_parameters(cause)});
}

void check_parameters(const Catalog& catalog, const Job& target, const config::Map<Argument>& params) {
  Parameters values;
  for (const auto& [name, pattern] : params) {
    const Argument& usual = config::find_argument(target.arguments, name);
    values[name] = pattern.text.find("{{") == std::string::npos ? pattern.text : usual.text;
  }
  // A job with faults of its own has had them reported.
  if (!target.extract.origin) return;
  try {
    static_cast<void>(catalog.job_with(target.name, values));
  } catch (const config::InvalidConfig& invalid) {
    fail("with these parameters, \"{}\" has a fault: {}", target.name, invalid.problems().front().text());
  }
}

std::vector<Handler> read_after(const Recipe& recipe, const Catalog& catalog, config::Context& context) {
  const config::Node* written = recipe.table->find("after");
  if (recipe.variant.after) written = recipe.table->find("variants")->find(recipe.variant_name())->find("after");
  std::map<std::string, Handler> handlers;
  for (const std::string& name : recipe.variant.after.value_or(recipe.shared->after)) {
    context.problems.attempt(written->location, [&] {
      for (const Job* leader : leaders_named(catalog, recipe.name, name)) {
        Handler handler{.job = leader->name,
                        .name = store::handler_name(leader->name, "then-" + recipe.name),
                        .events = {"loaded"},
                        .load = {.location = written->location}};
        add_trigger(handler, *leader, catalog.jobs.at(recipe.name));
        handlers.emplace(leader->name, std::move(handler));
      }
    });
  }
  std::vector<Handler> all;
  all.reserve(handlers.size());
  for (auto& entry : handlers) all.push_back(std::move(entry.second));
  return all;
}

void check_cycles(std::span<const Handler> handlers, config::Problems& problems) {
  const CycleFinder finder(handlers, problems);
}

}  // namespace sluice::job
