#include "run/journal.h"

#include "base/secret.h"
#include "base/text.h"

namespace sluice::run {

std::string presentable(const std::string& message) { return printable(scrub(message), 4000); }

const std::string& Journal::record(log::Level level, const std::string& message, const std::string& agent) {
  return unsaved_.emplace_back(store::LogEntry{now(), level, job_, run_, agent, presentable(message)}).message;
}

void Journal::warn_of_each(size_t count, const std::string& what, const std::string& agent,
                           const std::function<std::string(size_t)>& describe) {
  constexpr size_t most_shown = 100;
  const size_t listed = std::min(count, most_listed);
  for (size_t i = 0; i < std::min(count, most_shown); ++i) warn(describe(i), agent);
  if (count <= most_shown) return;
  if (run_ == 0) return warn(fmt::format("in all, {} were {}", counted(count, "record"), what), agent);
  for (size_t i = most_shown; i < listed; ++i) record(log::Level::warning, describe(i), agent);
  warn(fmt::format("in all, {} were {}. `sluice log --run {}` lists {}.", counted(count, "record"), what, run_,
                   listed == count ? "them" : "the first " + with_commas(listed)),
       agent);
}

void Journal::add(log::Level level, const std::string& message, const std::string& agent) {
  const std::string& shown = record(level, message, agent);
  if (level == log::Level::warning) warnings_.push_back(shown);
  log::write(level, shown, {job_, run_, agent});
}

}  // namespace sluice::run
