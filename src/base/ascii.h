#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace sluice {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Whether there is a letter or digit at `at`, which may be out of range.
inline bool is_word_at(std::string_view text, size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

/// These two remove from the front of `text` what they find there.
inline bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// For keywords and host names, whose case is ASCII's whatever the locale.
inline std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  return lower;
}

}  // namespace sluice
