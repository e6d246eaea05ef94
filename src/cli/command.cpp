#include "cli/command.h"

#include <cstdlib>

#include "base/text.h"
#include "store/open.h"

namespace sluice::cli {

Invocation::Invocation(std::vector<std::string> arguments, std::map<std::string, std::string> options)
    : arguments_(std::move(arguments)), options_(std::move(options)) {
  for (const auto& [option, variable] : {std::pair{"config", "SLUICE_CONFIG"},
                                         {"store", "SLUICE_STORE"},
                                         {"env", "SLUICE_ENV"},
                                         {"log-level", "SLUICE_LOG_LEVEL"}}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') options_.emplace(option, value);
  }
}

std::string Invocation::text(const std::string& option, const std::string& fallback) const {
  return has(option) ? options_.at(option) : fallback;
}

int64_t Invocation::number(const std::string& option, int64_t fallback) const {
  if (!has(option)) return fallback;
  const int64_t value = parse_integer(text(option)).value_or(0);
  if (value <= 0) fail<UsageError>("--{} takes a whole number above 0, not {}.", option, quoted_value(text(option)));
  return value;
}

log::Level Invocation::level(const std::string& option, const std::string& fallback) const {
  const auto named = log::level_named(text(option, fallback));
  if (!named)
    fail<UsageError>("--{} takes debug, info, warning, error or off, not {}.", option, quoted_value(text(option)));
  return *named;
}

std::string Invocation::store_url() const { return text("store", std::string(store::default_url)); }

const job::Catalog& Invocation::catalog() {
  if (!catalog_) catalog_ = job::Catalog::read(config_folder(), text("env"));
  return *catalog_;
}

store::Database& Invocation::store() {
  if (!store_) store_ = store::open(store_url());
  return *store_;
}

run::Environment Invocation::environment() {
  const job::Catalog& config = catalog();
  return {store(), config};
}

std::string Invocation::known_job(const std::string& name) {
  return store().get(store::find_job, name).last_run != 0 ? name : catalog().job(name).name;
}

}  // namespace sluice::cli
