#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/reference.h"
#include "connectors/ldap/dn.h"
#include "connectors/ldap/forms.h"
#include "connectors/record_template.h"

namespace sluice::connectors::ldap {

/// What templates are bound to.
struct Binding {
  const Schema& schema;
  const std::map<std::string, std::string>& parameters;
  /// If not, references stay as they are written, which is enough for validation.
  bool reads_references = true;
};

/// An attribute, or a DN, and how a record gives its values. Thread-safe.
class Field : public Attribute {
 public:
  /// Throws an UnknownColumn if the template names one.
  Field(Attribute attribute, const config::Text& text, const Binding& binding);
  /// It is that column.
  Field(Attribute attribute, size_t column);

  /// Those that its template names.
  [[nodiscard]] const std::vector<size_t>& columns() const { return columns_; }
  /// The column that it is, if it is no more than that.
  [[nodiscard]] std::optional<size_t> plain_column() const;

  /// As the directory stores them, sorted. These two throw, and quote no value, if the record does not suit.
  [[nodiscard]] Values values(const Batch& records, size_t row) const;
  [[nodiscard]] std::string only_value(const Batch& records, size_t row) const;

  /// Whether the directory takes both for the same values.
  [[nodiscard]] bool agrees(const Values& wanted, const Values& held) const;

 private:
  [[nodiscard]] Values texts(const Batch& records, size_t row) const;
  /// `item` stands in for each cell that is an array.
  [[nodiscard]] std::string render(const Batch& records, size_t row, Value array, const std::string& item) const;

  std::vector<size_t> columns_;
  /// Absent if it is one column, or `constant_`.
  std::optional<RecordTemplate> pattern_;
  std::string constant_;
};

/// The DN that a `dn` field gives. Throws if it is none, or lies outside `base`.
Dn dn_of(const Field& field, const Dn& base, const Batch& records, size_t row);

}  // namespace sluice::connectors::ldap
