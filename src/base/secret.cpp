#include "base/secret.h"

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

}  // namespace

Secret::Secret(std::string value) : value_(std::move(value)) {
  if (value_.empty()) return;
  const std::lock_guard lock(known_mutex);
  known.insert(value_);
}

std::string scrub(std::string text) {
  // A short password turns up inside ordinary words, where hiding it would garble the text and give it away.
  constexpr size_t distinctive_size = 8;
  const std::lock_guard lock(known_mutex);
  for (const std::string& secret : known) {
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
      const bool inside_word = is_word_at(text, at - 1) || is_word_at(text, at + secret.size());
      if (secret.size() < distinctive_size && inside_word) continue;
      text.replace(at, secret.size(), hidden_text);
      at += hidden_text.size() - 1;
    }
  }
  return text;
}

}  // namespace sluice
