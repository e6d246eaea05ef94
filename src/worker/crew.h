#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "run/triggered.h"
#include "worker/view.h"

namespace sluice::worker {

/// The threads that do a worker's runs, shared fairly among the queues that have work. Thread-safe.
class Crew {
 public:
  /// `look_again` is called when there may be more work than a thread has taken.
  Crew(const Options& options, store::Database& store, Viewer& viewer, std::string worker,
       std::function<void()> look_again);
  /// Waits for the runs in progress.
  ~Crew();

  /// Starts work on as many of the `ready` queues as it has threads and jobs for.
  void dispatch(const std::shared_ptr<const View>& view, std::span<const std::string> ready);

  /// Goes on with the queues that the last `dispatch` had no thread for, unless it is time for another. That comes
  /// later the more of them there are, since a look at them all for each run would cost more than the runs.
  bool dispatch_rest();

  /// While it is closed, nothing more is claimed.
  void set_open(bool open) { is_open_ = open; }
  /// Ends the runs in progress early.
  void hand_back();

  [[nodiscard]] int busy() const;

 private:
  /// One thread's work for one job.
  struct Shift {
    std::shared_ptr<const View> view;
    const job::Job* job;
    std::string queue;
    std::stop_source hand_back;
    Stopwatch age;
    bool has_claimed = false;
    bool has_ended = false;
    std::jthread thread;
  };

  /// How a queue has fared here.
  struct Record {
    /// Shifts in a row that came to nothing, each of which earns it a longer rest.
    int letdowns = 0;
    Milliseconds rest{};
    Stopwatch since_shift;
  };

  /// A queue that could use a thread. Those with the fewest go first, and of them the one that has waited longest.
  struct Want {
    int threads;
    Milliseconds waited;
    std::string queue;

    [[nodiscard]] bool goes_after(const Want& other) const {
      return std::tie(other.threads, waited, other.queue) < std::tie(threads, other.waited, queue);
    }
  };

  void start_shifts();
  [[nodiscard]] int shifts_on(const std::string& queue) const;
  [[nodiscard]] bool wants_thread(const job::Job& job, const std::string& queue);
  void work(Shift& shift);
  run::Supervisor supervise(Shift& shift);
  void end(Shift& shift, run::Found found);

  const Options& options_;
  store::Database& store_;
  Viewer& viewer_;
  const std::string worker_;
  const std::function<void()> look_again_;

  std::atomic<bool> is_open_ = true;
  /// A queue with work has no thread, and none is free.
  std::atomic<bool> is_short_handed_ = false;
  mutable std::mutex mutex_;
  std::map<std::string, Record> records_;
  /// What the last `dispatch` saw. The next to get a thread is at the back.
  std::shared_ptr<const View> view_;
  std::vector<Want> wants_;
  Stopwatch since_dispatch_;
  std::list<Shift> shifts_;
};

}  // namespace sluice::worker
