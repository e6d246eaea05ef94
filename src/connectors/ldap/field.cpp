#include "connectors/ldap/field.h"

#include <algorithm>
#include <utility>

#include "base/secret.h"
#include "base/text.h"

namespace sluice::connectors::ldap {
namespace {

void sort_without_repeats(Values& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

Field::Field(Attribute attribute, size_t column) : Attribute(std::move(attribute)), columns_{column} {}

Field::Field(Attribute attribute, const config::Text& text, const Binding& binding) : Attribute(std::move(attribute)) {
  const std::string filled = binding.reads_references ? text.resolve() : text.written();
  if (text.written().find("{{") == std::string::npos) {
    constant_ = is_password ? Secret(filled).reveal() : filled;
    return;
  }
  const expr::Template pattern(filled);
  pattern_.emplace(pattern, binding.schema, binding.parameters);
  for (const std::string& tag : pattern.names()) {
    if (const auto column = binding.schema.find(tag)) columns_.push_back(*column);
  }
  if (pattern.names().size() == 1 && columns_.size() == 1 && filled.starts_with("{{") && filled.ends_with("}}") &&
      filled.rfind("{{") <= 1) {
    pattern_.reset();
  }
}

std::optional<size_t> Field::plain_column() const {
  return pattern_ || columns_.empty() ? std::nullopt : std::optional(columns_[0]);
}

Values Field::values(const Batch& records, size_t row) const {
  if (const auto column = plain_column(); column && records.at(row, *column).kind == Kind::binary) {
    const Value bytes = records.at(row, *column);
    return bytes.size == 0 ? Values() : Values{std::string(bytes.view())};
  }
  return within(name, [&] {
    Values all = texts(records, row);
    std::erase(all, "");
    for (std::string& value : all) value = from_text(value, form);
    sort_without_repeats(all);
    return all;
  });
}

std::string Field::only_value(const Batch& records, size_t row) const {
  Values all = values(records, row);
  if (all.size() != 1) fail("{}: {}", name, all.empty() ? "a column that it needs is empty" : "it has several values");
  return std::move(all[0]);
}

Values Field::texts(const Batch& records, size_t row) const {
  if (!pattern_) {
    if (columns_.empty()) return {constant_};
    const Value cell = records.at(row, columns_[0]);
    if (cell.kind == Kind::boolean) return {cell == Value::boolean(true) ? "TRUE" : "FALSE"};
    return items_of(cell).value_or(Values{std::string(cell.view())});
  }
  Value array = Value::null();
  Values items{""};
  for (const size_t column : columns_) {
    const Value cell = records.at(row, column);
    std::optional<Values> found = items_of(cell);
    if (!found) continue;
    if (!array.is_null() && array != cell) fail("its template has two arrays");
    array = cell;
    items = std::move(*found);
  }
  for (std::string& item : items) item = render(records, row, array, item);
  return items;
}

/// "@example.org" is no address, and "uid=,ou=people" no name.
std::string Field::render(const Batch& records, size_t row, Value array, const std::string& item) const {
  std::string text;
  size_t tags = 0;
  size_t empty_tags = 0;
  pattern_->append_to(text, records, row, [&](const std::string&, Value value) {
    const std::string_view part = value == array ? std::string_view(item) : value.view();
    ++tags;
    if (part.empty()) ++empty_tags;
    append_escaped(text, part, form == Form::dn ? expr::Escape::dn : expr::Escape::none);
  });
  return empty_tags > 0 && (empty_tags == tags || form == Form::dn) ? "" : text;
}

bool Field::agrees(const Values& wanted, const Values& held) const {
  const auto folded = [&](Values values) {
    for (std::string& value : values) value = fold_member(value, form);
    sort_without_repeats(values);
    return values;
  };
  return holds_members ? std::ranges::includes(folded(held), folded(wanted)) : folded(held) == folded(wanted);
}

Dn dn_of(const Field& field, const Dn& base, const Batch& records, size_t row) {
  std::optional<Dn> dn = Dn::parse(field.only_value(records, row));
  if (!dn) fail("its `dn` is not a distinguished name");
  if (!dn->is_within(base)) fail("its `dn` is not within {}", base.text());
  return std::move(*dn);
}

}  // namespace sluice::connectors::ldap
