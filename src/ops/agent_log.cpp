#include "ops/agent_log.h"

#include <algorithm>

#include "ops/agent_status.h"
#include "zone/agent_log.h"

namespace sluice::ops {
namespace {

std::vector<store::LogEntry> with_lines_of_runs(store::Database& store, const std::vector<zone::LogLine>& lines,
                                                const store::LogFilter& filter) {
  std::vector<store::LogEntry> entries = store.get(store::read_log, filter);
  for (const zone::LogLine& each : lines)
    entries.push_back({.at = each.at, .level = each.level, .agent = each.agent, .message = each.message});
  std::ranges::stable_sort(entries, {}, &store::LogEntry::at);
  if (entries.size() > filter.most) entries.erase(entries.begin(), entries.end() - static_cast<ptrdiff_t>(filter.most));
  return entries;
}

}  // namespace

std::vector<store::LogEntry> read_agent_log(store::Database& store, const job::Catalog& catalog,
                                            const std::string& agent, size_t most) {
  auto entries = with_lines_of_runs(store, store.get(zone::read_log, agent, most), {.agent = agent, .most = most});
  // An agent's lines outlast it.
  if (entries.empty() || agent.empty()) agent_status(store, catalog, agent);
  return entries;
}

std::vector<store::LogEntry> read_agent_errors(store::Database& store, const job::Catalog& catalog,
                                               const std::string& agent, size_t most) {
  auto entries = with_lines_of_runs(store, store.get(zone::read_errors, agent, most),
                                    {.agent = agent, .least = log::Level::error, .most = most});
  if (entries.empty() && !agent.empty()) agent_status(store, catalog, agent);
  return entries;
}

}  // namespace sluice::ops
