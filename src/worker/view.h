#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/fleet.h"
#include "worker/worker.h"

namespace sluice::worker {

/// What one worker makes of the fleet at one moment. Immutable.
struct View {
  /// The config that it has registered.
  std::shared_ptr<const job::Catalog> catalog;
  store::FleetState fleet;
  bool told_to_drain = false;
  /// Each job's newest definition on a live worker. The same list for as long as the live configs are the same.
  std::shared_ptr<const std::vector<store::Definition>> newest;
  /// The jobs that it may take work for, by the queue that the work is in.
  std::map<std::string, const job::Job*> jobs;
  /// Those of them that are realtime and extract from a topic.
  std::vector<const job::Job*> topic_jobs;
  /// Its place among the live workers that look for the same work, and their number.
  size_t rank = 0;
  size_t peers = 1;
  Stopwatch age;

  /// The database's time.
  [[nodiscard]] Instant now() const { return fleet.now + age.elapsed(); }
};

/// Keeps a worker's View up to date. Thread-safe.
class Viewer {
 public:
  Viewer(const Options& options, std::string worker) : options_(options), worker_(std::move(worker)) {}

  /// Null until the first `refresh`.
  [[nodiscard]] std::shared_ptr<const View> current() const;

  /// Reads the fleet again. `registered` is the worker's config, or null if that has not changed.
  std::shared_ptr<const View> refresh(sql::Connection& connection,
                                      const std::shared_ptr<const job::Catalog>& registered = nullptr);

  /// `current`, refreshed if the fleet has got past it.
  std::shared_ptr<const View> at_revision(sql::Connection& connection, int64_t revision);

 private:
  void find_definitions(sql::Connection& connection, std::span<const store::WorkerRecord> live, View& view);
  void choose_jobs(View& view) const;

  const Options& options_;
  const std::string worker_;

  /// Held throughout a refresh, and guards what it remembers.
  std::mutex refreshing_;
  std::vector<int64_t> live_configs_;
  std::shared_ptr<const std::vector<store::Definition>> newest_;
  std::vector<std::string> outdated_;
  std::vector<std::string> paused_;

  mutable std::mutex mutex_;
  std::shared_ptr<const View> view_;
};

/// The queue in which a job's work waits.
std::string queue_of(const job::Job& job);

}  // namespace sluice::worker
