#pragma once

#include <optional>

#include "support/program/project.h"

namespace sluice::test {

/// A project whose agent "sql" is a database of each kind. On MySQL, so is its store.
class SqlProject : public ::testing::TestWithParam<sql::Dialect> {
 protected:
  SqlProject() {
    project.configure("");
    if (GetParam() == sql::Dialect::mysql) {
      agent = "type = 'mysql'\nurl = '" + server.emplace().url() + "'";
      project.environment["SLUICE_STORE"] = server->url();
      db = server->connect();
    } else {
      db = sql::open_sqlite(project.folder / "config/own.db", {.access = sql::SqliteOptions::Access::create});
    }
  }

  void configure(const std::string& toml) const { project.configure("[agents.sql]\n" + agent + "\n" + toml); }

  Project project;
  std::optional<MysqlDatabase> server;
  std::string agent = "type = 'sqlite'\npath = 'own.db'";
  std::unique_ptr<sql::Connection> db;
};

}  // namespace sluice::test
