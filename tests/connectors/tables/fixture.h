#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/agent.h"
#include "support/expect.h"
#include "support/mysql/mysql_database.h"
#include "support/postgres/postgres_server.h"
#include "support/records.h"
#include "support/temp_folder.h"

namespace sluice::connectors {

using test::Row;
using test::Table;

/// Why each refused row of a batch was refused.
using Reasons = std::map<uint32_t, std::string>;

constexpr std::nullopt_t null = std::nullopt;

/// It starts when it is first asked for.
const test::PostgresServer& postgres_server();

std::string dialect_name(const ::testing::TestParamInfo<sql::Dialect>& test);

inline auto every_dialect() {
  return ::testing::Values(sql::Dialect::sqlite, sql::Dialect::mysql, sql::Dialect::postgres);
}

/// An empty database, an agent for it, and a load into its table `t` whose key is the first column.
class DatabaseTest : public ::testing::Test {
 protected:
  explicit DatabaseTest(sql::Dialect dialect);

  [[nodiscard]] bool is_mysql() const { return db->dialect() == sql::Dialect::mysql; }
  [[nodiscard]] bool is_postgres() const { return db->dialect() == sql::Dialect::postgres; }
  [[nodiscard]] bool is_sqlite() const { return db->dialect() == sql::Dialect::sqlite; }

  /// Another session.
  [[nodiscard]] std::unique_ptr<sql::Connection> connect() const;
  /// What may stand before a table's name.
  [[nodiscard]] std::string own_schema() const;

  /// Runs a statement on a session of the test's own. DATETIME and DOUBLE are spelt as the dialect needs.
  void run(std::string statement);
  Table select(const std::string& query);
  static void wait_until(const std::function<bool()>& holds);

  [[nodiscard]] std::unique_ptr<Agent> agent() const;
  [[nodiscard]] std::unique_ptr<Source> extract(const std::string& toml) const;
  [[nodiscard]] std::unique_ptr<Destination> destination(const std::string& toml = "table = 't'") const;
  [[nodiscard]] std::unique_ptr<Sink> open() const { return destination(settings)->open(request); }

  void use_columns(const std::vector<std::string>& names) { request.layout.schema = test::text_schema(names); }

  [[nodiscard]] Changes changes(Op op, const Table& rows) const;
  static Reasons send(Sink& sink, const Changes& changes);

  /// Each of these is a whole load.
  Reasons load(const Changes& changes);
  Reasons insert(const Table& rows) { return load(changes(Op::insert, rows)); }
  Reasons update(const Table& rows) { return load(changes(Op::update, rows)); }
  Reasons remove(const Table& rows) { return load(changes(Op::remove, rows)); }

  /// Loads what `source` gives into a new table.
  Reasons copy(Source& source, const std::string& table);

  /// Loads one text into a column of `type`. Returns what the column then holds, or why it was refused.
  std::string stored_as(const std::string& type, const std::string& text);

  test::TempFolder folder;
  std::optional<test::MysqlDatabase> server;
  std::unique_ptr<sql::Connection> db;
  std::string agent_settings;
  std::string settings = "table = 't'";
  Arguments arguments;
  LoadRequest request;
};

}  // namespace sluice::connectors
