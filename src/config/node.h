#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::config {

struct Location {
  std::string file;
  uint32_t line = 0;

  /// "jobs.toml:12".
  [[nodiscard]] std::string text() const;
};

/// A TOML value that knows where it was written.
struct Node {
  enum class Kind { string, integer, real, boolean, date, array, table };

  Kind kind = Kind::table;
  /// Its key in the table that holds it.
  std::string key;
  /// A scalar's value: a string's content, otherwise as TOML spells it.
  std::string text;
  /// An array's items or a table's entries, in the order they were written.
  std::vector<Node> children;
  Location location;

  [[nodiscard]] const Node* find(std::string_view name) const;

  /// The same text for the same settings, however they were laid out.
  [[nodiscard]] std::string canonical() const;
};

/// "a string", "a table".
std::string_view name_of(Node::Kind kind);

}  // namespace sluice::config
