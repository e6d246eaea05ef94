#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "sql/connect.h"
#include "sql/mysql_socket.h"

namespace sql {
class Connection;
class SQLException;
}  // namespace sql

namespace sluice::sql {

/// A connection as the connector makes it, with TLS enforced and failures turned into SqlError. Private to src/sql.
class MysqlLink {
 public:
  MysqlLink(const MysqlUrl& url, const ServerOptions& options);
  ~MysqlLink();

  /// Throws once the link is lost, so that no later statement can seem to continue its transaction.
  ::sql::Connection& connector();

  /// Returns the count of rows matched.
  uint64_t execute(std::string_view statement);

  /// The first row of a short result, or nothing if it has none.
  std::vector<std::string> first_row(std::string_view statement);

  [[noreturn]] void raise(const ::sql::SQLException& error);
  [[noreturn]] void raise(SqlError::Cause cause, std::string_view message);

  /// Throws if the stream that has just ended was broken.
  void prove_stream_whole();

  /// Must precede a stream, so that an earlier error is not taken for its own.
  void forget_errors();

  /// Stops the running statement from a second connection, if it can.
  void interrupt() noexcept;

  /// As `Connection::interrupt`.
  void abandon() noexcept;

  [[nodiscard]] size_t packet_limit() const { return packet_limit_; }
  [[nodiscard]] const std::string& version() const { return version_; }

 private:
  std::vector<std::vector<std::string>> all_rows(std::string_view statement);
  void kill_statement(std::chrono::seconds patience) const noexcept;

  MysqlUrl url_;
  MysqlSocket socket_;
  std::unique_ptr<::sql::Connection> connector_;
  std::string session_id_;
  std::string server_name_;
  std::string version_;
  size_t packet_limit_ = 0;
  bool lost_ = false;
  bool had_error_ = false;
  std::atomic_flag abandoned_;
  std::jthread killer_;
};

/// Starts `statement` and streams its result.
std::unique_ptr<Rows> stream_rows(MysqlLink& link, std::string_view statement);

}  // namespace sluice::sql
