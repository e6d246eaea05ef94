#include "base/secret.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <mutex>
#include <set>
#include <utility>

#include "base/ascii.h"

namespace sluice {
namespace {

struct LongestFirst {
  bool operator()(const std::string& left, const std::string& right) const {
    return left.size() != right.size() ? left.size() > right.size() : left < right;
  }
};

std::mutex known_mutex;
std::set<std::string, LongestFirst> known;

/// How much of the start of `text` stands for `byte`, as it is or escaped for JSON, a URL or HTML; or 0.
size_t size_of_spelling(std::string_view text, char byte) {
  const auto code = static_cast<unsigned char>(byte);
  if (std::isalnum(code) != 0 || !(text.starts_with('\\') || text.starts_with('%') || text.starts_with('&')))
    return text.starts_with(byte) || (byte == ' ' && text.starts_with('+')) ? 1 : 0;
  constexpr std::string_view marks = "&<>\"'";
  constexpr std::array<std::string_view, 5> entities{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
  if (const size_t mark = marks.find(byte); mark != std::string_view::npos && text.starts_with(entities.at(mark)))
    return entities.at(mark).size();
  const auto same_letter = [](unsigned char one, unsigned char other) { return std::tolower(one) == other; };
  for (const std::string& escape :
       {fmt::format("%{:02x}", code), fmt::format("\\u{:04x}", code), fmt::format("&#x{:02x};", code),
        fmt::format("&#{};", code), fmt::format("\\{}", byte), std::string(1, byte)}) {
    if (std::ranges::equal(text.substr(0, escape.size()), escape, same_letter)) return escape.size();
  }
  return 0;
}

/// Hides a secret that another system has quoted with some of its bytes escaped.
void hide_escaped(std::string& text, const std::string& secret) {
  for (size_t start = 0; start < text.size(); ++start) {
    size_t end = start;
    const bool is_spelt = std::ranges::all_of(secret, [&](char byte) {
      const size_t size = size_of_spelling(std::string_view(text).substr(end), byte);
      end += size;
      return size != 0;
    });
    if (!is_spelt) continue;
    text.replace(start, end - start, hidden_text);
    start += hidden_text.size() - 1;
  }
}

}  // namespace

Secret::Secret(std::string value) : value_(std::move(value)) {
  if (value_.empty()) return;
  const std::lock_guard lock(known_mutex);
  known.insert(value_);
}

std::string scrub(std::string text) {
  // A short password turns up inside ordinary words, where hiding it would garble the text and give it away.
  constexpr size_t distinctive_size = 8;
  const bool has_escapes = text.find_first_of("\\%&+") != std::string::npos;
  const std::lock_guard lock(known_mutex);
  for (const std::string& secret : known) {
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
      const bool inside_word = is_word_at(text, at - 1) || is_word_at(text, at + secret.size());
      if (secret.size() < distinctive_size && inside_word) continue;
      text.replace(at, secret.size(), hidden_text);
      at += hidden_text.size() - 1;
    }
    if (has_escapes && secret.size() >= distinctive_size) hide_escaped(text, secret);
  }
  return text;
}

}  // namespace sluice
