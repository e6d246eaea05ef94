#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/file.h"
#include "formats/bytes.h"
#include "formats/on_disk.h"

namespace sluice::formats {

/// Content that is written whole to a scratch file, and then read. A copy reads the same file by itself.
class ScratchBytes : public ByteReader, public ByteWriter, public OnDisk {
 public:
  explicit ScratchBytes(std::string name) : name_(std::move(name)) {}

  void write(std::string_view bytes) override {
    file_->write_at(size_, bytes);
    size_ += bytes.size();
  }

  size_t read(std::span<char> buffer) override {
    buffer = buffer.first(std::min<uint64_t>(buffer.size(), size_ - offset_));
    file_->read_at(offset_, buffer);
    offset_ += buffer.size();
    return buffer.size();
  }

  void rewind() override { offset_ = 0; }
  [[nodiscard]] const std::string& name() const override { return name_; }

  [[nodiscard]] const File& file() const override { return *file_; }
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  std::string name_;
  std::shared_ptr<const File> file_ = std::make_shared<const File>(File::scratch());
  uint64_t size_ = 0;
  uint64_t offset_ = 0;
};

}  // namespace sluice::formats
