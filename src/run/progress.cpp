#include "run/progress.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"

namespace sluice::run {

Progress::~Progress() { log::show_progress(""); }

void Progress::add(uint64_t records) {
  done_ += records;
  if (watch_.elapsed() < next_shown_) return;
  next_shown_ = watch_.elapsed() + Milliseconds(100);
  const std::string share = total_ == 0 ? "" : fmt::format(" of {} ({}%)", with_commas(total_), done_ * 100 / total_);
  log::show_progress(
      fmt::format("{}: {}{}, {} s", activity_, with_commas(done_), share, watch_.elapsed().count() / 1000));
}

}  // namespace sluice::run
