#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "expr/change_condition.h"
#include "zone/change_json.h"
#include "zone/config.h"

namespace sluice::zone {

/// Applies one subscription's filter and columns to changes. Not thread-safe.
///
/// A filter on the record's own columns is a route: an update that leaves it becomes a delete, and one that enters it
/// an insert. One that names `_op`, `before.` or `after.` only chooses among the changes.
class Selector {
 public:
  explicit Selector(Subscription subscription);

  /// The change as the subscriber gets it, or nothing. Throws an Error that quotes no value if the filter fails on it.
  /// A column that it lacks is NULL, unless it `is_from_job`, whose records are all alike: that is an UnknownColumn.
  std::optional<std::string> select(std::string_view change, bool is_from_job);

  /// The columns that the filter reads.
  [[nodiscard]] const Schema& read() const { return read_; }

 private:
  void check_names(const JsonChange& change) const;
  [[nodiscard]] Batch row_of(const Members& record) const;
  bool passes(const Members& record);
  bool choose(const JsonChange& change);
  bool route(JsonChange& change);
  bool narrow(JsonChange& change);

  Subscription subscription_;
  Schema read_;
  std::optional<expr::Condition> of_records_;
  std::optional<expr::ChangeCondition> of_changes_;
  /// Whether each name that it has met is among `columns`.
  std::map<std::string, bool> is_wanted_;
  MessageParser parser_;
};

}  // namespace sluice::zone
