#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/settings.h"
#include "connectors/tables/overlap.h"
#include "expr/template.h"
#include "record/schema.h"

namespace sluice::connectors::tables {

struct ExtractSettings {
  std::string table;
  std::string query;
  std::string cursor;
  Overlap overlap;
  std::vector<std::string> identify_by;

  static void describe(config::Fields<ExtractSettings>& fields);
  static ExtractSettings read(config::Section& section);

  /// For messages: "table users" or "the query".
  [[nodiscard]] std::string subject() const { return table.empty() ? "the query" : "table " + table; }
};

/// A value that a soft delete writes.
struct Literal {
  /// Absent for NULL.
  std::optional<Type> type;
  expr::Template text;
};

struct OnDelete {
  enum class Mode { erase, ignore, mark };

  Mode mode = Mode::erase;
  config::Map<Literal> set;
  config::Map<Literal> restore;

  static void describe(config::Fields<OnDelete>& fields);

  /// Throws if a record that returned would keep a mark, given the names of the columns that are loaded.
  void check_reversible(std::span<const std::string> loaded) const;
};

struct LoadSettings {
  std::string table;
  bool create = false;
  OnDelete on_delete;

  static void describe(config::Fields<LoadSettings>& fields);
  static LoadSettings read(config::Section& section);
};

}  // namespace sluice::connectors::tables
