#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Exact arithmetic on numbers in the plain form of `read_decimal`. Only `compare` takes numbers of any length.
namespace sluice::expr::decimal {

constexpr size_t most_digits = 2000;

/// Negative, zero or positive.
int compare(std::string_view left, std::string_view right);

std::string add(std::string_view left, std::string_view right);
std::string subtract(std::string_view left, std::string_view right);
std::string multiply(std::string_view left, std::string_view right);
/// Rounded to no fewer than 16 places and 16 digits, if it does not end sooner. These two throw for a zero divisor.
std::string divide(std::string_view left, std::string_view right);
std::string remainder(std::string_view left, std::string_view right);

enum class Rounding { half_away_from_zero, toward_zero, down, up };

/// The result has `places` digits after the point. A negative count rounds to tens, hundreds and so on.
std::string round(std::string_view number, int64_t places, Rounding rounding);

}  // namespace sluice::expr::decimal
