#pragma once

#include <memory>
#include <string>

#include "sql/connection.h"
#include "support/server/daemon.h"

namespace sluice::test {

/// A PostgreSQL of the test's own. Its superuser `sluice` has a password, and the database `sluice`. It offers TLS as
/// "localhost", signed by `tls_file("ca.pem")`, and has a socket in `folder()`. Its defaults for times and numbers are
/// as unhelpful as they can be.
class PostgresServer {
 public:
  PostgresServer();

  [[nodiscard]] int port() const { return daemon_.port(); }
  [[nodiscard]] const std::string& folder() const { return daemon_.folder().path(); }
  [[nodiscard]] static std::string password() { return "pg-s3cret-word"; }

  /// It has no options, so "?tls=…" can be appended.
  [[nodiscard]] std::string url(const std::string& host = "127.0.0.1") const { return url_at(host, port()); }
  [[nodiscard]] static std::string agent_keys(int port);

  [[nodiscard]] std::unique_ptr<sql::Connection> connect() const;

  /// Ends every other session, and leaves only an empty schema `public`.
  [[nodiscard]] std::unique_ptr<sql::Connection> start_afresh() const;

 private:
  static std::string url_at(const std::string& host, int port);

  Daemon daemon_;
};

}  // namespace sluice::test
