#include <algorithm>

#include "base/text.h"
#include "cli/agent_commands.h"
#include "cli/decision.h"
#include "cli/output.h"
#include "ops/agent_json.h"

namespace sluice::cli {
namespace {

Command switch_command(const std::string& verb, const std::string& summary, ops::AgentSwitch action) {
  const auto apply = [action](Invocation& invocation) {
    const run::Environment environment = invocation.environment();
    const std::string name = invocation.argument(0);
    const bool has_changed =
        ops::switch_agent(environment.store, environment.catalog, name, action, decider_of(invocation));
    const ops::AgentStatus agent = ops::agent_status(environment.store, environment.catalog, name);
    if (invocation.json()) return print(ops::switched_json(agent, has_changed));
    return print(fmt::format("{}{} is {}, with {} queued.\n", has_changed ? "" : "Nothing has changed. ", name,
                             agent.state, counted(agent.backlog.queued, "message")));
  };
  return {"agent " + verb, {"AGENT"}, summary, with_decider_options(), apply};
}

Exit purge_agent(Invocation& invocation) {
  const ops::AgentPurge wanted{invocation.has("queue"), invocation.has("aside"), invocation.numbers("id"),
                               invocation.has("log")};
  if (!wanted.queue && !wanted.aside && !wanted.log) fail<UsageError>("say what to purge: --queue, --aside or --log.");
  invocation.forbid_both("queue", "aside");
  if (!wanted.ids.empty() && !wanted.aside) fail<UsageError>("--id goes with --aside.");
  const run::Environment environment = invocation.environment();
  const std::string name = invocation.argument(0);
  // Nothing can bring a message back, so a script must say yes too.
  if (!invocation.has("yes")) {
    const ops::Purged plan = ops::plan_purge(environment.store, environment.catalog, name, wanted);
    if (!ask(fmt::format("Delete {} of {} for good?", plan.text(), name)))
      fail("nothing was purged. Answer y, or give --yes.");
  }
  const ops::Purged purged =
      ops::purge_agent(environment.store, environment.catalog, name, wanted, decider_of(invocation));
  if (invocation.json()) return print(ops::purged_json(name, purged));
  return print(fmt::format("Purged {} of {}.\n", purged.text(), name));
}

std::string describe_sent_again(const std::string& name, const zone::SentAgain& sent) {
  constexpr size_t most_listed = 20;
  std::string text = fmt::format("Queued {} again for {}.\n", counted(sent.queued, "message"), name);
  if (sent.filtered != 0)
    text += fmt::format("Its subscriptions filtered out {}.\n", counted(sent.filtered, "message"));
  if (sent.left.empty()) return text;
  text += fmt::format("Left {} aside:\n", counted(sent.left.size(), "message"));
  for (size_t index = 0; index < std::min(most_listed, sent.left.size()); ++index)
    text += fmt::format("  {}: {}\n", sent.left[index].id, printable(sent.left[index].reason));
  if (std::ranges::any_of(sent.left, &zone::SentAgain::Left::is_stale)) {
    text +=
        fmt::format("`sluice agent resync {}` sends the records as they are now, and --force the old changes.\n", name);
  }
  return text;
}

Exit retry_agent(Invocation& invocation) {
  const run::Environment environment = invocation.environment();
  const std::string name = invocation.argument(0);
  const zone::SentAgain sent =
      ops::retry_messages(environment.store, environment.catalog, name, invocation.numbers("id"),
                          invocation.has("force"), decider_of(invocation));
  print(invocation.json() ? ops::sent_again_json(name, sent) : describe_sent_again(name, sent));
  return sent.left.empty() ? Exit::done : Exit::partial;
}

Exit resync_agent(Invocation& invocation) {
  const std::string name = invocation.argument(0);
  const run::AgentResync sent = ops::resync_subscriber(invocation.environment(), name, decider_of(invocation));
  if (invocation.json()) return print(ops::agent_resync_json(name, sent));
  print(fmt::format("Queued {} for {}.\n", counted(ops::queued_by(sent), "message"), name));
  if (sent.parts.empty() && sent.without_baseline.empty()) print("It has subscribed to no topic.\n");
  for (const run::AgentResync::Part& part : sent.parts)
    print(fmt::format("  {}: {} of job {}\n", part.topic, counted(part.messages, "message"), part.job));
  for (const std::string& topic : sent.without_baseline)
    print(fmt::format("  {}: nothing, as no job with a key has published to it\n", topic));
  return Exit::done;
}

Option aside_id_option() { return {"id", "N", "Only this message of those that are set aside; may be repeated"}; }

}  // namespace

Command agent_enable_command() {
  return switch_command("enable", "Let a disabled subscriber speak, and get its messages", ops::AgentSwitch::enable);
}

Command agent_disable_command() {
  return switch_command("disable", "Shut a subscriber out, and keep its messages", ops::AgentSwitch::disable);
}

Command agent_sleep_command() {
  return switch_command("sleep", "Make a subscriber's messages wait", ops::AgentSwitch::sleep);
}

Command agent_wake_command() {
  return switch_command("wake", "Let a sleeping subscriber get its messages", ops::AgentSwitch::wake);
}

Command agent_retry_command() {
  return {
      "agent retry",
      {"AGENT"},
      "Queue the messages that were set aside again",
      with_decider_options({aside_id_option(), {"force", "", "Even one that might undo a later change to its record"}}),
      retry_agent};
}

Command agent_purge_command() {
  return {"agent purge",
          {"AGENT"},
          "Delete a subscriber's undelivered messages, or its log",
          with_decider_options({{"queue", "", "The messages that wait, and those that are set aside"},
                                {"aside", "", "Only those that are set aside"},
                                aside_id_option(),
                                {"log", "", "Its log. `sluice errors` keeps the errors"},
                                {"yes", "", "Do not ask first"}}),
          purge_agent};
}

Command agent_resync_command() {
  return {"agent resync",
          {"AGENT"},
          "Send one subscriber the current records of its topics",
          with_decider_options(),
          resync_agent};
}

}  // namespace sluice::cli
