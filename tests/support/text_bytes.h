#pragma once

#include <memory>
#include <string>
#include <utility>

#include "formats/bytes.h"

namespace sluice::test {

/// A file in memory, named "in".
class TextBytes : public formats::ByteReader {
 public:
  explicit TextBytes(std::string content) : content_(std::move(content)) {}

  size_t read(std::span<char> buffer) override {
    const size_t size = content_.copy(buffer.data(), buffer.size(), offset_);
    offset_ += size;
    return size;
  }
  void rewind() override { offset_ = 0; }
  [[nodiscard]] const std::string& name() const override { return name_; }

 private:
  std::string name_ = "in";
  std::string content_;
  size_t offset_ = 0;
};

inline std::unique_ptr<formats::ByteReader> file_of(std::string content) {
  return std::make_unique<TextBytes>(std::move(content));
}

}  // namespace sluice::test
