#include "formats/growing_file.h"

#include <algorithm>

namespace sluice::formats {

GrowingFile::GrowingFile(std::string name, const std::stop_token& stop, Fill fill)
    : name_(std::move(name)),
      filler_([this, fill = std::move(fill)](const std::stop_token& unwanted) { run(fill, unwanted); }),
      on_stop_(stop, [this] { filler_.request_stop(); }) {}

uint64_t GrowingFile::wait_beyond(uint64_t size) {
  std::unique_lock lock(mutex_);
  awaited_ = size;
  grown_.wait(lock, [&] { return size_ > size || has_ended_; });
  if (failure_) std::rethrow_exception(failure_);
  return size_;
}

size_t GrowingFile::read_at(uint64_t offset, std::span<char> buffer) {
  const size_t size = std::min<uint64_t>(buffer.size(), wait_beyond(offset + buffer.size()) - offset);
  file_.read_at(offset, buffer.first(size));
  return size;
}

void GrowingFile::run(const Fill& fill, const std::stop_token& stop) {
  std::exception_ptr failure;
  try {
    fill(*this, stop);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  failure_ = std::move(failure);
  has_ended_ = true;
  grown_.notify_one();
}

void GrowingFile::write(std::string_view bytes) {
  file_.write(bytes);
  const std::lock_guard lock(mutex_);
  size_ += bytes.size();
  if (size_ > awaited_) grown_.notify_one();
}

size_t GrowingFileReader::read(std::span<char> buffer) {
  const size_t size = file_->read_at(offset_, buffer);
  offset_ += size;
  if (size < buffer.size() && when_whole_) std::exchange(when_whole_, nullptr)();
  return size;
}

}  // namespace sluice::formats
