#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "base/file.h"
#include "formats/bytes.h"

namespace sluice::formats {

/// A scratch file that a thread of its own fills while it is read, so that what fills it never waits for the reader.
class GrowingFile final : public ByteWriter {
 public:
  using Fill = std::function<void(ByteWriter& output, const std::stop_token& stop)>;

  /// `fill` is told to stop when `stop` is, and when this is destroyed.
  GrowingFile(std::string name, const std::stop_token& stop, Fill fill);

  /// Returns how many bytes there are, once that is more than `size` or the file is whole. Throws what `fill` threw.
  /// Only one thread may wait at a time.
  uint64_t wait_beyond(uint64_t size);

  /// As `ByteReader::read`.
  size_t read_at(uint64_t offset, std::span<char> buffer);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void run(const Fill& fill, const std::stop_token& stop);
  void write(std::string_view bytes) override;

  const std::string name_;
  const File file_ = File::scratch();

  std::mutex mutex_;
  std::condition_variable grown_;
  uint64_t size_ = 0;
  uint64_t awaited_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;

  std::jthread filler_;
  std::stop_callback<std::function<void()>> on_stop_;
};

class GrowingFileReader final : public ByteReader {
 public:
  /// `when_whole` is called when it first reads to the end.
  explicit GrowingFileReader(std::shared_ptr<GrowingFile> file, std::function<void()> when_whole = {})
      : file_(std::move(file)), when_whole_(std::move(when_whole)) {}

  size_t read(std::span<char> buffer) override;
  void rewind() override { offset_ = 0; }
  [[nodiscard]] const std::string& name() const override { return file_->name(); }

 private:
  std::shared_ptr<GrowingFile> file_;
  std::function<void()> when_whole_;
  uint64_t offset_ = 0;
};

}  // namespace sluice::formats
