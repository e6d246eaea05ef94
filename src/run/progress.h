#pragma once

#include <cstdint>
#include <string>

#include "base/clock.h"

namespace sluice::run {

/// A line on the terminal for work that turns out to be long. One thread at a time.
class Progress {
 public:
  /// `total` is 0 if it is not known.
  Progress(std::string activity, uint64_t total) : activity_(std::move(activity)), total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void add(uint64_t records);

 private:
  std::string activity_;
  uint64_t total_;
  uint64_t done_ = 0;
  Stopwatch watch_;
  Milliseconds next_shown_{300};
};

}  // namespace sluice::run
