#include "connectors/http/spool.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "base/file.h"

namespace sluice::connectors::http {
namespace {

class Spool final : public formats::ByteReader, public formats::ByteWriter {
 public:
  Spool(std::string name, const std::stop_token& stop, Producer produce)
      : name_(std::move(name)),
        thread_([this, produce = std::move(produce)](const std::stop_token& own_stop) { fill(produce, own_stop); }),
        pass_on_stop_(stop, [this] { thread_.request_stop(); }) {}

  void write(std::string_view bytes) override {
    file_.write_at(size_, bytes);
    const std::lock_guard lock(mutex_);
    size_ += bytes.size();
    if (size_ >= wanted_) changed_.notify_one();
  }

  size_t read(std::span<char> buffer) override {
    std::unique_lock lock(mutex_);
    wanted_ = offset_ + buffer.size();
    changed_.wait(lock, [&] { return has_ended_ || size_ >= wanted_; });
    if (failure_) std::rethrow_exception(failure_);
    buffer = buffer.first(std::min(wanted_, size_) - offset_);
    lock.unlock();
    file_.read_at(offset_, buffer);
    offset_ += buffer.size();
    return buffer.size();
  }

  void rewind() override { offset_ = 0; }
  [[nodiscard]] const std::string& name() const override { return name_; }

 private:
  void fill(const Producer& produce, const std::stop_token& stop) {
    std::exception_ptr failure;
    try {
      produce(*this, stop);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = std::move(failure);
    has_ended_ = true;
    changed_.notify_one();
  }

  const std::string name_;
  const File file_ = File::scratch();
  uint64_t offset_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t size_ = 0;
  uint64_t wanted_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;

  std::jthread thread_;
  std::stop_callback<std::function<void()>> pass_on_stop_;
};

}  // namespace

std::unique_ptr<formats::ByteReader> spool(std::string name, const std::stop_token& stop, Producer produce) {
  return std::make_unique<Spool>(std::move(name), stop, std::move(produce));
}

}  // namespace sluice::connectors::http
