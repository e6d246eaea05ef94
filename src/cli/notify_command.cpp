#include <algorithm>

#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "ops/follow_events.h"
#include "ops/handler_status.h"
#include "ops/json_parts.h"
#include "ops/try_channel.h"
#include "store/events.h"

namespace sluice::cli {
namespace {

Exit test_channel(Invocation& invocation) {
  const auto trials = ops::try_channel(invocation.catalog(), invocation.argument(0), invocation.parameters());
  const bool is_sent = std::ranges::all_of(trials, &std::string::empty, &ops::ChannelTrial::error);
  const auto trial_json = [](const ops::ChannelTrial& trial) -> ops::Json {
    return {{"agent", trial.agent},
            {"place", ops::or_null(trial.place)},
            {"sent", trial.error.empty()},
            {"error", ops::or_null(trial.error)}};
  };
  if (invocation.json()) {
    print(ops::line({{"notification", invocation.argument(0)},
                     {"sent", is_sent},
                     {"messages", ops::array_of(trials, trial_json)}}));
    return is_sent ? Exit::done : Exit::failed;
  }
  for (const ops::ChannelTrial& trial : trials) {
    const std::string route =
        fmt::format("through {}{}", trial.agent, trial.place.empty() ? "" : " (" + printable(trial.place) + ")");
    print(trial.error.empty() ? fmt::format("Sent a test message {}.\n", route)
                              : fmt::format("Could not send {}: {}\n", route, trial.error));
  }
  return is_sent ? Exit::done : Exit::failed;
}

Exit send_due(Invocation& invocation) {
  const run::Environment environment = invocation.environment();
  ops::with_events(environment, [] {});
  std::vector<ops::HandlerStatus> channels = environment.store.get([&](sql::Connection& connection) {
    return ops::handler_statuses(connection, environment.catalog, store::LiveFleet::read(connection),
                                 store::list_queues(connection));
  });
  std::erase_if(channels, [](const ops::HandlerStatus& channel) { return !store::is_notification(channel.name); });
  const auto is_stuck = [](const ops::HandlerStatus& channel) {
    return channel.state == "failing" || channel.state == "dead";
  };
  const Exit exit = std::ranges::any_of(channels, is_stuck) ? Exit::failed : Exit::done;
  if (invocation.json()) {
    print(ops::line(ops::array_of(channels, ops::handler_json)));
    return exit;
  }
  Table table{{"QUEUE", "STATE", "WAITING", "DEAD", "NOTE"}};
  for (const ops::HandlerStatus& channel : channels)
    table.push_back(
        {channel.name, channel.state, with_commas(channel.waiting), with_commas(channel.dead), channel.note});
  print(channels.empty() ? "The config has no notifications.\n" : aligned(table));
  return exit;
}

}  // namespace

std::vector<Command> notify_commands() {
  return {{"notify test",
           {"NAME"},
           "Send a test message through a notification's channel",
           {{"param", "NAME=VALUE",
             "A value for its templates, such as a recipient that comes from a record; may be repeated"}},
           test_channel},
          {"notify send", {}, "Where there is no fleet, send the notifications that are due", {}, send_due}};
}

}  // namespace sluice::cli
