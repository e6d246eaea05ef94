#pragma once

#include <map>
#include <string>
#include <vector>

#include "worker/view.h"
#include "zone/watch.h"

namespace sluice::worker {

/// Looks for the work of realtime jobs that extract from a topic. While there is none, a look costs one small query.
class TopicLookout {
 public:
  explicit TopicLookout(store::Database& store) : store_(store), watch_(store) {}

  /// Adds the `queue_of` each job that is due.
  void look(const View& view, std::vector<std::string>& ready);

 private:
  /// When a job was last found to have nothing to do.
  struct Lull {
    zone::MessageId newest = 0;
    Stopwatch age;
  };

  store::Database& store_;
  zone::Watch watch_;
  std::map<std::string, Lull> lulls_;
};

}  // namespace sluice::worker
