#include <algorithm>

#include "base/text.h"
#include "cli/agent_commands.h"
#include "cli/fleet_tables.h"
#include "cli/output.h"
#include "ops/agent_json.h"
#include "ops/agent_log.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

Exit list_agents(Invocation& invocation) {
  const run::Environment environment = invocation.environment();
  const std::vector<ops::AgentStatus> agents = ops::read_status(environment.store, environment.catalog).agents;
  if (invocation.json()) return print(ops::agents_json(agents));
  return print(agents.empty() ? "The config has no agents.\n" : describe_agents(agents));
}

/// With `with_agent`, each line names the agent that it is about.
std::string agent_log_lines(const std::vector<store::LogEntry>& entries, bool with_agent) {
  Table table;
  for (const store::LogEntry& entry : entries) {
    std::string origin = entry.job;
    if (entry.run != 0) origin += fmt::format(", run {}", entry.run);
    table.push_back({short_time(entry.at), with_agent ? entry.agent : std::string(log::name_of(entry.level)),
                     origin + (origin.empty() ? "" : ": ") + entry.message});
  }
  return aligned(table);
}

std::string describe_details(const ops::AgentDetails& details) {
  const ops::AgentStatus& agent = details.status;
  Table table;
  const auto add = [&](const std::string& label, const std::string& text) {
    if (!text.empty()) table.push_back({label, printable(text)});
  };
  const auto count = [](uint64_t number, std::string_view noun) { return number == 0 ? "" : counted(number, noun); };
  add("Agent", agent.name);
  add("Type", type_and_mode(agent));
  if (details.subscriber != nullptr) add("Description", details.subscriber->description);
  add("State", agent.state);
  add("Light", agent.light.name() + ": " + agent.light.reason);
  add("Jobs", join(agent.jobs));
  add("Language", details.language);
  add("Source id", details.source_id);
  add("Subscribes to", join(details.subscribes));
  add("Publishes to", join(details.publishes));
  add("Provides", join(details.provides));
  if (agent.has_queue) add("Queued", counted(agent.backlog.queued, "message"));
  if (agent.backlog.queued != 0) add("Oldest", short_time(agent.backlog.oldest));
  add("Set aside", count(agent.backlog.set_aside, "message"));
  add("Kept back", count(agent.backlog.kept_back, "message"));
  add("Open", count(details.open_requests, "request"));
  if (agent.queue.last_contact != Instant()) add("Last contact", short_time(agent.queue.last_contact));
  return aligned(table) +
         (details.errors.empty() ? "" : "\nIts last errors:\n" + agent_log_lines(details.errors, false));
}

Exit show_agent(Invocation& invocation) {
  const run::Environment environment = invocation.environment();
  const auto details = ops::read_agent_details(environment.store, environment.catalog, invocation.argument(0));
  return print(invocation.json() ? ops::agent_details_json(details) : describe_details(details));
}

std::string describe_messages(const std::vector<ops::ShownMessage>& messages, const ops::MessageQuery& query) {
  Table table{{"ID", "TOPIC", "KIND", "FROM", "BYTES"}};
  if (query.aside) table[0].insert(table[0].end(), {"SINCE", "REASON"});
  if (query.with_values) table[0].emplace_back("VALUES");
  for (const ops::ShownMessage& message : messages) {
    std::vector<std::string> row{std::to_string(message.id), message.topic,
                                 message.op.empty() ? message.kind : message.op, message.publisher,
                                 with_commas(message.bytes)};
    if (query.aside) row.insert(row.end(), {short_time(message.at), printable(message.reason, 300)});
    if (query.with_values) row.push_back(printable(message.values, 1000));
    table.push_back(std::move(row));
  }
  return aligned(table);
}

Exit show_agent_queue(Invocation& invocation) {
  const ops::MessageQuery query{invocation.has("aside"), invocation.has("values"), invocation.limit(20)};
  const run::Environment environment = invocation.environment();
  const ops::AgentStatus agent =
      ops::agent_with_queue(environment.store, environment.catalog, invocation.argument(0), "It has no queue.");
  const auto messages = ops::show_messages(environment.store, environment.catalog, agent, query);
  if (invocation.json()) return print(ops::messages_json(messages));
  print(fmt::format("{} has {} queued, and {} set aside.\n", agent.name, counted(agent.backlog.queued, "message"),
                    with_commas(agent.backlog.set_aside)));
  if (!query.aside && messages.size() < std::min<uint64_t>(query.most, agent.backlog.queued))
    print("Those that its subscriptions filter out are counted, but not listed.\n");
  return print(messages.empty() ? "" : "\n" + describe_messages(messages, query));
}

Exit show_agent_log(Invocation& invocation, bool only_errors) {
  const auto most = invocation.limit(200);
  const run::Environment environment = invocation.environment();
  const auto read = only_errors ? ops::read_agent_errors : ops::read_agent_log;
  const auto entries = read(environment.store, environment.catalog, invocation.argument(0), most);
  if (invocation.json()) return print(ops::log_json(entries));
  if (entries.empty()) return print(only_errors ? "There are no errors.\n" : "Its log is empty.\n");
  return print(agent_log_lines(entries, only_errors));
}

Option newest_lines_option() { return {"limit", "N", "How many of the newest (default 200)"}; }

}  // namespace

Command agent_list_command() {
  return {"agent list", {}, "List the agents, each with its light and the reason for it", {}, list_agents};
}

Command agent_show_command() {
  return {"agent show", {"AGENT"}, "Show one agent's light, topics, queue and last errors", {}, show_agent};
}

Command agent_queue_command() {
  return {"agent queue",
          {"AGENT"},
          "Show the messages that wait for a subscriber, in order",
          {{"aside", "", "Show those that are set aside instead"},
           {"values", "", "Also show their records, with sensitive values hidden"},
           {"limit", "N", "How many (default 20)"}},
          show_agent_queue};
}

Command agent_log_command() {
  return {"agent log",
          {"AGENT"},
          "Show what has happened to an agent, oldest first",
          {newest_lines_option()},
          [](Invocation& invocation) { return show_agent_log(invocation, false); }};
}

Command errors_command() {
  return {"errors",
          {"[AGENT]"},
          "Show the errors of all agents and runs, oldest first",
          {newest_lines_option()},
          [](Invocation& invocation) { return show_agent_log(invocation, true); }};
}

}  // namespace sluice::cli
