#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

/// Counting the code points of valid UTF-8.
namespace sluice {

inline bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

inline bool is_ascii(std::string_view text) {
  uint64_t seen = 0;
  if (text.size() < sizeof seen) {
    for (const char byte : text) seen |= static_cast<unsigned char>(byte);
  } else {
    for (size_t at = 0; at < text.size(); at += sizeof seen) {
      uint64_t word = 0;
      std::memcpy(&word, text.data() + std::min(at, text.size() - sizeof word), sizeof word);
      seen |= word;
    }
  }
  return (seen & 0x8080808080808080) == 0;
}

inline int64_t count_characters(std::string_view text) {
  return is_ascii(text) ? std::ssize(text) : std::ranges::count_if(text, starts_character);
}

/// The size in bytes of the first `count` characters, or of all if there are fewer.
inline size_t size_of_characters(std::string_view text, int64_t count) {
  const size_t least = std::clamp<int64_t>(count, 0, std::ssize(text));
  if (least == text.size() || is_ascii(text.substr(0, least))) return least;
  size_t size = 0;
  while (size < text.size() && !(starts_character(text[size]) && count-- == 0)) ++size;
  return size;
}

}  // namespace sluice
