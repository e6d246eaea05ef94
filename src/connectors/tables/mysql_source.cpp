#include "connectors/tables/mysql_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "connectors/tables/bound_query.h"
#include "connectors/tables/mysql_types.h"
#include "connectors/tables/narrowing.h"
#include "connectors/tables/row_source.h"
#include "sql/quote.h"
#include "store/database.h"

namespace sluice::connectors::tables {
namespace {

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
  return stream_source(std::move(connection), std::move(rows), std::move(decoded), std::move(subject));
}

std::vector<TableColumn> columns_of_query(sql::Connection& connection, std::string_view query) {
  std::vector<TableColumn> columns;
  for (sql::ResultColumn& column : result_columns(connection, query)) {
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

Instant start_reading(sql::Connection& connection, const Slice& slice) {
  const Instant clock = slice.column.empty() ? Instant() : store::read_clock(connection);
  start_snapshot(connection);
  return clock;
}

}  // namespace

Extracted open_mysql_source(std::unique_ptr<sql::Connection> connection, const MysqlName& name, const Slice& slice,
                            std::string subject) {
  Extracted extracted{.clock = start_reading(*connection, slice)};
  TableShape shape{.columns = mysql_columns(*connection, name)};
  std::erase_if(shape.columns, [](const TableColumn& column) { return column.invisible; });
  if (!slice.column.empty()) shape.unique_indexes = mysql_unique_indexes(*connection, name, shape.columns);
  for (const TableColumn& column : shape.row_key()) extracted.key.push_back(column.name);
  const std::string statement = fmt::format("SELECT {} FROM {}{}", select_list(shape.columns), name.quoted(),
                                            narrowing(sql::Dialect::mysql, shape, slice));
  extracted.source = stream(std::move(connection), statement, shape.columns, std::move(subject));
  return extracted;
}

Extracted open_mysql_query(std::unique_ptr<sql::Connection> connection, const ExtractSettings& extract,
                           Arguments arguments, const Slice& slice) {
  // A query means what it does in the user's own client, except that no text is padded or cut.
  connection->execute(
      "SET SESSION sql_mode = REPLACE(@@GLOBAL.sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', ''), "
      "group_concat_max_len = 1073741824");
  const Instant clock = start_reading(*connection, slice);
  const auto bind = [&] {
    return bind_arguments(sql::Dialect::mysql, without_terminator(extract.query), arguments).text;
  };
  if (slice.is_placed) arguments[cursor_parameter] = trial_bound();
  TableShape shape;
  check_query([&] { shape.columns = columns_of_query(*connection, bind()); });
  if (slice.is_placed) arguments[cursor_parameter] = cursor_bound(shape, slice);
  const std::string clause = slice.is_placed ? "" : narrowing(sql::Dialect::mysql, shape, slice);
  std::string statement = bind();
  if (!clause.empty() || std::ranges::any_of(shape.columns, needs_conversion)) {
    const std::string table = as_table(clause.empty() ? keeping_order(*connection, statement) : statement);
    statement = fmt::format("SELECT {} FROM {}{}", select_list(shape.columns), table, clause);
  }
  return {stream(std::move(connection), statement, shape.columns, extract.subject()), clock};
}

}  // namespace sluice::connectors::tables
