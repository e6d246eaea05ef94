#include "job/catalog.h"

#include <algorithm>

#include "base/text.h"
#include "config/folder.h"
#include "job/read_job.h"
#include "job/settings.h"
#include "job/types.h"

namespace sluice::job {
namespace {

template <class Entry>
const Entry& find_named(const std::map<std::string, Entry>& entries, std::string_view noun, const std::string& name) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& [known, entry] : entries) names.push_back(known);
  std::string advice = suggest(name, names);
  if (advice.empty() && !names.empty()) advice = " It has: " + printable(join(names), 300);
  fail<UsageError>("the config has no {} {}.{}", noun, quoted_value(name), advice);
}

AgentEntry read_agent(const std::string& name, config::Section& section) {
  section.attempt({}, [&] {
    check_name(name);
    if (name == "queue" || name == "zone") fail("the name \"{}\" belongs to a built-in agent. Choose another.", name);
  });
  const auto settings = config::read<AgentSettings>(section);
  AgentEntry entry{.limits = settings.safeguard};
  for (const connectors::AgentType& type : agent_types()) {
    if (settings.type.empty()) section.excuse(type.agent_shape);
    if (type.name != settings.type) continue;
    entry.type = &type;
    entry.agent = type.read(section);
  }
  section.finish();
  return entry;
}

/// Two loads that each replace the same file would undo each other's work on every run, and one that replaces
/// its own source would destroy it.
void check_whole_places(const Catalog& catalog, config::Problems& problems) {
  std::map<std::string, const Load*> writers;
  for (const auto& [name, job] : catalog.jobs) {
    for (const Load* load : job.enabled_loads()) {
      if (!job.enabled || !load->destination->traits().whole) continue;
      std::string place = load->known_place();
      replace_all(place, "{{job}}", name);
      replace_all(place, "{{load}}", load->name);
      if (place.empty() || place.find("{{run") != std::string::npos) continue;
      if (place == job.extract.known_place()) {
        problems.add(load->location, "this load would overwrite the job's own source. Give it another `path`.");
      } else if (const auto [other, added] = writers.emplace(place, load); !added) {
        problems.add(load->location,
                     fmt::format("this load would overwrite the file of the load at {}. Give it another `path`.",
                                 other->second->location.text()));
      }
    }
  }
}

}  // namespace

Catalog Catalog::read(const std::string& folder, const std::string& environment) {
  config::Context context{.folder = folder};
  const config::Node root = config::read_folder(context, environment);
  config::Section top(root, context);
  const auto settings = config::read<RootSettings>(top);
  top.finish();

  Catalog catalog;
  for (const auto& [name, table] : settings.agents) {
    config::Section section(*table.node, context);
    catalog.agents.emplace(name, read_agent(name, section));
  }
  for (const auto& [name, table] : settings.jobs) {
    config::Section section(*table.node, context);
    catalog.jobs.emplace(name, read_job(name, section, catalog));
  }
  if (context.problems.count() == 0) check_whole_places(catalog, context.problems);
  context.problems.throw_if_any();
  return catalog;
}

const Job& Catalog::job(const std::string& name) const { return find_named(jobs, "job", name); }

const AgentEntry& Catalog::agent(const std::string& name) const { return find_named(agents, "agent", name); }

void check_name(const std::string& name) {
  constexpr size_t longest = 100;
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (name.empty() || name.size() > longest || name[0] == '-' || !std::ranges::all_of(name, is_allowed)) {
    fail("{} is not a valid name. Use up to {} letters (A-Z), digits, \"_\" and \"-\".", quoted_value(name), longest);
  }
}

}  // namespace sluice::job
