#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/descriptor.h"
#include "sql/libpq.h"
#include "sql/postgres.h"

namespace sluice::sql {

/// A connection as libpq makes it, with a limit on every wait and failures turned into SqlError. Private to src/sql.
class PostgresLink {
 public:
  PostgresLink(const PostgresUrl& url, const ServerOptions& options, const std::stop_token& stop);

  /// Starts one statement, whose rows will come one at a time.
  void send(const std::string& statement);
  /// Answers a result that asks for the rows of a COPY.
  void send_rows(std::string_view rows);

  /// The statement's next result. Any but a row or a request for rows is its last. Throws if it is an error.
  PostgresResult receive();

  /// Passes over the rest of a result, or gives up the connection if that is long.
  void discard() noexcept;

  /// Makes each read and write fail, even one in progress. Thread-safe.
  void cut() const noexcept;

  [[noreturn]] void raise(SqlError::Cause cause, std::string_view message);

 private:
  void connect(Milliseconds patience, const std::stop_token& stop);
  [[nodiscard]] bool is_ready(short events, Milliseconds patience) const;
  void exchange(short events);
  void flush();
  PostgresResult next_result();
  [[nodiscard]] std::string client_error() const;

  const Libpq& pq_ = libpq();
  std::string place_;
  Milliseconds reply_wait_;
  std::unique_ptr<PGconn, FreeInLibpq> connection_;
  /// A copy, since libpq closes its own after an error, and the number may then be another file's.
  std::optional<Descriptor> socket_;
  bool lost_ = false;
};

}  // namespace sluice::sql
