#include "job/family.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "job/definition.h"

namespace sluice::job {
namespace {

/// Each member has a lease and two threads while its family runs.
constexpr size_t most_family_members = 100;

template <class Entries>
void add_missing(Entries& own, const Entries& inherited) {
  for (const auto& entry : inherited) {
    if (std::ranges::count(own, entry.first, &Entries::value_type::first) == 0) own.push_back(entry);
  }
}

std::string_view why_not_in_a_family(const Job& job) {
  if (job.key.empty()) return "has no `key`";
  if (job.queue() != nullptr) return "extracts from a queue";
  if (job.kind == JobKind::realtime) return "is realtime";
  return job.extract.origin->files() == nullptr ? "" : "takes a pattern of files, one at a time";
}

}  // namespace

std::vector<const config::Node*> parents_first(const config::Map<Subtable>& jobs, config::Problems& problems) {
  std::map<std::string, const config::Node*> tables;
  std::vector<std::string> names;
  for (const auto& [name, table] : jobs) {
    tables[name] = table.node;
    names.push_back(name);
  }
  std::multimap<size_t, const config::Node*> by_depth;
  for (const auto& [name, table] : jobs) {
    std::vector<std::string> line{name};
    for (const config::Node* member = table.node; line.size() <= most_family_members;) {
      const config::Node* parent = member->find("parent");
      if (parent == nullptr || parent->kind != config::Node::Kind::string) break;
      const auto found = tables.find(parent->text);
      if (found == tables.end()) {
        const std::string advice = parent->text.find('/') == std::string::npos
                                       ? suggest(parent->text, names)
                                       : " Name a job, not a variant: its children get its variants too.";
        if (member == table.node)
          problems.add(parent->location,
                       fmt::format("the config has no job {}.{}", quoted_value(parent->text), advice));
        break;
      }
      if (std::ranges::count(line, parent->text) != 0) {
        if (parent->text == name && name == std::ranges::min(line)) {
          problems.add(table.node->find("parent")->location,
                       fmt::format("`parent` leads round in a circle: {} → {}.", printable(join(line, " → "), 300),
                                   printable(name)));
        }
        break;
      }
      line.push_back(parent->text);
      member = found->second;
    }
    by_depth.emplace(line.size(), table.node);
  }
  std::vector<const config::Node*> ordered;
  ordered.reserve(by_depth.size());
  for (const auto& entry : by_depth) ordered.push_back(entry.second);
  return ordered;
}

Recipe inherit(Recipe child, const Recipe& parent) {
  const VariantSettings& variant = parent.variant;
  child.parent = parent.name;
  child.definition = combine(child.definition, parent.definition);
  child.inherited = variant.safeguard.over(parent.shared->safeguard).over(parent.inherited);
  // The size of one table says nothing about that of another.
  child.inherited.min_records.reset();
  child.defaults.insert(parent.defaults.begin(), parent.defaults.end());
  for (const auto& [name, value] : variant.params) child.defaults[name] = value;
  child.variant = {.params = variant.params, .agents = variant.agents};
  if (child.table->find("enabled") == nullptr) child.variant.enabled = variant.enabled;
  if (child.table->find("pool") == nullptr) child.variant.pool = variant.pool.value_or(parent.shared->pool);
  if (child.table->find("timezone") == nullptr)
    child.variant.timezone = variant.timezone.value_or(parent.shared->timezone);
  return child;
}

VariantSettings laid_over(VariantSettings own, const VariantSettings& inherited) {
  add_missing(own.params, inherited.params);
  add_missing(own.agents, inherited.agents);
  if (!own.enabled) own.enabled = inherited.enabled;
  if (!own.pool) own.pool = inherited.pool;
  if (!own.timezone) own.timezone = inherited.timezone;
  return own;
}

void link_families(Catalog& catalog, config::Problems& problems) {
  for (const auto& [name, child] : catalog.jobs) {
    if (child.parent.empty()) continue;
    Job& parent = catalog.jobs.at(child.parent);
    parent.children.push_back(name);
    const config::Location& location = catalog.recipes->by_job.at(name).table->find("parent")->location;
    for (const Job* member : {&child, static_cast<const Job*>(&parent)}) {
      const std::string_view why = why_not_in_a_family(*member);
      if (why.empty()) continue;
      problems.add(location,
                   fmt::format("\"{}\" {}, so it cannot be judged and held with other jobs. To run one job when "
                               "another has loaded, use `after`.",
                               member->name.substr(0, member->name.find('/')), why));
    }
  }
  for (const auto& [name, root] : catalog.jobs) {
    if (!root.parent.empty() || root.children.empty()) continue;
    const std::vector<const Job*> family = catalog.family_of(root);
    if (family.size() > most_family_members)
      problems.add(root.location, fmt::format("\"{}\" heads a family of more than {} jobs, which is the limit.", name,
                                              most_family_members));
    // A worker with an older definition of a child must not run its parent.
    for (auto member = family.rbegin(); *member != &root; ++member) {
      int64_t& definition = catalog.jobs.at((*member)->parent).definition;
      definition = combine(definition, (*member)->definition);
    }
  }
}

}  // namespace sluice::job
