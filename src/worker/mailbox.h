#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <utility>
#include <vector>

namespace sluice::worker {

/// How other threads have things done on the thread of an event loop. Thread-safe.
class Mailbox {
 public:
  using Letter = std::function<void()>;

  void post(Letter letter) {
    const std::lock_guard lock(mutex_);
    letters_.push_back(std::move(letter));
    bell_.request_stop();
  }

  /// Does what has been posted. The token is stopped as soon as there is more.
  std::stop_token open() {
    std::unique_lock lock(mutex_);
    const std::vector<Letter> letters = std::exchange(letters_, {});
    if (bell_.stop_requested()) bell_ = {};
    std::stop_token token = bell_.get_token();
    lock.unlock();
    for (const Letter& letter : letters) letter();
    return token;
  }

 private:
  std::mutex mutex_;
  std::vector<Letter> letters_;
  std::stop_source bell_;
};

}  // namespace sluice::worker
