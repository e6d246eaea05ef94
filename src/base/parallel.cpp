#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/text.h"

namespace sluice {
namespace {

/// Whole CPUs allowed by a control group's quota and period, rounded up; 0 where there is no quota.
unsigned quota_cpus(const std::string& quota, const std::string& period) {
  const int64_t allowed = parse_integer(quota).value_or(0);
  const int64_t every = parse_integer(period).value_or(0);
  return allowed > 0 && every > 0 ? static_cast<unsigned>((allowed + every - 1) / every) : 0;
}

std::vector<unsigned> control_group_quotas() {
  const std::string root = "/sys/fs/cgroup";
  std::string quota;
  std::string period;
  std::ifstream(root + "/cpu/cpu.cfs_quota_us") >> quota;
  std::ifstream(root + "/cpu/cpu.cfs_period_us") >> period;
  std::vector<unsigned> quotas{quota_cpus(quota, period)};

  std::string group;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::")) group = line.substr(3);
  }
  std::string folder = root;
  for (const std::string& part : split(group, '/')) {
    folder += "/" + part;
    if (std::ifstream(folder + "/cpu.max") >> quota >> period) quotas.push_back(quota_cpus(quota, period));
  }
  return quotas;
}

/// Lets the other threads go on while one is held up in a slow Finish, such as a commit.
constexpr size_t spare_pieces = 12;

class OrderedRun {
 public:
  OrderedRun(unsigned threads, const std::function<Work()>& take) : threads_(threads), take_(take) {}

  void run() {
    serve(0);
    for (std::thread& helper : helpers_) helper.join();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void serve(unsigned thread) {
    size_t number = 0;
    while (const Work work = take(number)) {
      Finish finish;
      try {
        finish = work(thread);
      } catch (...) {
        finish = [error = std::current_exception()] { std::rethrow_exception(error); };
      }
      deliver(number, std::move(finish));
    }
  }

  Work take(size_t& number) {
    const std::lock_guard taking(take_mutex_);
    {
      std::unique_lock lock(mutex_);
      room_.wait(lock, [&] { return error_ || taken_ - finished_ < 2 * threads_ + spare_pieces; });
      if (error_ || drained_) return {};
    }
    number = taken_++;
    try {
      Work work = take_();
      drained_ = !work;
      while (work && number == 0 && helpers_.size() + 1 < threads_) {
        helpers_.emplace_back([this, thread = static_cast<unsigned>(helpers_.size()) + 1] { serve(thread); });
      }
      return work;
    } catch (...) {
      drained_ = true;
      return [error = std::current_exception()](unsigned) -> Finish { std::rethrow_exception(error); };
    }
  }

  /// Whichever thread supplies the next piece in order also runs those that wait behind it.
  void deliver(size_t number, Finish finish) {
    std::unique_lock lock(mutex_);
    waiting_.emplace(number, std::move(finish));
    while (!error_ && waiting_.contains(finished_)) {
      auto next = waiting_.extract(finished_);
      lock.unlock();
      std::exception_ptr error;
      try {
        if (next.mapped()) next.mapped()();
      } catch (...) {
        error = std::current_exception();
      }
      next = {};
      lock.lock();
      error_ = error;
      ++finished_;
      room_.notify_all();
    }
  }

  const unsigned threads_;
  const std::function<Work()>& take_;
  std::vector<std::thread> helpers_;

  std::mutex take_mutex_;
  size_t taken_ = 0;
  bool drained_ = false;

  std::mutex mutex_;
  std::condition_variable room_;
  std::map<size_t, Finish> waiting_;
  size_t finished_ = 0;
  std::exception_ptr error_;
};

}  // namespace

unsigned cpu_allowance() {
  static const unsigned allowance = [] {
    cpu_set_t set;
    unsigned cpus = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : std::thread::hardware_concurrency();
    for (const unsigned quota : control_group_quotas()) {
      if (quota > 0) cpus = std::min(cpus, quota);
    }
    return std::max(cpus, 1U);
  }();
  return allowance;
}

void run_ordered(unsigned threads, const std::function<Work()>& take) { OrderedRun(threads, take).run(); }

void run_ordered(unsigned threads, size_t count, const std::function<Finish(size_t index)>& work) {
  size_t next = 0;
  run_ordered(static_cast<unsigned>(std::clamp<size_t>(count, 1, threads)), [&]() -> Work {
    if (next == count) return {};
    return [&work, index = next++](unsigned) { return work(index); };
  });
}

}  // namespace sluice
