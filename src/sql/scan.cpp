#include "sql/scan.h"

#include <algorithm>
#include <optional>

#include "base/ascii.h"
#include "base/text.h"

namespace sluice::sql {
namespace {

using Kind = Token::Kind;

size_t size_through(std::string_view text, std::string_view end, size_t from) {
  const size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

size_t quoted_size(std::string_view text, bool has_escapes) {
  for (size_t at = 1; at < text.size(); ++at) {
    const bool is_quote = text[at] == text[0];
    if (is_quote && (at + 1 == text.size() || text[at + 1] != text[0])) return at + 1;
    if (is_quote || (has_escapes && text[at] == '\\')) ++at;
  }
  return text.size();
}

size_t number_size(std::string_view text) {
  const auto is_exponent_sign = [&](size_t at) {
    return (text[at] == '+' || text[at] == '-') && (text[at - 1] == 'e' || text[at - 1] == 'E');
  };
  size_t at = 1;
  while (at < text.size() && (is_word_byte(text[at]) || text[at] == '.' || is_exponent_sign(at))) ++at;
  return at;
}

/// To MySQL, "5--1" is a subtraction.
bool starts_line_comment(std::string_view text, bool is_mysql) {
  if (!text.starts_with("--")) return is_mysql && text[0] == '#';
  return !is_mysql || text.size() == 2 || static_cast<unsigned char>(text[2]) <= ' ';
}

/// PostgreSQL's comments nest.
size_t nested_comment_size(std::string_view text) {
  std::string_view rest = text.substr(2);
  for (size_t depth = 1; depth > 0 && !rest.empty();) {
    if (take(rest, "/*")) {
      ++depth;
    } else if (take(rest, "*/")) {
      --depth;
    } else {
      rest.remove_prefix(1);
    }
  }
  return text.size() - rest.size();
}

/// The `$$` or `$tag$` with which `text` starts, or "".
std::string_view dollar_quote(std::string_view text) {
  if (text[0] != '$' || text.size() < 2 || is_digit(text[1])) return {};
  size_t end = 1;
  while (end < text.size() && text[end] != '$' && is_word_byte(text[end])) ++end;
  return end < text.size() && text[end] == '$' ? text.substr(0, end + 1) : "";
}

/// Those that PostgreSQL reads in a way of its own.
std::optional<Token> postgres_token(std::string_view text) {
  const auto token = [&](Kind kind, size_t size) { return Token{kind, text.substr(0, size)}; };
  if (text.starts_with("E'") || text.starts_with("e'"))
    return token(Kind::string, 1 + quoted_size(text.substr(1), true));
  if (const std::string_view quote = dollar_quote(text); !quote.empty()) {
    return token(Kind::string, size_through(text, quote, quote.size()));
  }
  if (text.starts_with("/*")) return token(Kind::comment, nested_comment_size(text));
  if (text.starts_with("--")) return token(Kind::comment, text.find_first_of("\r\n"));
  if (text[0] == '[' || text[0] == '`') return token(Kind::mark, 1);
  return {};
}

Token first_token(std::string_view text, Dialect dialect) {
  if (const auto own = dialect == Dialect::postgres ? postgres_token(text) : std::nullopt) return *own;
  const bool is_mysql = dialect == Dialect::mysql;
  const auto token = [&](Kind kind, size_t size) { return Token{kind, text.substr(0, size)}; };
  const char first = text[0];
  if (is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1]))) {
    return token(Kind::number, number_size(text));
  }
  if (is_word_byte(first)) return {Kind::word, {text.begin(), std::ranges::find_if_not(text, is_word_byte)}};
  if (first == '\'' || (first == '"' && is_mysql)) return token(Kind::string, quoted_size(text, is_mysql));
  if (first == '`' || first == '"') return token(Kind::quoted_name, quoted_size(text, false));
  if (first == '[' && !is_mysql) return token(Kind::quoted_name, size_through(text, "]", 1));
  if (starts_line_comment(text, is_mysql)) return token(Kind::comment, size_through(text, "\n", 1));
  if (text.starts_with("/*")) return token(Kind::comment, size_through(text, "*/", 2));
  return token(Kind::mark, 1);
}

bool is_value(const Token& token) {
  if (token.kind == Kind::string || token.kind == Kind::number || token.text == "?") return true;
  if (token.kind != Kind::word) return false;
  const std::string word = ascii_lower(token.text);
  return word == "null" || word == "true" || word == "false";
}

/// What may stand between the values of a list.
bool is_list_filler(const Token& token) {
  return token.is_blank() || token.text == "," || token.text == "(" || token.text == ")" || token.text == "ROW" ||
         token.text == "_binary";
}

}  // namespace

bool is_word_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || is_digit(byte) || byte == '_' || byte == '$' ||
         static_cast<unsigned char>(byte) >= 0x80;
}

bool Token::is_blank() const { return kind == Kind::comment || trim(text).empty(); }

Token take_token(Dialect dialect, std::string_view& statement) {
  const Token token = first_token(statement, dialect);
  statement.remove_prefix(token.text.size());
  return token;
}

std::string without_values(Dialect dialect, std::string_view statement) {
  constexpr size_t most_bytes = 2000;
  constexpr size_t most_listed = 8;
  std::string shown;
  size_t listed = 0;
  size_t list_end = 0;
  while (!statement.empty() && shown.size() <= most_bytes) {
    const Token token = take_token(dialect, statement);
    if (token.text == "-" && !statement.empty() && is_digit(statement[0])) continue;
    if (is_value(token)) {
      if (++listed > most_listed) shown.resize(list_end);
      // SQLite numbers its placeholders.
      if (token.text == "?") take_digits(statement);
      shown += listed > most_listed ? ", …" : "?";
      if (listed == most_listed) list_end = shown.size();
      // Where such a string ends depends on the session's `sql_mode`, so what follows may be a value too.
      if (dialect == Dialect::mysql && token.text.size() > 2 &&
          token.text.find(std::string{'\\', token.text[0]}) != std::string_view::npos) {
        return printable(shown) + " …";
      }
      continue;
    }
    if (!is_list_filler(token)) listed = 0;
    if (!token.is_blank()) {
      shown += token.text;
    } else if (!shown.ends_with(' ')) {
      shown += ' ';
    }
  }
  return printable(trim(shown), most_bytes);
}

SqlError without_statement(const SqlError& error) {
  const std::string_view message = error.what();
  const size_t quotation = std::min(message.find(" near '"), message.find(" at or near \""));
  const size_t end = error.cause() == SqlError::Cause::other ? quotation : std::string_view::npos;
  return {error.cause(), std::string(message.substr(0, end))};
}

}  // namespace sluice::sql
