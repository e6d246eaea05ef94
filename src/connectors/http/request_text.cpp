#include "connectors/http/request_text.h"

#include "base/text.h"

namespace sluice::connectors::http {
namespace {

using expr::Escape;

/// Follows the template's own text, to tell what its end lies within.
struct Spot {
  void read_on(std::string_view text) {
    for (; read < text.size(); ++read) {
      const char byte = text[read];
      if (byte == '\\') ++read;
      if (byte == '"' && !in_apostrophes) in_quotes = !in_quotes;
      if (byte == '\'' && !in_quotes) in_apostrophes = !in_apostrophes;
      if (byte == '?') in_query = true;
    }
  }

  size_t read = 0;
  bool in_quotes = false;
  bool in_apostrophes = false;
  bool in_query = false;
};

/// Quotes in a URL mark a string of a query language: SCIM's are those of JSON, and OData's those of SQL.
std::string as_literal(std::string_view value, const Spot& position) {
  std::string literal;
  append_escaped(literal, value, position.in_quotes ? Escape::json : Escape::none);
  if (position.in_apostrophes) replace_all(literal, "'", "''");
  return literal;
}

/// Encodes what a config may hold and a URL may not.
std::string as_url(std::string_view text) {
  constexpr std::string_view delimiters = "%/?&=:@!$'()*+,;[]";
  std::string url;
  for (const char& byte : text)
    append_escaped(url, {&byte, 1}, delimiters.find(byte) == std::string_view::npos ? Escape::url : Escape::none);
  return url;
}

}  // namespace

std::string render_target(const RecordTemplate& pattern, const Batch& records, size_t row) {
  std::string text;
  Spot position;
  pattern.append_to(text, records, row, [&](const std::string& name, Value value) {
    position.read_on(text);
    if (value.size == 0 && !position.in_query) fail("{{{{{}}}}} is empty, and the request's path needs it", name);
    append_escaped(text, as_literal(value.view(), position), Escape::url);
    position.read = text.size();
  });
  // Encoding the dots would not help, since servers decode them.
  for (const std::string& segment : split(std::string_view(text).substr(0, text.find('?')), '/')) {
    if (segment == "." || segment == "..") fail("a part of the request's path is only dots");
  }
  return as_url(text);
}

std::string render_json(const RecordTemplate& pattern, const Batch& records, size_t row) {
  std::string text;
  Spot position;
  pattern.append_to(text, records, row, [&](const std::string& /*name*/, Value value) {
    position.read_on(text);
    if (position.in_quotes) {
      append_escaped(text, value.view(), Escape::json);
    } else if (value.kind == Kind::text) {
      text += '"';
      append_escaped(text, value.view(), Escape::json);
      text += '"';
    } else {
      text += value.is_null() ? "null" : value.view();
    }
    position.read = text.size();
  });
  return text;
}

}  // namespace sluice::connectors::http
