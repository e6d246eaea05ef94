#include "cli/command.h"

#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "cli/signals.h"
#include "ops/choices.h"
#include "ops/silent_fleet.h"
#include "store/open.h"

namespace sluice::cli {
namespace {

std::filesystem::path default_store_file() { return store::default_url.substr(store::default_url.find(':') + 1); }

/// The default store depends on the working folder. A second one would know nothing of the first's baselines and holds.
void refuse_second_store(const std::string& config_folder) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path config = fs::canonical(config_folder, ignored);
  if (config.filename() != default_config_folder) return;
  const fs::path beside = config.parent_path() / default_store_file();
  if (!fs::exists(beside, ignored) || fs::equivalent(beside, default_store_file(), ignored)) return;
  fail<UsageError>(
      "this config keeps its baselines and holds in {}, and the default store here is another. Run sluice in {}, or "
      "name a store with --store sqlite:PATH.",
      printable(beside.string()), printable(config.parent_path().string()));
}

}  // namespace

void add_variables(const std::vector<Option>& options, OptionValues& given) {
  for (const Option& option : options) {
    const char* value = option.variable.empty() ? nullptr : std::getenv(option.variable.c_str());
    if (value != nullptr && *value != '\0') given.try_emplace(option.name, 1, value);
  }
}

std::string Invocation::text(const std::string& option, const std::string& fallback) const {
  return has(option) ? options_.at(option).back() : fallback;
}

std::vector<std::string> Invocation::texts(const std::string& option) const {
  return has(option) ? options_.at(option) : std::vector<std::string>{};
}

int64_t Invocation::number(const std::string& option, int64_t fallback) const {
  return has(option) ? numbers(option).back() : fallback;
}

std::vector<int64_t> Invocation::numbers(const std::string& option) const {
  std::vector<int64_t> values;
  for (const std::string& given : texts(option)) {
    values.push_back(parse_integer(given).value_or(0));
    if (values.back() <= 0) fail<UsageError>("--{} takes a whole number above 0, not {}.", option, quoted_value(given));
  }
  return values;
}

size_t Invocation::limit(size_t fallback) const {
  return has("limit") ? static_cast<size_t>(numbers("limit").back()) : fallback;
}

Milliseconds Invocation::duration(const std::string& option, Milliseconds fallback) const {
  try {
    return has(option) ? parse_duration(text(option)) : fallback;
  } catch (const UsageError& error) {
    fail<UsageError>("--{}: {}", option, error.what());
  }
}

Parameters Invocation::parameters() const {
  Parameters values;
  for (const std::string& given : texts("param")) {
    const size_t sign = given.find('=');
    if (sign == 0 || sign == std::string::npos) fail<UsageError>("--param takes NAME=VALUE, such as year=2027.");
    if (!values.emplace(given.substr(0, sign), given.substr(sign + 1)).second)
      fail<UsageError>("--param gives {} twice.", quoted_value(given.substr(0, sign)));
  }
  return values;
}

void Invocation::forbid_both(const std::string& one, const std::string& other) const {
  if (has(one) && has(other)) fail<UsageError>("give --{} or --{}, not both.", one, other);
}

log::Level Invocation::level(const std::string& option, const std::string& fallback) const {
  const auto named = log::level_named(text(option, fallback));
  if (!named)
    fail<UsageError>("--{} takes trace, debug, info, warning, error or off, not {}.", option,
                     quoted_value(text(option)));
  return *named;
}

std::string Invocation::store_url() const {
  if (has("store")) return text("store");
  refuse_second_store(config_folder());
  return std::string(store::default_url);
}

const job::Catalog& Invocation::catalog() {
  if (!catalog_) catalog_ = job::Catalog::read(config_folder(), text("env"));
  return *catalog_;
}

const job::Catalog* Invocation::catalog_if_any() {
  try {
    return &catalog();
  } catch (const Error&) {
    return nullptr;
  }
}

store::Database& Invocation::store() {
  if (!store_) {
    std::error_code ignored;
    // In the wrong folder, an empty store would say that all is well, and take tasks that nobody reads.
    if (!has("store") && !exists(default_store_file(), ignored) && !std::filesystem::exists(config_folder(), ignored))
      catalog();
    store_ = store::open(store_url());
    ops::warn_of_silence(*store_);
  }
  return *store_;
}

std::unique_ptr<store::Database> Invocation::store_for_reading() const {
  auto database = store::open_for_reading(store_url());
  ops::warn_of_silence(*database);
  return database;
}

run::Environment Invocation::environment() {
  const job::Catalog& config = catalog();
  return {.store = store(), .catalog = config, .hand_back = Interruption::token()};
}

std::string Invocation::known_job(const std::string& name) {
  if (store().get(ops::is_stored_job, name)) return name;
  if (catalog_if_any() != nullptr) return catalog().job(name).name;
  fail<UsageError>("the store and its workers know no job {}, and the config cannot be read (see `sluice validate`).{}",
                   quoted_value(name), suggest(name, store().get(ops::stored_jobs)));
}

Option param_option() { return {"param", "NAME=VALUE", "A value for one of the job's parameters; may be repeated"}; }

Option force_option() { return {"force", "", "Run it even if it is paused, or the live workers define it otherwise"}; }

}  // namespace sluice::cli
