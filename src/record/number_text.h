#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ascii.h"

/// Numbers and booleans as people write them. Nothing here goes through a floating-point value.
namespace sluice {

/// Drops white space at both ends, no-break spaces included.
std::string_view trim_cell(std::string_view text);

/// Whether `text` is in the form that `read_integer` or `read_decimal` gives.
bool is_plain_integer(std::string_view text);
bool is_plain_decimal(std::string_view text);

/// A plain decimal without the zeros that end its fraction, so that equal numbers are equal text.
inline std::string_view shortest_decimal(std::string_view number) {
  if (number.ends_with('0') && number.find('.') != std::string_view::npos) {
    number = number.substr(0, number.find_last_not_of('0') + 1);
    if (number.ends_with('.')) number.remove_suffix(1);
  }
  return number == "-0" ? number.substr(1) : number;
}

struct NumberReading {
  /// Digits with perhaps a minus and a point: no exponent, grouping, leading zero or negative zero.
  std::string text;
  /// Empty if it was read. Otherwise it completes a sentence about the value: "is not a number".
  std::string_view fault;
};

/// `mark` is ".", "," or "" for not given. The written scale is kept.
NumberReading read_decimal(std::string_view text, std::string_view mark);

/// Takes a fraction of zeros, and an exponent only if it leaves no digit unwritten.
NumberReading read_integer(std::string_view text, std::string_view mark);

/// true, t, yes, y, on, 1 and their opposites, in any letter case.
std::optional<bool> read_boolean(std::string_view text);

}  // namespace sluice
