#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "sql/connect.h"

namespace sluice::sql {

struct PostgresUrl : DatabaseUrl {
  /// Throws a UsageError that does not quote the URL.
  static PostgresUrl parse(const Secret& url);

  /// Takes the files that it names to be in `folder`, unless their paths are absolute.
  void anchor(const std::string& folder);

  /// In libpq's own words, always with `sslmode`, which is finer than `tls`.
  std::map<std::string, std::string> options;
};

/// Unsets the variables that libpq heeds whatever it is told. It must be called before any thread starts.
void forget_libpq_variables();

/// The session speaks UTF-8, in UTC, and prints every value in full, whatever the server's own settings. It takes
/// nothing from libpq's environment variables and files. `stop` ends the wait to connect.
///
/// - In a statement, `??` is the operator `?`.
/// - An error spoils the open transaction, up to its latest savepoint.
/// - Values arrive as text. A `ResultColumn::type` is the type's OID and its modifier, with a space between.
/// - A statement that ends in " FROM STDIN" takes its rows as its one value.
std::unique_ptr<Connection> open_postgres(const PostgresUrl& url, const ServerOptions& options,
                                          const std::stop_token& stop = {});

}  // namespace sluice::sql
