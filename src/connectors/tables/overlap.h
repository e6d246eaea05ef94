#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "config/settings.h"

namespace sluice::connectors::tables {

/// How far a cursor looks back. With neither member, the default for its column.
struct Overlap {
  /// For a cursor of numbers, and one of times. Nothing if it is written for the other kind; zero suits both.
  [[nodiscard]] std::optional<int64_t> as_count(int64_t high) const;
  [[nodiscard]] std::optional<Milliseconds> as_time() const;

  std::optional<Milliseconds> time;
  std::optional<int64_t> count;
};

}  // namespace sluice::connectors::tables

template <>
struct sluice::config::Codec<sluice::connectors::tables::Overlap> {
  static Shape shape();
  static connectors::tables::Overlap decode(const Node& node, Context& context);
};
