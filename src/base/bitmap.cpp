#include "base/bitmap.h"

#include <algorithm>

namespace sluice {
namespace {

std::vector<uint64_t> below(size_t end) {
  std::vector<uint64_t> words(end / 64, ~uint64_t{0});
  if (end % 64 != 0) words.push_back((uint64_t{1} << end % 64) - 1);
  return words;
}

}  // namespace

Bitmap Bitmap::range(size_t first, size_t end) { return Bitmap(below(end)) - Bitmap(below(first)); }

Bitmap& Bitmap::operator|=(const Bitmap& other) {
  words_.resize(std::max(words_.size(), other.words_.size()));
  for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  return *this;
}

Bitmap& Bitmap::operator-=(const Bitmap& other) {
  for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) words_[i] &= ~other.words_[i];
  return *this;
}

Bitmap& Bitmap::operator&=(const Bitmap& other) {
  words_.resize(std::min(words_.size(), other.words_.size()));
  for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  return *this;
}

size_t Bitmap::count() const {
  size_t total = 0;
  for (const uint64_t word : words_) total += std::popcount(word);
  return total;
}

Bitmap Bitmap::slice(size_t first, size_t end) const {
  const auto word = [&](size_t index) { return index < words_.size() ? words_[index] : 0; };
  const size_t shift = first % 64;
  std::vector<uint64_t> words = below(end - first);
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t from = first / 64 + i;
    words[i] &= word(from) >> shift | (shift == 0 ? 0 : word(from + 1) << (64 - shift));
  }
  return Bitmap(std::move(words));
}

}  // namespace sluice
