#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "config/settings.h"

namespace sluice::safeguard {

/// A count, a percentage of the baseline, or off.
class Limit {
 public:
  static Limit off() { return {Kind::off, 0, "off"}; }
  static Limit count(uint64_t most) { return {Kind::count, most, std::to_string(most)}; }
  /// Reads "12.5%", "500" or "off". Throws for anything else.
  static Limit parse(const std::string& text);

  /// The highest count that passes. A percentage always lets `floor` through, so that a small table can change at all.
  [[nodiscard]] uint64_t allowance(uint64_t baseline, uint64_t floor) const;

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  enum class Kind { off, count, percentage };

  Limit(Kind kind, uint64_t amount, std::string text) : kind_(kind), amount_(amount), text_(std::move(text)) {}

  Kind kind_;
  /// A percentage is kept in millionths of the baseline, so that "exactly at the limit" is exact.
  uint64_t amount_;
  std::string text_;
};

/// A `safeguard` table. A key that is not written falls to the next table, and at last to its default.
struct Limits {
  std::optional<bool> enabled;
  std::optional<Limit> max_deletes;
  std::optional<Limit> max_changes;
  std::optional<Limit> max_daily_deletes;
  std::optional<Limit> max_daily_changes;

  static void describe(config::Fields<Limits>& fields);
  static const Limits& defaults();

  /// These limits, with those of `fallback` where they have none.
  [[nodiscard]] Limits over(const Limits& fallback) const;

  [[nodiscard]] bool is_enabled() const { return over(defaults()).enabled.value(); }
};

}  // namespace sluice::safeguard

template <>
struct sluice::config::Codec<sluice::safeguard::Limit> {
  static Shape shape();
  static safeguard::Limit decode(const Node& node, Context& context);
};
