#pragma once

#include <string>
#include <string_view>

#include "sql/connection.h"

/// Reading the text of a statement, as far as is needed to find its values.
namespace sluice::sql {

struct Token {
  enum class Kind {
    string,
    quoted_name,
    comment,
    /// In any base, with its fraction and exponent.
    number,
    word,
    /// Any other single byte.
    mark,
  };

  Kind kind = Kind::mark;
  std::string_view text;

  /// White space or a comment.
  [[nodiscard]] bool is_blank() const;
};

/// Whether it may be part of a name that has no quotes.
bool is_word_byte(char byte);

/// Removes the first token from `statement`, which is not empty. One that is left open takes all the rest.
Token take_token(Dialect dialect, std::string_view& statement);

/// `statement` as one short line, with a `?` for each literal and without its comments.
std::string without_values(Dialect dialect, std::string_view statement);

/// Precedes an error in a user's own words, which may quote a record in any way. Notifications leave out what follows.
constexpr std::string_view raised_opening = "a trigger or procedure answered: ";

/// A server quotes the statement, values and all, when it cannot parse it.
SqlError without_statement(const SqlError& error);

}  // namespace sluice::sql
