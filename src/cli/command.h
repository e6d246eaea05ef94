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

enum class Exit { done = 0, failed = 1, usage = 2, held = 3, partial = 4 };

struct Option {
  std::string name;
  /// What its value is called in the help; empty for a flag.
  std::string value;
  std::string help;
};

/// One parsed command line, and the config and store that it names, each opened on first use.
class Invocation {
 public:
  Invocation(std::vector<std::string> arguments, std::map<std::string, std::string> options);

  /// Empty if it was not given.
  [[nodiscard]] std::string argument(size_t index) const { return index < arguments_.size() ? arguments_[index] : ""; }
  [[nodiscard]] bool has(const std::string& option) const { return options_.contains(option); }
  [[nodiscard]] std::string text(const std::string& option, const std::string& fallback = {}) const;
  /// Throws a UsageError unless it is a positive whole number.
  [[nodiscard]] int64_t number(const std::string& option, int64_t fallback) const;
  [[nodiscard]] log::Level level(const std::string& option, const std::string& fallback) const;
  [[nodiscard]] bool json() const { return has("json"); }

  [[nodiscard]] std::string config_folder() const { return text("config", "config"); }
  [[nodiscard]] std::string store_url() const;

  const job::Catalog& catalog();
  store::Database& store();
  /// Reads the config first, so that a bad one creates no store.
  run::Environment environment();

  /// Returns `name` if the store or the config knows such a job. The config is read only if the store does not.
  std::string known_job(const std::string& name);

 private:
  std::vector<std::string> arguments_;
  std::map<std::string, std::string> options_;
  std::optional<job::Catalog> catalog_;
  std::unique_ptr<store::Database> store_;
};

struct Command {
  /// One word, or two.
  std::string name;
  /// "JOB", or "[JOB]" for one that may be left out.
  std::vector<std::string> arguments;
  std::string summary;
  std::vector<Option> options;
  std::function<Exit(Invocation&)> run;
};

Command init_command();
Command validate_command();
Command check_command();
Command schema_command();
Command types_command();
Command plan_command();
Command run_command();
Command changes_command();
Command approve_command();
Command rollback_command();
Command resync_command();
Command status_command();
Command runs_command();
Command log_command();
Command baseline_list_command();
Command baseline_move_command();
Command migrate_command();

}  // namespace sluice::cli
