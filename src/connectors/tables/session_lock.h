#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "sql/connection.h"

namespace sluice::connectors::tables {

/// A lock of a server's that one session holds until it ends. Any account may take one.
class SessionLock {
 public:
  /// `subject` leaves out the host, which clients may spell differently.
  SessionLock(sql::Connection& connection, const std::string& subject);

  [[nodiscard]] bool take(std::chrono::seconds patience) const;
  void release() const;

  /// The number of the session that has it, or 0.
  [[nodiscard]] int64_t holder() const;
  [[nodiscard]] std::string statement_to_end(int64_t session) const;

 private:
  sql::Connection& connection_;
  bool is_mysql_;
  /// As the server's functions take it.
  std::string name_;
};

}  // namespace sluice::connectors::tables
