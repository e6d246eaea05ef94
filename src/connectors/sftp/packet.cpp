#include "connectors/sftp/packet.h"

#include "base/error.h"
#include "base/text.h"

namespace sluice::connectors::sftp {

Attributes Reply::attributes() {
  Attributes found{.flags = u32()};
  const auto has = [&](uint32_t flag) { return (found.flags & flag) != 0; };
  if (has(Attributes::has_size)) found.size = u64();
  if (has(Attributes::has_owner)) u64();
  if (has(Attributes::has_mode)) found.mode = u32();
  // The time of access comes first.
  if (has(Attributes::has_times)) found.modified = static_cast<uint32_t>(u64());
  for (uint32_t left = has(Attributes::has_extensions) ? u32() : 0; left > 0; --left) {
    text();
    text();
  }
  return found;
}

Status Reply::status() {
  constexpr size_t most_words = 300;
  if (kind_ != Kind::status) fail("the server sent an SFTP packet of the wrong kind, {}", static_cast<int>(kind_));
  Status found{.code = u32()};
  if (has_more()) found.words = printable(text(), most_words);
  if (found.words.empty()) found.words = fmt::format("status {}", found.code);
  return found;
}

uint32_t Reply::number_in(std::string_view bytes) {
  uint32_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

std::string_view Reply::take(size_t size) {
  if (size > bytes_.size() - offset_) fail("the server sent an SFTP packet that is cut short");
  return std::string_view(bytes_).substr(std::exchange(offset_, offset_ + size), size);
}

}  // namespace sluice::connectors::sftp
