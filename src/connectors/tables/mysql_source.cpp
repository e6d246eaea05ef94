#include "connectors/tables/mysql_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "connectors/tables/mysql_types.h"
#include "connectors/tables/row_source.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

template <Kind kind>
Value decode_as(const sql::Param& sent, std::string& /*scratch*/) {
  return Value::of(kind, sent.bytes);
}

// JSON allows none of the zeros that ZEROFILL and YEAR put in front.
Value decode_number(const sql::Param& sent, std::string& /*scratch*/) {
  std::string_view digits = sent.bytes;
  while (digits.size() > 1 && digits[0] == '0' && digits[1] != '.') digits.remove_prefix(1);
  return Value::of(Kind::number, digits);
}

// A FLOAT was sent as a double, in which 0.1 reads 0.10000000149011612.
Value decode_float(const sql::Param& sent, std::string& scratch) {
  double wide = 0;
  std::from_chars(sent.bytes.data(), sent.bytes.data() + sent.bytes.size(), wide);
  return Value::of(Kind::number, scratch = fmt::to_string(static_cast<float>(wide)));
}

Value decode_instant(const sql::Param& sent, std::string& scratch) {
  const bool is_zero = sent.bytes.starts_with("0000");
  return Value::of(Kind::text, is_zero ? sent.bytes : scratch.assign(sent.bytes).append("Z"));
}

// A scalar stays JSON text, which keeps "1" apart from 1, and null from NULL.
Value decode_json(const sql::Param& sent, std::string& /*scratch*/) {
  return Value::of(sent.bytes.starts_with('{') || sent.bytes.starts_with('[') ? Kind::json : Kind::text, sent.bytes);
}

Decode decoder_for(const TableColumn& column) {
  switch (column.family) {
    case Family::integer:
    case Family::year:
    case Family::decimal:
    case Family::double_float: return decode_number;
    case Family::single_float: return decode_float;
    case Family::binary: return decode_as<Kind::binary>;
    case Family::json: return decode_json;
    default: return column.in_utc ? decode_instant : decode_as<Kind::text>;
  }
}

/// The server prints only six digits of a FLOAT, and sends a BIT sometimes as bytes and sometimes as digits.
bool needs_conversion(const TableColumn& column) {
  return column.family == Family::single_float || base_type(column.type) == "bit";
}

std::string select_list(std::span<const TableColumn> columns) {
  std::vector<std::string> items;
  for (const TableColumn& column : columns) {
    const std::string name = sql::quote_name(sql::Dialect::mysql, column.name);
    const std::string_view conversion = column.family == Family::single_float ? " * 1e0" : " | 0";
    items.push_back(needs_conversion(column) ? name + std::string(conversion) : name);
  }
  return join(items);
}

void start_snapshot(sql::Connection& connection) {
  // For the session, so that it outlasts a statement that would end the transaction.
  connection.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  connection.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
}

std::unique_ptr<Source> stream(std::unique_ptr<sql::Connection> connection, const std::string& statement,
                               std::span<const TableColumn> columns, std::string subject) {
  std::vector<SourceColumn> decoded;
  for (const TableColumn& column : columns) decoded.push_back({mysql_source_column(column), decoder_for(column)});
  auto rows = connection->query(statement);
  if (rows->columns().size() != columns.size()) fail("the columns of {} changed as it was opened", subject);
  return stream_source(std::move(connection), std::move(rows), std::move(decoded), std::move(subject));
}

std::string as_table(std::string_view query) { return fmt::format("({}\n) AS extracted", query); }

/// Only a SELECT can stand in FROM, and not one with INTO OUTFILE, so this also refuses whatever could write.
std::vector<TableColumn> columns_of_query(sql::Connection& connection, std::string_view query) {
  std::vector<TableColumn> columns;
  for (sql::ResultColumn& column : connection.query("SELECT * FROM " + as_table(query) + " LIMIT 0")->columns()) {
    columns.push_back(mysql_column(std::move(column.name), std::move(column.type), ""));
  }
  return columns;
}

/// MariaDB drops the ORDER BY of a query in FROM unless it has a LIMIT. Only one that has its own refuses another.
std::string keeping_order(sql::Connection& connection, std::string_view query) {
  std::string limited = fmt::format("{}\n/*M! LIMIT 18446744073709551615 */", query);
  try {
    columns_of_query(connection, limited);
    return limited;
  } catch (const sql::SqlError&) {
    return std::string(query);
  }
}

}  // namespace

std::unique_ptr<Source> open_mysql_source(std::unique_ptr<sql::Connection> connection, const MysqlName& name,
                                          std::string subject) {
  start_snapshot(*connection);
  std::vector<TableColumn> columns = mysql_columns(*connection, name);
  std::erase_if(columns, [](const TableColumn& column) { return column.invisible; });
  const std::string statement = fmt::format("SELECT {} FROM {}", select_list(columns), name.quoted());
  return stream(std::move(connection), statement, columns, std::move(subject));
}

std::unique_ptr<Source> open_mysql_query(std::unique_ptr<sql::Connection> connection, std::string_view query,
                                         std::string subject) {
  // A query means what it does in the user's own client, except that no text is padded or cut.
  connection->execute(
      "SET SESSION sql_mode = REPLACE(@@GLOBAL.sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', ''), "
      "group_concat_max_len = 1073741824");
  start_snapshot(*connection);
  query = query.substr(0, query.find_last_not_of("; \t\r\n") + 1);
  std::vector<TableColumn> columns;
  try {
    columns = columns_of_query(*connection, query);
  } catch (const sql::SqlError& error) {
    if (error.cause() != sql::SqlError::Cause::other) throw;
    fail("`query` must be one valid SELECT, with a name of its own for each column. {}", error.what());
  }
  std::string statement(query);
  if (std::ranges::any_of(columns, needs_conversion)) {
    statement = fmt::format("SELECT {} FROM {}", select_list(columns), as_table(keeping_order(*connection, query)));
  }
  return stream(std::move(connection), statement, columns, std::move(subject));
}

}  // namespace sluice::connectors::tables
