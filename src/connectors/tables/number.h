#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluice::connectors::tables {

/// JSON has no word for infinity, so SQLite writes a number that overflows to it.
constexpr std::string_view infinity_text = "9e999";

/// A decimal number of any length, the same however it was spelt.
class Number {
 public:
  /// Takes what databases do: spaces around, a sign, digits with a point, an exponent.
  static std::optional<Number> parse(std::string_view text);

  [[nodiscard]] bool is_negative() const { return negative_; }
  /// How many digits it needs before and after the point.
  [[nodiscard]] size_t whole_digits() const;
  [[nodiscard]] size_t places() const;

  /// Without an exponent, with at least `least_places` decimals. Check the two sizes above first.
  [[nodiscard]] std::string plain(size_t least_places = 0) const;

  [[nodiscard]] std::optional<int64_t> as_integer() const;

  /// The nearest float or double, if that gives the same digits back.
  template <class Real>
  [[nodiscard]] std::optional<Real> as_real() const;

  bool operator==(const Number&) const = default;

 private:
  bool negative_ = false;
  /// With no zero at either end. The value is 0.digits × 10^point.
  std::string digits_;
  int64_t point_ = 0;
};

/// `text` as an integer, if it is spelt exactly as one is printed.
std::optional<int64_t> plain_integer(std::string_view text);

}  // namespace sluice::connectors::tables
