#pragma once

#include <memory>
#include <string>

#include "sql/connect.h"

namespace sluice::test {

/// A new database, dropped with this object, on the server that SLUICE_TEST_MYSQL names, such as
/// "mysql://root@127.0.0.1:3306". Throws if that is unset. Suites share the server, so leave its global settings alone.
class MysqlDatabase {
 public:
  MysqlDatabase();
  /// On another server.
  explicit MysqlDatabase(std::string server);
  MysqlDatabase(const MysqlDatabase&) = delete;
  MysqlDatabase& operator=(const MysqlDatabase&) = delete;
  ~MysqlDatabase();

  [[nodiscard]] const std::string& name() const { return name_; }
  /// It has no options, so "?tls=…" can be appended.
  [[nodiscard]] std::string url() const { return server_ + "/" + name_; }
  [[nodiscard]] std::unique_ptr<sql::Connection> connect(const sql::ServerOptions& options = {}) const;

 private:
  std::string server_;
  std::string name_;
};

}  // namespace sluice::test
