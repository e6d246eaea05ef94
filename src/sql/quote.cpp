#include "sql/quote.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "base/ascii.h"
#include "base/text.h"
#include "sql/scan.h"

namespace sluice::sql {
namespace {

// A quote is doubled and never follows a backslash of ours, so no `sql_mode` lets a value end its literal.
void append_string(std::string& statement, std::string_view text) {
  statement += '\'';
  size_t done = 0;
  size_t quote = text.find('\'');
  size_t backslash = text.find('\\');
  for (size_t at = std::min(quote, backslash); at != std::string_view::npos; at = std::min(quote, backslash)) {
    statement.append(text.substr(done, at + 1 - done));
    done = at;
    (at == quote ? quote : backslash) = text.find(text[at], at + 1);
  }
  statement.append(text.substr(done));
  statement += '\'';
}

void check_decimal(std::string_view digits) {
  if (digits.find_first_not_of("-.0123456789") != std::string_view::npos) fail("a decimal holds other text");
}

}  // namespace

std::string quote_name(Dialect dialect, std::string_view name) {
  if (name.find('\0') != std::string_view::npos) fail("the name {} holds a NUL character", quoted_value(name));
  constexpr size_t most_postgres_bytes = 63;
  if (dialect == Dialect::postgres && name.size() > most_postgres_bytes) {
    fail("the name {} is longer than the {} bytes that PostgreSQL keeps", quoted_value(name), most_postgres_bytes);
  }
  const std::string quote = dialect == Dialect::mysql ? "`" : "\"";
  std::string escaped(name);
  replace_all(escaped, quote, quote + quote);
  return quote + escaped + quote;
}

void append_mysql_literal(std::string& statement, const Param& value) {
  switch (value.kind) {
    case Param::Kind::null: statement += "NULL"; break;
    case Param::Kind::integer: statement += fmt::format_int(value.integer).c_str(); break;
    case Param::Kind::real: fmt::format_to(std::back_inserter(statement), "{:.16e}", value.real); break;
    case Param::Kind::decimal:
      check_decimal(value.bytes);
      statement += value.bytes;
      break;
    case Param::Kind::blob: statement += "_binary"; [[fallthrough]];
    case Param::Kind::text: append_string(statement, value.bytes); break;
  }
}

void append_postgres_literal(std::string& statement, const Param& value) {
  using enum Param::Kind;
  if (value.kind == null) {
    statement += "NULL";
    return;
  }
  if (value.kind == decimal) check_decimal(value.bytes);
  std::string scratch;
  const std::string_view spelt = postgres_text(value, scratch);
  if (value.kind != text && value.kind != blob && std::isfinite(value.real)) {
    // After a minus, another would start a comment.
    statement += spelt.starts_with('-') ? fmt::format("({})", spelt) : fmt::format(" {} ", spelt);
    return;
  }
  if (spelt.find('\0') != std::string_view::npos) {
    throw SqlError(SqlError::Cause::bad_data, "a value holds a NUL character, which PostgreSQL's text cannot");
  }
  statement += " E";
  append_string(statement, spelt);
  if (value.kind != text) statement += value.kind == blob ? "::bytea " : "::float8 ";
}

std::string_view postgres_text(const Param& value, std::string& scratch) {
  switch (value.kind) {
    case Param::Kind::integer: return scratch = fmt::format_int(value.integer).c_str();
    case Param::Kind::real: return scratch = fmt::to_string(value.real);
    case Param::Kind::blob:
      scratch = "\\x";
      for (const unsigned char byte : value.bytes) {
        constexpr std::string_view digits = "0123456789abcdef";
        scratch.append({digits[byte / 16], digits[byte % 16]});
      }
      return scratch;
    default: return value.bytes;
  }
}

std::string with_literals(Dialect dialect, std::string_view statement, Params params) {
  if (params.empty() && statement.find('?') == std::string_view::npos) return std::string(statement);
  const bool is_postgres = dialect == Dialect::postgres;
  std::string filled;
  size_t used = 0;
  while (!statement.empty()) {
    if (is_postgres && take(statement, "??")) {
      filled += '?';
    } else if (!take(statement, "?")) {
      filled += take_token(dialect, statement).text;
    } else if (used < params.size()) {
      (is_postgres ? append_postgres_literal : append_mysql_literal)(filled, params[used++]);
    } else {
      fail("a statement has more placeholders than its {} values", params.size());
    }
  }
  if (used < params.size()) fail("a statement has fewer placeholders than its {} values", params.size());
  return filled;
}

}  // namespace sluice::sql
