#pragma once

#include <map>
#include <string>
#include <vector>

#include "sql/connect.h"

namespace sluice::sql {

/// What differs between the URLs of two kinds of server. Private to src/sql.
struct UrlGrammar {
  std::string product;
  std::vector<std::string> schemes;
  int port = 0;
  /// Besides `tls`, `ca` and `socket`.
  std::vector<std::string> options;
  /// Other names of options.
  std::map<std::string, std::string> aliases;
};

/// Fills in `parsed`, and returns the options by name. Throws a UsageError that does not quote the URL.
std::map<std::string, std::string> read_url(const Secret& url, const UrlGrammar& grammar, DatabaseUrl& parsed);

}  // namespace sluice::sql
