#include "run/journal.h"

#include <utility>

#include "base/secret.h"
#include "base/text.h"

namespace sluice::run {

std::string presentable(const std::string& message) { return printable(scrub(message), 4000); }

void Journal::record(log::Level level, const std::string& message, const std::string& agent) {
  store::LogEntry entry{
      .at = now(), .level = level, .job = job_, .run = run_, .agent = agent, .message = presentable(message)};
  const std::lock_guard lock(mutex_);
  unsaved_.push_back(std::move(entry));
}

void Journal::warn_of_each(size_t count, const std::string& what, const std::string& agent,
                           const std::function<std::string(size_t)>& describe) {
  constexpr size_t most_shown = 100;
  const size_t listed = std::min(count, most_listed);
  for (size_t i = 0; i < std::min(count, most_shown); ++i) warn(describe(i), agent);
  if (count <= most_shown) return;
  if (run_ == 0) return warn(fmt::format("in all, {} were {}", counted(count, "record"), what), agent);
  for (size_t i = most_shown; i < listed; ++i) record(log::Level::warning, describe(i), agent);
  warn(fmt::format("in all, {} were {}. `sluice log --run {}` lists {}.", counted(count, "record"), what, run_.load(),
                   listed == count ? "them" : "the first " + with_commas(listed)),
       agent);
}

void Journal::add(log::Level level, const std::string& message, const std::string& agent) {
  const bool traced = level >= trace_;
  if (traced || level >= log::Level::info) record(level, message, agent);
  if (!wants(level) && level != log::Level::warning) return;
  const std::string shown = presentable(message);
  log::write(level, shown, {job_, run_, agent, traced});
  const std::lock_guard lock(mutex_);
  if (level == log::Level::warning && warnings_.size() < most_listed) warnings_.push_back(shown);
}

Journal::Unsaved::Unsaved(Journal& journal) : journal_(journal), turn_(journal.saving_) {
  const std::lock_guard lock(journal.mutex_);
  lines_ = journal.unsaved_;
}

void Journal::Unsaved::mark_saved() {
  const std::lock_guard lock(journal_.mutex_);
  journal_.unsaved_.erase(journal_.unsaved_.begin(), journal_.unsaved_.begin() + std::ssize(lines_));
  lines_.clear();
}

std::vector<std::string> Journal::take_warnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

}  // namespace sluice::run
