#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/parameters.h"
#include "config/reference.h"
#include "sql/connection.h"

namespace sluice::connectors::tables {

/// A user's query in which each `:name` has become a value.
struct BoundQuery {
  std::string text;
  /// They view the arguments. Only SQLite has any; for a server, the values are in the text.
  std::vector<sql::Param> params;
};

/// Throws, with a suggestion, if a name is unknown.
BoundQuery bind_arguments(sql::Dialect dialect, std::string_view query, const Arguments& arguments);

/// `text` with what `replace` gives in place of each `:name`. Throws if it has a place for a value without a name.
std::string replace_parameters(sql::Dialect dialect, std::string_view text,
                               const std::function<std::string(const std::string& name)>& replace);

/// A query that can stand in brackets.
inline std::string_view without_terminator(std::string_view query) {
  return query.substr(0, query.find_last_not_of("; \t\r\n") + 1);
}

/// It views the argument.
sql::Param param_of(const Argument& argument);

/// SQL as validation sees it: its references are not read, and no colon of theirs starts a parameter.
std::string unresolved(const config::Text& text);

}  // namespace sluice::connectors::tables
