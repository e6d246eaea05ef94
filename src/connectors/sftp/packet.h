#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

/// The packets of SFTP version 3 (draft-ietf-secsh-filexfer-02). libssh's own SFTP calls wait for each write, and give
/// no choice of whether a rename replaces a file.
namespace sluice::connectors::sftp {

enum class Kind : uint8_t {
  init = 1,
  version = 2,
  open = 3,
  close = 4,
  read = 5,
  write = 6,
  lstat = 7,
  fstat = 8,
  fsetstat = 10,
  opendir = 11,
  readdir = 12,
  remove = 13,
  mkdir = 14,
  stat = 17,
  rename = 18,
  status = 101,
  handle = 102,
  data = 103,
  name = 104,
  attributes = 105,
  extended = 200,
  extended_reply = 201,
};

/// The fields of a request.
class Fields {
 public:
  Fields& u32(uint32_t number) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes_ += static_cast<char>(number >> shift);
    return *this;
  }
  Fields& u64(uint64_t number) { return u32(static_cast<uint32_t>(number >> 32)).u32(static_cast<uint32_t>(number)); }
  Fields& text(std::string_view text) {
    u32(static_cast<uint32_t>(text.size()));
    bytes_ += text;
    return *this;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

struct Attributes {
  static constexpr uint32_t has_size = 1;
  static constexpr uint32_t has_owner = 2;
  static constexpr uint32_t has_mode = 4;
  static constexpr uint32_t has_times = 8;
  static constexpr uint32_t has_extensions = 0x80000000;

  uint32_t flags = 0;
  uint64_t size = 0;
  uint32_t mode = 0;
  uint32_t modified = 0;
};

struct Status {
  static constexpr uint32_t ok = 0;
  static constexpr uint32_t end = 1;
  static constexpr uint32_t missing = 2;
  static constexpr uint32_t failure = 4;

  uint32_t code = ok;
  std::string words;
};

/// A packet from the server, whose fields are taken in order. Each throws if the packet is too short.
class Reply {
 public:
  explicit Reply(std::string bytes) : bytes_(std::move(bytes)), kind_(static_cast<Kind>(take(1).front())) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool has_more() const { return offset_ < bytes_.size(); }

  uint32_t u32() { return number_in(take(4)); }
  uint64_t u64() {
    const uint64_t high = u32();
    return high << 32 | u32();
  }
  std::string_view text() { return take(u32()); }
  Attributes attributes();
  /// Throws if it is another kind of packet.
  Status status();

  static uint32_t number_in(std::string_view bytes);

 private:
  std::string_view take(size_t size);

  std::string bytes_;
  size_t offset_ = 0;
  Kind kind_;
};

}  // namespace sluice::connectors::sftp
