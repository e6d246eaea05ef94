#pragma once

#include <cstdint>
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

  [[nodiscard]] bool is_off() const { return kind_ == Kind::off; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  enum class Kind { off, count, percentage };

  Limit(Kind kind, uint64_t amount, std::string text) : kind_(kind), amount_(amount), text_(std::move(text)) {}

  Kind kind_;
  /// A percentage is kept in millionths of the baseline, so that "exactly at the limit" is exact.
  uint64_t amount_;
  std::string text_;
};

}  // namespace sluice::safeguard

template <>
struct sluice::config::Codec<sluice::safeguard::Limit> {
  static Shape shape();
  static safeguard::Limit decode(const Node& node, Context& context);
};
