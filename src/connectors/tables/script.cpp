#include "connectors/tables/script.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/ascii.h"
#include "base/text.h"
#include "connectors/tables/bound_query.h"
#include "sql/scan.h"

namespace sluice::connectors::tables {
namespace {

using TokenKind = sql::Token::Kind;
using Words = std::span<const std::string>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_dml(std::string_view word) {
  return is_among(word, {"select", "insert", "update", "delete", "replace", "merge"});
}

/// Whether a statement that starts with these words has semicolons of its own.
bool has_body(sql::Dialect dialect, Words words) {
  // Any other body is a string there.
  if (dialect == sql::Dialect::postgres) return !std::ranges::search(words, std::array{"begin", "atomic"}).empty();
  if (words.size() > 1 && words[0] == "begin") return words[1] == "not";
  const auto kind = std::ranges::find_if(words, [](const std::string& word) {
    return is_among(word, {"trigger", "procedure", "function", "event", "table", "view", "index", "user", "database"});
  });
  return kind != words.end() && words[0] == "create" && is_among(*kind, {"trigger", "procedure", "function", "event"});
}

/// Whether PostgreSQL refuses, in a transaction, a statement whose verb it takes there otherwise.
bool stands_alone(Words words) {
  return words.size() > 1 && (is_among(words[1], {"database", "tablespace", "system", "subscription"}) ||
                              std::ranges::find(words, "concurrently") != words.end());
}

std::string verb_of(sql::Dialect dialect, Words words) {
  if (words.empty()) return {};
  if (dialect == sql::Dialect::postgres && is_among(words[0], {"create", "drop", "alter"}) && stands_alone(words)) {
    return words[0] + " " + words[1];
  }
  // Unlike any other SET, these commit.
  if (words[0] == "set" && words.size() > 1 && is_among(words[1], {"password", "default", "autocommit", "statement"})) {
    return "set " + words[1];
  }
  const auto main = words[0] == "with" ? std::ranges::find_if(words, is_dml) : words.begin();
  return main == words.end() ? words[0] : *main;
}

/// An array such as '{{1,2},{3,4}}' has none.
bool has_tag(std::string_view text) {
  const size_t end = text.find('}', text.find("{{"));
  return end != std::string_view::npos && text.substr(end).starts_with("}}");
}

/// `text` starts with "{{".
std::string take_tag(std::string_view& text) {
  const size_t end = text.find("}}");
  const std::string_view tag = trim(text.substr(2, end - 2));
  if (end == std::string_view::npos || tag.empty() || std::string_view("{#^/!&>=").find(tag[0]) != std::string::npos) {
    fail("{} is no name. Write one as {{{{name}}}}", quoted_value(text.substr(0, end)));
  }
  text.remove_prefix(end + 2);
  return std::string(tag);
}

/// Takes the letters, digits and tags with which `text` starts.
NamePattern take_bare_name(std::string_view& text) {
  NamePattern name{.texts = {""}};
  for (;;) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, sql::is_word_byte));
    name.texts.back() = word;
    text.remove_prefix(word.size());
    if (!text.starts_with("{{")) return name;
    name.tags.push_back(take_tag(text));
    name.texts.emplace_back();
  }
}

NamePattern read_quoted_name(std::string_view text) {
  const std::string quote(text.substr(0, 1));
  text = text.substr(1, text.size() - 2);
  NamePattern name;
  for (;;) {
    const std::string_view plain = text.substr(0, text.find("{{"));
    replace_all(name.texts.emplace_back(plain), quote + quote, quote);
    text.remove_prefix(plain.size());
    if (text.empty()) return name;
    name.tags.push_back(take_tag(text));
  }
}

class StatementReader {
 public:
  StatementReader(sql::Dialect dialect, std::string_view& text) : dialect_(dialect), rest_(text) {}

  /// It has no texts if there is only white space and comments.
  Statement take() {
    while (!rest_.empty() && (rest_[0] != ';' || has_body(dialect_, words_) || is_in_rule())) take_part();
    sluice::take(rest_, ";");
    if (is_blank_) return {};
    statement_.verb = verb_of(dialect_, words_);
    if (is_among(statement_.verb, {"begin", "start", "commit", "end", "rollback", "abort"}) &&
        !has_body(dialect_, words_)) {
      fail("Sluice begins and ends the transaction itself. Remove the {} statement", quoted_value(statement_.verb));
    }
    for (std::string& text : statement_.texts) {
      text = replace_parameters(dialect_, text, [&](const std::string& name) {
        statement_.values.push_back(name);
        return "?";
      });
    }
    return std::move(statement_);
  }

 private:
  /// A rule lists its statements in brackets.
  [[nodiscard]] bool is_in_rule() const { return depth_ > 0 && std::ranges::find(words_, "rule") != words_.end(); }

  void take_part() {
    std::string_view after = rest_;
    if (NamePattern name = take_bare_name(after); !name.tags.empty()) {
      rest_ = after;
      return add(std::move(name));
    }
    // To the scanner, the dot of "db.2027_{{n}}" starts a number.
    const sql::Token token =
        sluice::take(rest_, ".") ? sql::Token{TokenKind::mark, "."} : sql::take_token(dialect_, rest_);
    if (has_tag(token.text)) {
      if (token.kind == TokenKind::quoted_name) return add(read_quoted_name(token.text));
      fail("{} has a template inside a {}. Write a value as :name and a name as {{{{name}}}}, both without quotes",
           quoted_value(trim(token.text)), token.kind == TokenKind::string ? "string" : "comment");
    }
    statement_.texts.back() += token.text;
    is_blank_ = is_blank_ && token.is_blank();
    depth_ += static_cast<int>(token.text == "(") - static_cast<int>(token.text == ")");
    if (token.kind == TokenKind::word && depth_ == 0) words_.push_back(ascii_lower(token.text));
  }

  void add(NamePattern name) {
    statement_.names.push_back(std::move(name));
    statement_.texts.emplace_back();
    is_blank_ = false;
  }

  sql::Dialect dialect_;
  std::string_view& rest_;
  Statement statement_{.texts = {""}};
  /// Those outside brackets, in lower case.
  std::vector<std::string> words_;
  int depth_ = 0;
  bool is_blank_ = true;
};

}  // namespace

bool Statement::can_be_undone(sql::Dialect dialect) const {
  if (is_dml(verb)) return true;
  if (dialect == sql::Dialect::mysql) return is_among(verb, {"set", "do"});
  if (dialect == sql::Dialect::postgres) {
    return is_among(verb, {"set", "do", "create", "drop", "alter", "analyze", "truncate", "lock", "refresh", "comment",
                           "grant", "revoke"});
  }
  return is_among(verb, {"create", "drop", "alter", "analyze", "reindex"});
}

std::vector<Statement> read_script(sql::Dialect dialect, std::string_view text) {
  std::vector<Statement> statements;
  while (!text.empty()) {
    Statement statement = StatementReader(dialect, text).take();
    if (!statement.texts.empty()) statements.push_back(std::move(statement));
  }
  if (statements.empty()) fail("expected a statement");
  return statements;
}

}  // namespace sluice::connectors::tables
