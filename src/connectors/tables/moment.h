#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sluice::connectors::tables {

/// A date, a time or both, in the spelling that databases read.
struct Moment {
  /// "2027-01-31", or "" for a time alone.
  std::string date;
  /// "14:05:00".
  std::string time = "00:00:00";
  /// The decimals of the second, with no zero at the end.
  std::string fraction;

  /// Reads an ISO 8601 date, perhaps with a time after `T` or a space. One with an offset is moved to UTC.
  /// MySQL's zero months and days pass.
  static std::optional<Moment> parse(std::string_view text);

  /// Reads a time of day or a duration: "14:05", "-838:59:59.5".
  static std::optional<Moment> parse_time(std::string_view text);

  /// With exactly `places` decimals, which must be enough.
  [[nodiscard]] std::string text(size_t places) const;
};

}  // namespace sluice::connectors::tables
