#include "connectors/tables/table.h"

#include <algorithm>

#include "base/text.h"

namespace sluice::connectors::tables {
namespace {

bool can_be_sent_back(const TableColumn& column) {
  constexpr std::array inexact{Family::single_float, Family::double_float, Family::choice, Family::choices,
                               Family::json};
  return std::ranges::count(inexact, column.family) == 0 && !column.type.starts_with("bit");
}

}  // namespace

Type type_of(Family family) {
  switch (family) {
    case Family::binary: return Type::binary;
    case Family::integer:
    case Family::year: return Type::integer;
    case Family::decimal: return Type::decimal;
    case Family::single_float:
    case Family::double_float: return Type::real;
    case Family::boolean: return Type::boolean;
    case Family::date: return Type::date;
    case Family::datetime: return Type::timestamp;
    case Family::json: return Type::any;
    default: return Type::text;
  }
}

const TableColumn& TableShape::column(const std::string& name) const {
  const auto exact = std::ranges::find(columns, name, &TableColumn::name);
  if (exact != columns.end()) return *exact;
  std::vector<std::string> names;
  for (const TableColumn& column : columns) {
    if (fold_name(column.name) == fold_name(name)) return column;
    names.push_back(column.name);
  }
  fail("there is no column {}.{}", quoted_value(name), suggest(name, names));
}

std::vector<TableColumn> TableShape::row_key() const {
  std::vector<TableColumn> shortest;
  for (const std::vector<IndexPart>& index : unique_indexes) {
    std::vector<TableColumn> key;
    for (const IndexPart& part : index) {
      const auto found = std::ranges::find(columns, part.column, &TableColumn::name);
      if (found != columns.end() && !found->nullable && can_be_sent_back(*found)) key.push_back(*found);
    }
    if (key.size() == index.size() && (shortest.empty() || key.size() < shortest.size())) shortest = std::move(key);
  }
  return shortest;
}

}  // namespace sluice::connectors::tables
