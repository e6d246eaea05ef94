#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "base/secret.h"
#include "sql/connection.h"

namespace sluice::sql {

struct SqliteOptions {
  enum class Access { read, write, create };

  Access access = Access::write;
  /// How long to wait for another process's lock before a `conflict`.
  std::chrono::milliseconds lock_wait = std::chrono::seconds(30);
};

std::unique_ptr<Connection> open_sqlite(const std::string& path, const SqliteOptions& options);

/// A parsed `scheme://user:password@host:port/database?tls=…&ca=…&socket=…`.
struct DatabaseUrl {
  enum class Tls { off, required, verify };

  /// "host:port/database", with no credentials, and the same for every spelling of the loopback address.
  [[nodiscard]] std::string place() const;

  std::string user;
  Secret password;
  std::string host;
  int port = 0;
  std::string socket;
  std::string database;
  Tls tls = Tls::verify;
  std::string ca;
};

struct MysqlUrl : DatabaseUrl {
  /// Throws a UsageError that does not quote the URL.
  static MysqlUrl parse(const Secret& url);
};

struct ServerOptions {
  /// The server ends the session after this long without a statement, which frees a frozen client's locks.
  std::chrono::seconds idle_limit = std::chrono::hours(1);
  /// How long to wait for a reply before the connection counts as lost.
  std::chrono::seconds reply_wait = std::chrono::minutes(10);
  std::chrono::seconds connect_wait{10};
};

/// The server has no room for another connection.
struct ServerFull : SqlError {
  explicit ServerFull(const std::string& message) : SqlError(Cause::disconnected, message) {}
};

/// The session speaks utf8mb4, in UTC, and is strict whatever the server's own `sql_mode`.
/// The client library leaves SIGPIPE ignored in this process, so whoever starts a child must reset it there.
std::unique_ptr<Connection> open_mysql(const MysqlUrl& url, const ServerOptions& options);

}  // namespace sluice::sql
