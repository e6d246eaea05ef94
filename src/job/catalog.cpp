#include "job/catalog.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "config/folder.h"
#include "connectors/queue/queue_agent.h"
#include "job/chains.h"
#include "job/checks.h"
#include "job/definition.h"
#include "job/family.h"
#include "job/notifications.h"
#include "job/read_handlers.h"
#include "job/read_job.h"
#include "job/read_zone.h"
#include "job/test_case.h"
#include "job/types.h"

namespace sluice::job {
namespace {

template <class Entry>
const Entry& find_named(const std::map<std::string, Entry>& entries, std::string_view noun, const std::string& name,
                        std::vector<std::string> names = {}) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  for (const auto& [known, entry] : entries) names.push_back(known);
  std::string advice = suggest(name, names);
  if (advice.empty() && !names.empty()) advice = " It has: " + printable(join(names), 300);
  fail<UsageError>("the config has no {} {}.{}", noun, quoted_value(name), advice);
}

const std::map<std::string, AgentEntry>& built_in_agents() {
  static const auto entries = [] {
    const config::Node no_settings;
    config::Context context;
    config::Section section(no_settings, context);
    std::map<std::string, AgentEntry> all;
    for (const connectors::AgentType& type : agent_types()) {
      if (is_built_in(type))
        all[type.name] = {.type = &type, .agent = type.read(section), .definition = hash_text(type.name)};
    }
    return all;
  }();
  return entries;
}

AgentEntry read_agent(const std::string& name, config::Section& section) {
  section.attempt({}, [&] {
    check_name(name);
    if (built_in_agents().contains(name)) fail("the name \"{}\" belongs to a built-in agent. Choose another.", name);
  });
  const auto settings = config::read<AgentSettings>(section);
  AgentEntry entry{.limits = settings.safeguard,
                   .definition = hash_settings(without(section.table(), {"description"}))};
  for (const connectors::AgentType& type : agent_types()) {
    if (settings.type.empty()) section.excuse(type.agent_shape);
    if (type.name != settings.type) continue;
    entry.type = &type;
    entry.agent = type.read(section);
  }
  section.finish();
  return entry;
}

/// The faults on one line of a definition that several jobs share, as the first of them met them.
struct SharedFault {
  const Recipe* first = nullptr;
  std::vector<config::Problem> problems;
  std::set<const Recipe*> affected;
};

/// Reads a job and its variants. A fault is reported once, and names a variant only if some of them are free of it.
void read_each(const std::vector<Recipe>& recipes, config::Context& context,
               const std::function<void(const Recipe&, config::Context&)>& read) {
  std::map<std::string, SharedFault> faults;
  for (const Recipe& recipe : recipes) {
    config::Context own{.folder = context.folder, .arguments = recipe.defaults};
    read(recipe, own);
    for (const config::Problem& problem : own.problems.all()) {
      SharedFault& fault = faults.try_emplace(problem.location.text(), SharedFault{.first = &recipe}).first->second;
      if (fault.first == &recipe) fault.problems.push_back(problem);
      fault.affected.insert(&recipe);
    }
  }
  for (const auto& [line, fault] : faults) {
    std::string prefix;
    if (const size_t count = fault.affected.size(); fault.first->is_variant() && count < recipes.size()) {
      prefix = fmt::format("in {}{}: ", quoted_value(fault.first->name),
                           count > 1 ? fmt::format(" and {} more", count - 1) : "");
    }
    for (const config::Problem& problem : fault.problems)
      context.problems.add(problem.location, prefix + problem.message);
  }
}

/// A handler may name any job, so they are read last.
void add_handlers(Catalog& catalog, const std::map<std::string, std::vector<Recipe>>& tables,
                  config::Context& context) {
  std::vector<Handler> handlers;
  for (const auto& [name, recipes] : tables) {
    read_each(recipes, context, [&](const Recipe& recipe, config::Context& own) {
      for (const auto read : {read_handlers, read_after})
        std::ranges::move(read(recipe, catalog, own), std::back_inserter(handlers));
    });
  }
  check_cycles(handlers, context.problems);
  if (context.problems.count() == 0) check_handler_names(handlers, context.problems);
  for (const Handler& handler : handlers)
    catalog.handlers.emplace(handler.name, expand(handler, catalog.jobs.at(handler.job)));
  // A worker that lacks a job's new follower must not run that job.
  for (const auto& [name, handler] : catalog.handlers) {
    int64_t& definition = catalog.jobs.at(handler.handles).definition;
    if (handler.enabled) definition = combine(definition, hash_text(name));
  }
}

/// A message is routed by its publisher's config, so a worker that lacks a job's new subscriber must not run that job.
void add_audiences(Catalog& catalog) {
  for (auto& [name, job] : catalog.jobs) {
    for (const Load& load : job.loads) {
      const connectors::TopicLoad* target = connectors::topic_of(load.destination.get());
      if (target == nullptr) continue;
      for (const auto& [subscriber, agent] : catalog.zone->subscribers) {
        if (agent.subscription_to(target->topic) != nullptr)
          job.definition = combine(job.definition, hash_text(subscriber));
      }
      for (const auto& [queue, topic] : catalog.zone->consumers) {
        if (topic == target->topic) job.definition = combine(job.definition, hash_text(queue));
      }
    }
  }
}

void check_token_names(const config::Node& root, const ApiSettings& api, config::Problems& problems) {
  for (const auto& entry : api.tokens) {
    problems.attempt(root.find("api")->find("tokens")->find(entry.first)->location, [&] { check_name(entry.first); });
  }
}

}  // namespace

Catalog Catalog::read(const std::string& folder, const std::string& environment) {
  config::Context context{.folder = folder};
  return read_catalog(config::read_folder(context, environment), context);
}

Catalog read_catalog(config::Node root, config::Context& context) {
  const auto kept = std::make_shared<Recipes>(Recipes{context.folder, std::move(root)});
  config::Section top(kept->root, context);
  const auto settings = config::read<RootSettings>(top);
  top.finish();
  check_token_names(kept->root, settings.api, context.problems);

  Catalog catalog{.api = settings.api, .hash = hash_settings(kept->root), .recipes = kept};
  Retention retention = settings.retention;
  retention.undelivered = settings.zone.retention;
  catalog.retention = std::make_shared<const Retention>(retention);
  for (const auto& [name, table] : settings.agents) {
    config::Section section(*table.node, context);
    catalog.agents.emplace(name, read_agent(name, section));
  }
  std::map<std::string, std::vector<Recipe>> tables;
  for (const config::Node* table : parents_first(settings.jobs, context.problems)) {
    config::Section section(*table, context);
    const config::Node* parent = table->find("parent");
    const auto parents = parent == nullptr ? tables.end() : tables.find(parent->text);
    std::vector<Recipe> recipes = read_recipes(table->key, section, catalog,
                                               parents == tables.end() ? std::span<const Recipe>() : parents->second);
    read_each(tables[table->key] = std::move(recipes), context, [&](const Recipe& recipe, config::Context& own) {
      catalog.jobs.emplace(recipe.name, read_job(recipe, catalog, own));
      kept->by_job.emplace(recipe.name, recipe);
    });
  }
  catalog.zone = read_zone(settings.zone, catalog, kept->root, context.problems);
  add_audiences(catalog);
  add_handlers(catalog, tables, context);
  read_notifications(settings.notifications, catalog, context);
  if (context.problems.count() == 0) link_families(catalog, context.problems);
  if (context.problems.count() == 0) check_across_jobs(catalog, context.problems);
  if (context.problems.count() == 0) read_test_cases(catalog, context.problems);
  context.problems.throw_if_any();
  for (const auto& [name, job] : catalog.jobs) catalog.hash = combine(catalog.hash, job.definition);
  return catalog;
}

std::vector<const Job*> Catalog::jobs_and_handlers() const {
  std::vector<const Job*> all;
  for (const auto* part : {&jobs, &handlers}) {
    for (const auto& entry : *part) all.push_back(&entry.second);
  }
  return all;
}

std::vector<const Job*> Catalog::family_of(const Job& head) const {
  std::vector<const Job*> members{&head};
  for (const std::string& child : head.children)
    std::ranges::copy(family_of(jobs.at(child)), std::back_inserter(members));
  return members;
}

const Job& Catalog::root_of(const Job& member) const {
  const Job* root = &member;
  while (!root->parent.empty()) root = &jobs.at(root->parent);
  return *root;
}

const Job& Catalog::job(const std::string& name) const {
  if (const auto handler = handlers.find(name); handler != handlers.end()) return handler->second;
  if (const auto variant = jobs.lower_bound(name + "/");
      !jobs.contains(name) && variant != jobs.end() && variant->first.starts_with(name + "/")) {
    fail<UsageError>("the job \"{}\" runs only as its variants. Name one, such as \"{}\".", name, variant->first);
  }
  return find_named(jobs, "job", name);
}

const AgentEntry& Catalog::agent(const std::string& name) const {
  if (const auto built_in = built_in_agents().find(name); built_in != built_in_agents().end()) return built_in->second;
  return find_named(agents, "agent", name,
                    {std::string(connectors::queue_agent_name), std::string(zone::zone_agent_name)});
}

Job Catalog::job_with(const std::string& name, const Parameters& parameters) const {
  const Job& usual = job(name);
  if (parameters.empty()) return usual;
  config::Context context{.folder = recipes->folder, .arguments = bind_parameters(usual.arguments, parameters)};
  if (!usual.key.empty() && usual.queue() == nullptr) {
    fail<UsageError>(
        "the job \"{}\" has a key and a full extract, so other parameters would compare one set of records with the "
        "baseline of another. Give those values a variant, which has a baseline of its own: [jobs.{}.variants.NAME].",
        name, name.substr(0, name.find('/')));
  }
  Job bound = read_job(recipes->by_job.at(name), *this, context);
  context.problems.throw_if_any();
  if (usual.queue() != nullptr && bound.queue()->queue != usual.queue()->queue) {
    fail<UsageError>(
        "these parameters would make the job \"{}\" extract from the queue {} and not {}. Give them a variant.", name,
        quoted_value(bound.queue()->queue), quoted_value(usual.queue()->queue));
  }
  if (topic_of(usual) != nullptr && topic_of(bound)->topic != topic_of(usual)->topic)
    fail<UsageError>("these parameters would make the job \"{}\" extract from another topic. Give them a variant.",
                     name);
  bound.listeners = usual.listeners;
  bound.definition = usual.definition;
  return bound;
}

std::string config_label(int64_t hash) { return fmt::format("{:016x}", static_cast<uint64_t>(hash)); }

}  // namespace sluice::job
