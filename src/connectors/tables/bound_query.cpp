#include "connectors/tables/bound_query.h"

#include <fmt/format.h>

#include <charconv>

#include "base/ascii.h"
#include "base/text.h"
#include "sql/quote.h"
#include "sql/scan.h"

namespace sluice::connectors::tables {
namespace {

const Argument& argument_named(const std::string& name, const Arguments& arguments) {
  if (const auto found = arguments.find(name); found != arguments.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& entry : arguments) known.push_back(entry.first);
  fail("the query uses the unknown parameter {}.{}", quoted_value(name), suggest(name, known));
}

/// A query runs under the server's own `sql_mode`, in which quotes and backslashes may mean anything, so text goes
/// without them.
std::string mysql_literal(const Argument& argument) {
  const sql::Param param = param_of(argument);
  if (argument.type == Argument::Type::number) return argument.text;
  if (argument.type == Argument::Type::boolean) return std::to_string(param.integer);
  if (argument.text.empty()) return "''";
  std::string literal = "_utf8mb4 0x";
  for (const unsigned char byte : argument.text) literal += fmt::format("{:02X}", byte);
  return literal;
}

std::string postgres_literal(const Argument& argument) {
  const sql::Param param = param_of(argument);
  if (argument.type == Argument::Type::boolean) return argument.text;
  if (argument.type == Argument::Type::number) return "(" + argument.text + ")";
  std::string literal;
  sql::append_postgres_literal(literal, param);
  return literal;
}

/// Whether `token` is a place for a value that has no name. To PostgreSQL, a `?` after an operand is an operator.
bool is_placeholder(sql::Dialect dialect, const sql::Token& token, std::string_view previous, std::string_view rest) {
  if (dialect != sql::Dialect::postgres) return token.text == "?";
  if (token.kind == sql::Token::Kind::word) return token.text.starts_with('$');
  const auto is_mark = [](std::string_view text, std::string_view marks) {
    return text.size() == 1 && marks.find(text) != std::string_view::npos;
  };
  return token.text == "?" && is_mark(previous, "=(,<>") && !is_mark(rest.substr(0, 1), "|-");
}

/// Takes the name that follows a colon from `rest`, if there is one.
std::string take_name(sql::Dialect dialect, std::string_view& rest) {
  if (rest.empty()) return {};
  std::string_view after = rest;
  const sql::Token token = sql::take_token(dialect, after);
  if (token.kind != sql::Token::Kind::word) return {};
  rest = after;
  return std::string(token.text);
}

}  // namespace

sql::Param param_of(const Argument& argument) {
  const std::string& text = argument.text;
  if (argument.type == Argument::Type::text) return text;
  if (argument.type == Argument::Type::boolean) return text == "true";
  if (const auto integer = parse_integer(text)) return *integer;
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail("{} is not a number that a query can take", quoted_value(text));
  }
  return sql::Param::floating(real);
}

std::string replace_parameters(sql::Dialect dialect, std::string_view text,
                               const std::function<std::string(const std::string& name)>& replace) {
  const bool is_postgres = dialect == sql::Dialect::postgres;
  std::string replaced;
  sql::Token last;
  std::string_view last_visible;
  int brackets = 0;
  while (!text.empty()) {
    if (take(text, "::")) {
      replaced += "::";
      continue;
    }
    const sql::Token token = sql::take_token(dialect, text);
    if (is_placeholder(dialect, token, last_visible, text)) {
      fail("the SQL has a {} that stands for no value. Write a parameter as :name", token.text);
    }
    const bool follows_word = last.kind == sql::Token::Kind::word;
    // As in marks[1:n].
    const bool is_slice = is_postgres && brackets > 0 && (follows_word || last.kind == sql::Token::Kind::number);
    if (const std::string name = token.text == ":" && !is_slice ? take_name(dialect, text) : ""; !name.empty()) {
      replaced += (follows_word ? " " : "") + replace(name) + (text.starts_with('?') ? " " : "");
    } else {
      replaced += token.text == "?" ? "??" : token.text;
    }
    brackets += static_cast<int>(token.text == "[") - static_cast<int>(token.text == "]");
    last = token;
    if (!token.is_blank()) last_visible = token.text;
  }
  return replaced;
}

BoundQuery bind_arguments(sql::Dialect dialect, std::string_view query, const Arguments& arguments) {
  BoundQuery bound;
  bound.text = replace_parameters(dialect, query, [&](const std::string& name) -> std::string {
    const Argument& argument = argument_named(name, arguments);
    if (dialect == sql::Dialect::mysql) return mysql_literal(argument) + " ";
    if (dialect == sql::Dialect::postgres) return postgres_literal(argument) + " ";
    bound.params.push_back(param_of(argument));
    return "?";
  });
  return bound;
}

std::string unresolved(const config::Text& text) {
  std::string written = text.written();
  replace_all(written, "${file:", "${");
  return written;
}

}  // namespace sluice::connectors::tables
