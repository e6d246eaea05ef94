#include "cli/help.h"

#include <algorithm>

#include "base/text.h"
#include "cli/agent_commands.h"
#include "cli/output.h"

namespace sluice::cli {
namespace {

std::string option_lines(const std::vector<Option>& options) {
  Table table;
  for (const Option& option : options) {
    table.push_back({fmt::format("  --{} {}", option.name, option.value), option_help(option)});
  }
  return aligned(table);
}

}  // namespace

const std::vector<Command>& commands() {
  static const std::vector<Command> all{init_command(),
                                        validate_command(),
                                        check_command(),
                                        schema_command(),
                                        types_command(),
                                        graph_command(),
                                        preview_command(),
                                        test_command(),
                                        plan_command(),
                                        run_command(),
                                        changes_command(),
                                        approve_command(),
                                        rollback_command(),
                                        undo_command(),
                                        drift_command(),
                                        resync_command(),
                                        history_command(),
                                        audit_command(),
                                        safeguard_suggest_command(),
                                        notify_test_command(),
                                        notify_send_command(),
                                        trigger_command(),
                                        enqueue_command(),
                                        worker_command(),
                                        worker_list_command(),
                                        worker_drain_command(),
                                        worker_resume_command(),
                                        worker_forget_command(),
                                        status_command(),
                                        runs_command(),
                                        log_command(),
                                        errors_command(),
                                        job_pause_command(),
                                        job_resume_command(),
                                        job_cancel_command(),
                                        job_trace_command(),
                                        job_forget_command(),
                                        agent_list_command(),
                                        agent_show_command(),
                                        agent_enable_command(),
                                        agent_disable_command(),
                                        agent_sleep_command(),
                                        agent_wake_command(),
                                        agent_queue_command(),
                                        agent_log_command(),
                                        agent_retry_command(),
                                        agent_purge_command(),
                                        agent_resync_command(),
                                        queue_list_command(),
                                        queue_show_command(),
                                        queue_retry_command(),
                                        queue_purge_command(),
                                        queue_pause_command(),
                                        queue_resume_command(),
                                        files_list_command(),
                                        files_replay_command(),
                                        baseline_list_command(),
                                        baseline_move_command(),
                                        cursor_show_command(),
                                        cursor_reset_command(),
                                        cursor_keep_command(),
                                        migrate_command(),
                                        manual_command()};
  return all;
}

std::vector<const Command*> subcommands(const std::string& word) {
  std::vector<const Command*> found;
  for (const Command& command : commands()) {
    if (command.name.starts_with(word + " ")) found.push_back(&command);
  }
  return found;
}

const std::vector<Option>& global_options() {
  static const std::vector<Option> all{
      {"config", "DIR", "The config folder (default config)", "SLUICE_CONFIG"},
      {"store", "URL", "sqlite:PATH or mysql://user:password@host:port/db (default sqlite:.sluice/state.db)",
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

std::vector<Option> every_option() {
  std::vector<Option> all = global_options();
  for (const Command& command : commands()) {
    for (const Option& option : command.options) {
      if (std::ranges::count(all, option.name, &Option::name) == 0) all.push_back(option);
    }
  }
  return all;
}

const Command* command_named(const std::string& name) {
  const auto found = std::ranges::find(commands(), name, &Command::name);
  return found == commands().end() ? nullptr : &*found;
}

std::string synopsis(const Command& command) {
  return std::string(trim(command.name + " " + join(command.arguments, " ")));
}

std::string option_help(const Option& option) {
  return option.variable.empty() ? option.help : fmt::format("{} [{}]", option.help, option.variable);
}

std::string usage_line(const Command& command) { return fmt::format("sluice {} [OPTIONS]", synopsis(command)); }

std::string general_help() {
  Table table;
  for (const Command& command : commands()) table.push_back({"  " + synopsis(command), command.summary});
  return fmt::format("{}\n\nUsage: sluice [OPTIONS] COMMAND\n\nCommands:\n{}\nOptions:\n{}\nExit codes: {}\n", purpose,
                     aligned(table), option_lines(global_options()), exit_codes);
}

std::string subcommand_help(const std::string& word) {
  Table table;
  for (const Command* command : subcommands(word)) table.push_back({"  " + synopsis(*command), command->summary});
  return table.empty() ? "" : fmt::format("Commands:\n{}\n", aligned(table));
}

std::string command_help(const Command& command) {
  const std::string own = command.options.empty() ? "" : fmt::format("Options:\n{}\n", option_lines(command.options));
  return fmt::format("{}.\n\nUsage: {}\n\n{}{}Options of every command:\n{}", command.summary, usage_line(command), own,
                     subcommand_help(command.name), option_lines(global_options()));
}

}  // namespace sluice::cli
