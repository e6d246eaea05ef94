#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sluice::config {

/// What a setting may be. The JSON Schema and the reference page are made from this.
struct Shape {
  enum class Kind {
    string,
    integer,
    boolean,
    scalar,  ///< A string, number, boolean or date.
    array,   ///< Of `parts[0]`.
    map,     ///< A table with keys of the user's choosing, each holding `parts[0]`.
    table,   ///< With the fields in `parts`.
    either,  ///< Any of `parts`.
  };

  Kind kind = Kind::table;
  std::vector<Shape> parts;
  /// The only strings allowed, if there are any.
  std::vector<std::string> choices;
  /// A regular expression that a string must match, for editors.
  std::string pattern;
  std::optional<int64_t> minimum;
  std::optional<int64_t> maximum;

  // As a field of a table:
  std::string name;
  std::string help;
  bool required = false;
  /// The default as JSON, or "" if there is none to show.
  std::string fallback;

  /// This table with the fields of `other` added.
  [[nodiscard]] Shape plus(const Shape& other) const {
    Shape sum = *this;
    sum.parts.insert(sum.parts.end(), other.parts.begin(), other.parts.end());
    return sum;
  }
};

}  // namespace sluice::config
