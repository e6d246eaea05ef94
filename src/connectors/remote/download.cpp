#include "connectors/remote/download.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/error.h"

namespace sluice::connectors {
namespace {

class Download final : public formats::ByteReader {
 public:
  Download(std::shared_ptr<FileServer> server, const std::stop_token& stop, std::string path, std::string name)
      : server_(std::move(server)),
        path_(std::move(path)),
        name_(std::move(name)),
        fetcher_([this](const std::stop_token& unwanted) { fetch(unwanted); }),
        on_stop_(stop, [this] { fetcher_.request_stop(); }) {}

  /// Returns how many bytes there are, once that is more than `size` or the file is known to be whole.
  uint64_t wait_beyond(uint64_t size) {
    std::unique_lock lock(mutex_);
    awaited_ = size;
    grown_.wait(lock, [&] { return size_ > size || has_ended_; });
    if (failure_) std::rethrow_exception(failure_);
    return size_;
  }

  size_t read(std::span<char> buffer) override {
    const size_t size = std::min<uint64_t>(buffer.size(), wait_beyond(offset_ + buffer.size()) - offset_);
    copy_.read_at(offset_, buffer.first(size));
    offset_ += size;
    return size;
  }

  void rewind() override { offset_ = 0; }
  [[nodiscard]] const std::string& name() const override { return name_; }

 private:
  void fetch(const std::stop_token& unwanted) {
    std::exception_ptr failure;
    try {
      server_->use(unwanted, [&](FileSession& session) {
        if (session.download(path_, [&](std::string_view bytes) { add(bytes); })) return;
        fail("{} changed while it was being read. Have it written under another name and then renamed, or run later.",
             name_);
      });
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    has_ended_ = true;
    grown_.notify_one();
  }

  void add(std::string_view bytes) {
    copy_.write(bytes);
    const std::lock_guard lock(mutex_);
    size_ += bytes.size();
    if (size_ > awaited_) grown_.notify_one();
  }

  std::shared_ptr<FileServer> server_;
  std::string path_;
  std::string name_;
  File copy_ = File::scratch();
  uint64_t offset_ = 0;

  std::mutex mutex_;
  std::condition_variable grown_;
  uint64_t size_ = 0;
  uint64_t awaited_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;

  std::jthread fetcher_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace

std::unique_ptr<formats::ByteReader> start_download(std::shared_ptr<FileServer> server, const std::stop_token& stop,
                                                    std::string path, std::string name) {
  auto download = std::make_unique<Download>(std::move(server), stop, std::move(path), std::move(name));
  download->wait_beyond(0);
  return download;
}

}  // namespace sluice::connectors
