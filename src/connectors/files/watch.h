#pragma once

#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace sluice::connectors {

/// Times how long files stay as they are, by this process's own clock. Thread-safe.
class Watch {
 public:
  /// How long each of these versions has been seen. Any other is forgotten.
  std::vector<Milliseconds> see(const std::vector<std::string>& versions) {
    const std::lock_guard lock(mutex_);
    auto earlier = std::exchange(seen_, {});
    std::vector<Milliseconds> times;
    times.reserve(versions.size());
    for (const std::string& version : versions) times.push_back((seen_[version] = earlier[version]).elapsed());
    return times;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Stopwatch> seen_;
};

}  // namespace sluice::connectors
