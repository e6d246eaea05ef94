#include "connectors/remote/download.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <functional>
#include <thread>
#include <utility>

#include "base/error.h"

namespace sluice::connectors {

class Download {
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

  /// As `ByteReader::read`. Only one thread may wait at a time.
  size_t read_at(uint64_t offset, std::span<char> buffer) {
    const size_t size = std::min<uint64_t>(buffer.size(), wait_beyond(offset + buffer.size()) - offset);
    copy_.read_at(offset, buffer.first(size));
    return size;
  }

  [[nodiscard]] const std::string& name() const { return name_; }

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

  std::mutex mutex_;
  std::condition_variable grown_;
  uint64_t size_ = 0;
  uint64_t awaited_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;

  std::jthread fetcher_;
  std::stop_callback<std::function<void()>> on_stop_;
};

namespace {

class DownloadReader final : public formats::ByteReader {
 public:
  DownloadReader(std::shared_ptr<Download> download, std::function<void()> when_whole)
      : download_(std::move(download)), when_whole_(std::move(when_whole)) {}

  size_t read(std::span<char> buffer) override {
    const size_t size = download_->read_at(offset_, buffer);
    offset_ += size;
    if (size < buffer.size() && when_whole_) std::exchange(when_whole_, nullptr)();
    return size;
  }

  void rewind() override { offset_ = 0; }
  [[nodiscard]] const std::string& name() const override { return download_->name(); }

 private:
  std::shared_ptr<Download> download_;
  std::function<void()> when_whole_;
  uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<formats::ByteReader> Downloads::read(std::shared_ptr<FileServer> server, const std::stop_token& stop,
                                                     std::string path, std::string name, const std::string& stamp) {
  const std::string version = stamp + '\n' + path;
  std::shared_ptr<Download> download = take(version);
  if (!download) download = std::make_shared<Download>(std::move(server), stop, std::move(path), std::move(name));
  download->wait_beyond(0);
  std::function<void()> when_whole;
  if (!stamp.empty()) when_whole = [self = shared_from_this(), version, download] { self->keep(version, download); };
  return std::make_unique<DownloadReader>(download, std::move(when_whole));
}

std::shared_ptr<Download> Downloads::take(const std::string& version) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(kept_, [&](const auto& kept) { return kept.first == version; });
  if (found == kept_.end()) return nullptr;
  std::shared_ptr<Download> download = std::move(found->second);
  kept_.erase(found);
  return download;
}

void Downloads::keep(const std::string& version, std::shared_ptr<Download> download) {
  // A file and its checksum.
  constexpr size_t most_kept = 2;
  const std::lock_guard lock(mutex_);
  kept_.emplace_back(version, std::move(download));
  if (kept_.size() > most_kept) kept_.pop_front();
}

}  // namespace sluice::connectors
