#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace sluice {

/// A set of small numbers. It grows as needed, so an empty one costs nothing.
class Bitmap {
 public:
  Bitmap() = default;
  explicit Bitmap(std::vector<uint64_t> words) : words_(std::move(words)) {}

  /// The numbers from `first` up to, but not including, `end`.
  static Bitmap range(size_t first, size_t end);

  [[nodiscard]] bool has(size_t number) const {
    return number / 64 < words_.size() && (words_[number / 64] >> number % 64 & 1) != 0;
  }

  void add(size_t number) {
    if (number / 64 >= words_.size()) words_.resize(number / 64 + 1);
    words_[number / 64] |= uint64_t{1} << number % 64;
  }

  void remove(size_t number) {
    if (has(number)) words_[number / 64] ^= uint64_t{1} << number % 64;
  }

  Bitmap& operator|=(const Bitmap& other);
  Bitmap& operator-=(const Bitmap& other);
  Bitmap& operator&=(const Bitmap& other);

  [[nodiscard]] size_t count() const;
  [[nodiscard]] bool empty() const { return next(0) == none; }

  static constexpr size_t none = SIZE_MAX;

  /// The least member that is at least `number`, or `none`.
  [[nodiscard]] size_t next(size_t number) const {
    size_t word = number / 64;
    if (word >= words_.size()) return none;
    uint64_t bits = words_[word] & ~uint64_t{0} << number % 64;
    while (bits == 0) {
      if (++word == words_.size()) return none;
      bits = words_[word];
    }
    return word * 64 + std::countr_zero(bits);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (size_t number = next(0); number != none; number = next(number + 1)) visit(number);
  }

  /// The members from `first` up to `end`, less `first`.
  [[nodiscard]] Bitmap slice(size_t first, size_t end) const;

  [[nodiscard]] const std::vector<uint64_t>& words() const { return words_; }

 private:
  std::vector<uint64_t> words_;
};

inline Bitmap operator|(Bitmap left, const Bitmap& right) { return left |= right; }
inline Bitmap operator-(Bitmap left, const Bitmap& right) { return left -= right; }
inline Bitmap operator&(Bitmap left, const Bitmap& right) { return left &= right; }

}  // namespace sluice
