#pragma once

#include <optional>
#include <string>

#include "connectors/tables/number.h"
#include "connectors/tables/table_column.h"
#include "record/batch.h"
#include "sql/connection.h"

namespace sluice::connectors::tables {

/// Turns values into what one column stores unaltered. Databases cut and round even in their strict modes, so that
/// is judged here, and what they refuse aloud is left to them.
class Fitter {
 public:
  /// With `keeps_spelling`, text must be spelt as the column gives it back, so that two keys never become one.
  Fitter(const TableColumn& column, bool keeps_spelling, Arena& arena)
      : column_(column), keeps_spelling_(keeps_spelling || column.numeric_by_accident), arena_(arena) {}

  /// The result views `value` or the arena. If there is none, `reason` says why.
  std::optional<sql::Param> fit(Value value);

  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  using Fitted = std::optional<sql::Param>;

  static constexpr std::string_view not_a_date =
      "is not a date like 2027-01-31. If it is one, declare the column under `types`";

  Fitted fit_null();
  Fitted fit_text();
  Fitted fit_binary();
  Fitted fit_members();
  Fitted fit_boolean();
  Fitted fit_parsed();
  Fitted fit_array();
  Fitted fit_json();
  Fitted fit_moment();
  Fitted fit_far_moment();
  Fitted fit_number();
  Fitted fit_decimal(const Number& number);
  Fitted fit_whole(const Number& number);
  Fitted fit_real(const Number& number);
  Fitted fit_numeric();
  Fitted fit_untyped();

  /// `fitted`, unless the value had to be spelt as `stored`.
  Fitted spelt_as(std::string_view stored, sql::Param fitted);
  [[nodiscard]] bool must_keep_spelling() const { return keeps_spelling_ && value_.kind == Kind::text; }
  std::string_view keep(std::string_view text) { return arena_.copy(Kind::text, text).view(); }
  Fitted refuse(std::string_view fault);

  const TableColumn& column_;
  bool keeps_spelling_;
  Arena& arena_;
  Value value_ = Value::null();
  std::string reason_;
  /// The end of `reason_`.
  std::string_view fault_;
};

}  // namespace sluice::connectors::tables
