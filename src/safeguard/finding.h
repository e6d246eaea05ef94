#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/schema.h"
#include "record/value.h"

namespace sluice::safeguard {

/// A copy of a value, or of the start of a long one.
struct Quote {
  /// Nothing for NULL.
  std::optional<std::string> text;
  /// As a sentence has it.
  std::string shown;

  static Quote of(Value value);
};

/// A value, or a pair of an old and a new one, and how many changes have it; 0 if that was not counted.
struct Example {
  Quote value;
  std::optional<Quote> becomes;
  uint64_t count = 0;
};

/// Something notable about a change set.
struct Finding {
  /// docs/holds/review.md lists these.
  std::string kind;
  /// A sentence.
  std::string text;
  /// How many changes it is about.
  uint64_t count = 0;
  /// How telling it is, from 0 to 1. A Survey lowers it by the share of the changes that it is not about.
  double weight = 0;
  std::string column;
  bool is_estimate = false;
  /// Those that `text` quotes.
  std::vector<Example> examples;
};

/// Decides which values a finding may quote.
struct Discretion {
  bool with_values = false;

  [[nodiscard]] bool shows(const Column& column) const { return with_values && !column.sensitive; }
};

/// "12%" or "0.4%". It is "100%" only for the whole, and "0%" only for none.
std::string share_in_words(uint64_t part, uint64_t whole);

/// "All 300 deletes" or "290 of the 300 deletes".
std::string part_in_words(uint64_t part, uint64_t whole, std::string_view noun, bool is_least = false);

/// "a, b and c".
std::string list_in_words(std::span<const std::string> items, std::string_view conjunction);

}  // namespace sluice::safeguard
