#include "connectors/tables/postgres_source.h"

#include <algorithm>
#include <charconv>

#include "base/ascii.h"
#include "base/text.h"
#include "connectors/tables/bound_query.h"
#include "connectors/tables/narrowing.h"
#include "connectors/tables/postgres_schema.h"
#include "connectors/tables/postgres_types.h"
#include "connectors/tables/row_source.h"
#include "store/database.h"

namespace sluice::connectors::tables {
namespace {

// NaN and the infinities are no numbers to JSON, so they stay words.
Value decode_numeric(const sql::Param& sent, std::string& /*scratch*/) {
  return Value::of(is_digit(sent.bytes.back()) ? Kind::number : Kind::text, sent.bytes);
}

Value decode_money(const sql::Param& sent, std::string& scratch) {
  scratch = sent.bytes;
  std::erase_if(scratch, [](char byte) { return byte == '$' || byte == ','; });
  return Value::of(Kind::number, scratch);
}

Value decode_truth(const sql::Param& sent, std::string& /*scratch*/) { return Value::boolean(sent.bytes == "t"); }

Value decode_bytea(const sql::Param& sent, std::string& scratch) {
  if (!sent.bytes.starts_with("\\x")) fail("was not sent in hexadecimal");
  scratch.resize(sent.bytes.size() / 2 - 1);
  for (size_t at = 0; at < scratch.size(); ++at) {
    const char* digits = &sent.bytes[2 * at + 2];
    unsigned char byte = 0;
    std::from_chars(digits, digits + 2, byte, 16);
    scratch[at] = static_cast<char>(byte);
  }
  return Value::of(Kind::binary, scratch);
}

Value decode_utc(const sql::Param& sent, std::string& scratch) {
  constexpr std::string_view offset = "+00";
  if (!sent.bytes.ends_with(offset)) return Value::of(Kind::text, sent.bytes);
  return Value::of(Kind::text, scratch.assign(sent.bytes, 0, sent.bytes.size() - offset.size()).append("Z"));
}

Value decode_padded(const sql::Param& sent, std::string& /*scratch*/) {
  return Value::of(Kind::text, sent.bytes.substr(0, sent.bytes.find_last_not_of(' ') + 1));
}

Decode postgres_decoder(const TableColumn& column) {
  switch (column.family) {
    case Family::integer:
    case Family::decimal:
    case Family::single_float:
    case Family::double_float: return column.type == "money" ? decode_money : decode_numeric;
    case Family::boolean: return decode_truth;
    case Family::binary: return decode_bytea;
    case Family::json: return decode_json;
    default:
      if (column.in_utc) return decode_utc;
      if (column.padded) return decode_padded;
      return decode_as<Kind::text>;
  }
}

SourceColumn postgres_source_column(const TableColumn& column) {
  return {{.name = column.name,
           .type = type_of(column.family),
           .native_type = column.built_in ? std::string(postgres_prefix) + column.type : ""},
          postgres_decoder(column)};
}

TableShape shape_of_result(sql::Connection& connection, std::string_view query) {
  PostgresTypes types(connection);
  TableShape shape;
  for (sql::ResultColumn& result : result_columns(connection, query)) {
    const std::vector<std::string> numbers = split(result.type, ' ');
    shape.columns.push_back(types.column(std::stoll(numbers.at(0)), std::stoll(numbers.at(1))));
    shape.columns.back().name = std::move(result.name);
  }
  return shape;
}

}  // namespace

Extracted open_postgres_source(std::unique_ptr<sql::Connection> connection, const ExtractSettings& extract,
                               Arguments arguments, const Slice& slice) {
  // The one statement that reads has one snapshot, taken once its tables are locked. To an earlier snapshot, as in
  // REPEATABLE READ, a table that has just been truncated and filled again would look empty.
  connection->execute("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY");
  Extracted extracted;
  if (!slice.column.empty()) {
    extracted.clock =
        Instant(Milliseconds(store::scalar(*connection, "SELECT floor(extract(epoch FROM now()) * 1000)")));
  }
  const PostgresName name = extract.table.empty() ? PostgresName{} : PostgresName::resolve(*connection, extract.table);
  const std::string query =
      extract.table.empty() ? std::string(without_terminator(extract.query)) : "SELECT * FROM " + name.quoted();
  const auto bind = [&] { return bind_arguments(sql::Dialect::postgres, query, arguments).text; };

  TableShape shape;
  const auto describe = [&] { shape = shape_of_result(*connection, bind()); };
  if (slice.is_placed) arguments[cursor_parameter] = trial_bound();
  extract.table.empty() ? check_query(describe) : describe();
  if (!extract.table.empty() && !slice.column.empty()) {
    for (const TableColumn& column : postgres_shape(*connection, name).row_key()) extracted.key.push_back(column.name);
  }

  if (slice.is_placed) arguments[cursor_parameter] = cursor_bound(shape, slice);
  const std::string clause = slice.is_placed ? "" : narrowing(sql::Dialect::postgres, shape, slice);
  auto rows = connection->query(clause.empty() ? bind() : "SELECT * FROM " + as_table(bind()) + clause);
  std::vector<SourceColumn> columns(shape.columns.size());
  std::ranges::transform(shape.columns, columns.begin(), postgres_source_column);
  extracted.source = stream_source(std::move(connection), std::move(rows), std::move(columns), extract.subject());
  return extracted;
}

}  // namespace sluice::connectors::tables
