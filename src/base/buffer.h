#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace sluice {

/// Growable bytes for hot loops. Unlike a string's they are not zeroed, and `slack` bytes past the end can always be
/// read and overwritten, so that short values can be moved in whole vector registers.
class Buffer {
 public:
  static constexpr size_t slack = 64;

  Buffer() = default;
  explicit Buffer(size_t capacity) { grow(capacity); }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Buffer() = default;

  /// Makes room for `more` bytes and returns where they go. `commit` then says where they ended.
  char* reserve(size_t more) {
    if (!bytes_ || more > room()) grow(size_ + more);
    return bytes_.get() + size_;
  }
  void commit(const char* end) { size_ = static_cast<size_t>(end - bytes_.get()); }

  void append(std::string_view text) {
    if (text.empty()) return;
    std::memcpy(reserve(text.size()), text.data(), text.size());
    size_ += text.size();
  }
  void push_back(char byte) {
    *reserve(1) = byte;
    ++size_;
  }
  void resize(size_t size) {
    if (!bytes_ || size > capacity_) grow(size);
    size_ = size;
  }
  void clear() { size_ = 0; }

  [[nodiscard]] char* data() { return bytes_.get(); }
  [[nodiscard]] const char* data() const { return bytes_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  /// How many bytes can be added without moving those already here.
  [[nodiscard]] size_t room() const { return capacity_ - size_; }
  [[nodiscard]] std::string_view view() const { return {bytes_.get(), size_}; }
  [[nodiscard]] std::span<char> span() { return {bytes_.get(), size_}; }

 private:
  void grow(size_t capacity);

  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

/// Copies `size` bytes and returns their end. It may read and write 32 bytes, so both sides need a Buffer's slack,
/// and they must lie in different buffers.
inline char* copy_with_slack(char* to, const char* from, size_t size) {
  constexpr size_t vector_bytes = 32;
  if (size > vector_bytes) return static_cast<char*>(std::memcpy(to, from, size)) + size;
  // With a constant size this is a load and a store, and no call.
  std::memcpy(to, from, vector_bytes);
  return to + size;
}

/// The bytes of a number or plain struct, and the way back.
template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Plain>
Plain plain_at(const char* bytes) {
  Plain value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace sluice
