#include "cli/commands.h"

#include <algorithm>

#include "base/text.h"
#include "cli/agent_commands.h"
#include "store/open.h"

namespace sluice::cli {
namespace {

std::vector<Command> chained(std::initializer_list<std::vector<Command>> lists) {
  std::vector<Command> all;
  for (const std::vector<Command>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace

const std::vector<Group>& groups() {
  static const std::vector<Group> all{
      {"Write a config",
       {init_command(), validate_command(), check_command(), preview_command(), graph_command(), test_command(),
        types_command(), schema_command()}},
      {"Run a job", {plan_command(), run_command(), trigger_command()}},
      {"Decide on a hold", {changes_command(), approve_command(), rollback_command(), safeguard_command()}},
      {"See what has happened",
       {status_command(), runs_command(), log_command(), errors_command(), history_command(), audit_command()}},
      {"Repair", chained({{undo_command(), drift_command(), resync_command()},
                          baseline_commands(),
                          cursor_commands(),
                          files_commands()})},
      {"Operate jobs and workers", chained({job_commands(), worker_commands(), notify_commands()})},
      {"Operate queues", chained({{enqueue_command()}, queue_commands()})},
      {"Operate agents and subscribers",
       {agent_list_command(), agent_show_command(), agent_enable_command(), agent_disable_command(),
        agent_sleep_command(), agent_wake_command(), agent_queue_command(), agent_log_command(), agent_retry_command(),
        agent_purge_command(), agent_resync_command()}},
      {"Install", {migrate_command(), manual_command()}},
  };
  return all;
}

std::vector<const Command*> commands_starting(const std::string& start) {
  std::vector<const Command*> found;
  for (const Group& group : groups()) {
    for (const Command& command : group.commands) {
      if (command.name.starts_with(start)) found.push_back(&command);
    }
  }
  return found;
}

const Command* command_in(std::span<const std::string> words) {
  for (size_t count = std::min<size_t>(words.size(), 2); count > 0; --count) {
    const std::string name = join(words.first(count), " ");
    for (const Command* command : commands_starting(name)) {
      if (command->name == name) return command;
    }
  }
  return nullptr;
}

const std::vector<Option>& global_options() {
  static const std::vector<Option> all{
      {"config", "DIR", fmt::format("The config folder (default {})", default_config_folder), "SLUICE_CONFIG"},
      {"store", "URL",
       fmt::format("sqlite:PATH or mysql://user:password@host:port/db (default {})", store::default_url),
       "SLUICE_STORE"},
      {"env", "NAME", "Lay env/NAME.toml over the config", "SLUICE_ENV"},
      {"json", "", "Print the result as JSON"},
      {"log-level", "LEVEL", "trace, debug, info, warning, error or off (default warning; info for a worker)",
       "SLUICE_LOG_LEVEL"},
      {"help", "", "Show help, for a command if one is named"},
      {"version", "", "Show the version"},
  };
  return all;
}

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> all = global_options();
  all.insert(all.end(), command.options.begin(), command.options.end());
  return all;
}

std::vector<Option> every_option() {
  std::vector<Option> all = global_options();
  for (const Command* command : commands_starting("")) {
    for (const Option& option : command->options) {
      if (std::ranges::count(all, option.name, &Option::name) == 0) all.push_back(option);
    }
  }
  return all;
}

}  // namespace sluice::cli
