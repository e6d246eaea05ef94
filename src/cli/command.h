#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "run/environment.h"

namespace sluice::cli {

enum class Exit { done = 0, failed = 1, usage = 2, held = 3, partial = 4, drifted = 5 };

constexpr const char* default_config_folder = "config";

struct Option {
  std::string name;
  /// What its value is called in the help; empty for a flag.
  std::string value;
  std::string help;
  /// The environment variable that stands in for it, if any.
  std::string variable;
};

/// Each option's values, in the order given.
using OptionValues = std::map<std::string, std::vector<std::string>>;

/// Adds what the environment says for each option that was not given.
void add_variables(const std::vector<Option>& options, OptionValues& given);

/// One parsed command line, and the config and store that it names, each opened on first use.
class Invocation {
 public:
  Invocation(std::vector<std::string> arguments, OptionValues options)
      : arguments_(std::move(arguments)), options_(std::move(options)) {}

  /// Empty if it was not given.
  [[nodiscard]] std::string argument(size_t index) const { return index < arguments_.size() ? arguments_[index] : ""; }
  [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }
  [[nodiscard]] bool has(const std::string& option) const { return options_.contains(option); }
  /// The last value, if it was given several times.
  [[nodiscard]] std::string text(const std::string& option, const std::string& fallback = {}) const;
  [[nodiscard]] std::vector<std::string> texts(const std::string& option) const;
  /// These two throw a UsageError for any but a positive whole number.
  [[nodiscard]] int64_t number(const std::string& option, int64_t fallback) const;
  [[nodiscard]] std::vector<int64_t> numbers(const std::string& option) const;
  /// That of `--limit`.
  [[nodiscard]] size_t limit(size_t fallback) const;
  [[nodiscard]] Milliseconds duration(const std::string& option, Milliseconds fallback) const;
  [[nodiscard]] log::Level level(const std::string& option, const std::string& fallback) const;
  [[nodiscard]] bool json() const { return has("json"); }
  /// Those of `--param`.
  [[nodiscard]] Parameters parameters() const;

  /// Throws a UsageError if both were given.
  void forbid_both(const std::string& one, const std::string& other) const;

  [[nodiscard]] std::string config_folder() const { return text("config", default_config_folder); }
  /// Throws a UsageError if the default would give the config a second store.
  [[nodiscard]] std::string store_url() const;

  const job::Catalog& catalog();
  /// Null if it cannot be read.
  const job::Catalog* catalog_if_any();
  /// Makes no default store in a folder that has no config.
  store::Database& store();
  /// Changes nothing, and makes no store.
  [[nodiscard]] std::unique_ptr<store::Database> store_for_reading() const;
  /// Reads the config first, so that a bad one creates no store.
  run::Environment environment();

  /// Returns `name` if the store, a live worker or the config knows such a job. The config is read last.
  std::string known_job(const std::string& name);

 private:
  std::vector<std::string> arguments_;
  OptionValues options_;
  std::optional<job::Catalog> catalog_;
  std::unique_ptr<store::Database> store_;
};

struct Command {
  /// One word, or two.
  std::string name;
  /// "JOB"; "[JOB]" for one that may be left out; or, last, "JOB..." for one or more.
  std::vector<std::string> arguments;
  std::string summary;
  std::vector<Option> options;
  std::function<Exit(Invocation&)> run;
  std::string log_level = "warning";
};

Option param_option();
Option force_option();

// Each of these has a file of its own.
Command init_command();
Command validate_command();
Command check_command();
Command schema_command();
Command types_command();
Command graph_command();
Command preview_command();
Command test_command();
Command plan_command();
Command run_command();
Command changes_command();
Command approve_command();
Command rollback_command();
Command undo_command();
Command drift_command();
Command resync_command();
Command history_command();
Command audit_command();
Command safeguard_command();
Command trigger_command();
Command enqueue_command();
Command status_command();
Command runs_command();
Command log_command();
Command migrate_command();
Command manual_command();
std::vector<Command> baseline_commands();
std::vector<Command> cursor_commands();
std::vector<Command> files_commands();
std::vector<Command> job_commands();
std::vector<Command> notify_commands();
std::vector<Command> queue_commands();
std::vector<Command> worker_commands();

}  // namespace sluice::cli
