#include "connectors/tables/postgres_statements.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/tables/postgres_schema.h"

namespace sluice::connectors::tables {
namespace {

void append_copy_field(std::string& line, const sql::Param& value) {
  if (value.kind == sql::Param::Kind::null) {
    line += "\\N";
    return;
  }
  std::string scratch;
  std::string_view rest = sql::postgres_text(value, scratch);
  for (;;) {
    const auto is_special = [](char byte) { return byte == '\\' || byte == '\t' || byte == '\n' || byte == '\r'; };
    const size_t plain = std::ranges::find_if(rest, is_special) - rest.begin();
    line.append(rest.data(), plain);
    if (plain == rest.size()) return;
    line += '\\';
    line += "\\tnr"[std::string_view("\\\t\n\r").find(rest[plain])];
    rest.remove_prefix(plain + 1);
  }
}

/// As a string of no type, which the server reads as COPY would.
void append_untyped(std::string& statement, const sql::Param& value) {
  std::string scratch;
  const bool is_null = value.kind == sql::Param::Kind::null;
  sql::append_postgres_literal(statement, is_null ? value : sql::Param(sql::postgres_text(value, scratch)));
}

}  // namespace

PostgresStatements::PostgresStatements(std::string quoted_table, const Mapping& mapping)
    : table_(std::move(quoted_table)), mapping_(mapping) {
  std::vector<std::string> names;
  names.reserve(mapping.columns.size() + mapping.restores.size());
  for (const TableColumn& column : mapping.columns) names.push_back(postgres_name(column.name));
  for (const Assignment& constant : mapping.restores) {
    names.push_back(postgres_name(constant.column));
    append_copy_field(line_end_ += '\t', constant.value);
  }
  line_end_ += '\n';
  inserted_columns_ = join(names);
  copy_ = fmt::format("COPY {} ({}) FROM STDIN", table_, inserted_columns_);

  // Only under the collation of its index does a comparison use that index and agree with it.
  std::vector<std::string> tests(mapping.key_width);
  for (size_t i = 0; i < tests.size(); ++i) {
    const std::string& collation = mapping.columns[i].collation;
    tests[i] = fmt::format("t.{} = v.column{}{}", names[i], i + 2, collation.empty() ? "" : " COLLATE " + collation);
  }
  key_test_ = join(tests, " AND ");
}

void PostgresStatements::render(Records& records, uint32_t row) const {
  records.extents.resize(row + 1);
  records.extents[row].start = records.text.size();
  const auto cells = records.row(row);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) records.text += '\t';
    append_copy_field(records.text, cells[i]);
  }
  records.text += line_end_;
  records.extents[row].end = records.text.size();
}

std::string PostgresStatements::copied(const Records& records, RowList rows) {
  std::string lines;
  lines.reserve(records.text.size() / records.extents.size() * rows.size());
  for (const uint32_t row : rows) {
    const Records::Extent& extent = records.extents[row];
    lines.append(records.text, extent.start, extent.end - extent.start);
  }
  return lines;
}

std::string PostgresStatements::lookup(const Records& records, RowList rows) const {
  std::string select = "SELECT v.column1";
  for (const TableColumn& column : std::span(mapping_.columns).first(mapping_.key_width)) {
    select += fmt::format(", t.{}{}", postgres_name(column.name), column.padded ? "::text" : "");
  }
  // A stronger lock would hold up those who add rows that refer to these.
  return fmt::format("{} FROM {} JOIN {} AS t ON {} FOR NO KEY UPDATE OF t", select,
                     values(records, rows, mapping_.key_width), table_, key_test_);
}

std::string PostgresStatements::write(Write write, const Records& records, RowList rows) const {
  if (write == Write::insert) return insert(records, rows);
  const std::string list = values(records, rows, records.width);
  if (write == Write::erase) return fmt::format("DELETE FROM {} AS t USING {} WHERE {}", table_, list, key_test_);
  std::vector<std::string> parts;
  for (const Setting& setting : settings(write)) parts.push_back(setting.column + " = " + setting.value);
  return fmt::format("UPDATE {} AS t SET {} FROM {} WHERE {}", table_, join(parts), list, key_test_);
}

std::string PostgresStatements::count_unwritten(Write write, const Records& records, RowList rows) const {
  std::vector<std::string> tests;
  for (const auto& [column, value, type] : settings(write)) {
    // Not every type has an equality, and some overlook letter case.
    tests.push_back(type.empty()
                        ? fmt::format("t.{} IS DISTINCT FROM {}", column, value)
                        : fmt::format(R"(t.{}::text COLLATE "C" IS DISTINCT FROM {}::{}::text)", column, value, type));
  }
  return fmt::format("SELECT count(*) FROM {} JOIN {} AS t ON {} WHERE {}", values(records, rows, records.width),
                     table_, key_test_, join(tests, " OR "));
}

std::vector<PostgresStatements::Setting> PostgresStatements::settings(Write write) const {
  const Written written = Written::by(write, mapping_);
  std::vector<Setting> parts;
  for (size_t i = written.first; i < mapping_.columns.size(); ++i) {
    const TableColumn& column = mapping_.columns[i];
    if (column.always_identity) continue;
    parts.push_back({postgres_name(column.name), fmt::format("v.column{}", i + 2), column.type});
  }
  for (const Assignment& constant : written.constants) {
    parts.push_back({.column = postgres_name(constant.column)});
    append_untyped(parts.back().value, constant.value);
  }
  return parts;
}

std::string PostgresStatements::insert(const Records& records, RowList rows) const {
  std::string statement = fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE VALUES ", table_, inserted_columns_);
  for (const uint32_t row : rows) {
    statement += row == rows.front() ? "(" : ",(";
    for (const sql::Param& cell : records.row(row)) {
      append_untyped(statement, cell);
      statement += ',';
    }
    for (const Assignment& constant : mapping_.restores) {
      append_untyped(statement, constant.value);
      statement += ',';
    }
    statement.back() = ')';
  }
  return statement;
}

// Each row's number, then its values. The first row gives the others their types.
std::string PostgresStatements::values(const Records& records, RowList rows, size_t width) const {
  std::string list = "(VALUES ";
  for (const uint32_t row : rows) {
    list.append(row == rows.front() ? "(" : ",(").append(std::to_string(row));
    for (size_t i = 0; i < width; ++i) {
      append_untyped(list += ',', records.row(row)[i]);
      if (row == rows.front()) list.append("::").append(mapping_.columns[i].bare_type);
    }
    list += ')';
  }
  return list + ") AS v";
}

}  // namespace sluice::connectors::tables
