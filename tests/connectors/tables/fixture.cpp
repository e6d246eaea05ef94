#include "connectors/tables/fixture.h"

#include <array>
#include <thread>

#include "base/text.h"
#include "connectors/tables/table_agents.h"
#include "support/settings.h"

namespace sluice::connectors {

const test::PostgresServer& postgres_server() {
  static const test::PostgresServer server;
  return server;
}

std::string dialect_name(const ::testing::TestParamInfo<sql::Dialect>& test) {
  return std::array{"Sqlite", "Mysql", "Postgres"}.at(static_cast<size_t>(test.param));
}

DatabaseTest::DatabaseTest(sql::Dialect dialect) {
  if (dialect == sql::Dialect::mysql) {
    db = server.emplace().connect();
    db->execute("ALTER DATABASE " + server->name() + " CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci");
    agent_settings = "url = '" + server->url() + "'";
  } else if (dialect == sql::Dialect::postgres) {
    db = postgres_server().start_afresh();
    agent_settings = "url = '" + postgres_server().url() + "'";
  } else {
    db = sql::open_sqlite(folder / "a.db", {.access = sql::SqliteOptions::Access::create});
    agent_settings = "path = 'a.db'";
  }
  request.run = {.job = "students", .number = 7, .started = Instant(std::chrono::hours(24 * 365 + 12))};
  request.load = "lms";
  request.layout.key = {0};
  use_columns({"id", "name"});
}

std::unique_ptr<sql::Connection> DatabaseTest::connect() const {
  if (is_postgres()) return postgres_server().connect();
  return is_mysql() ? server->connect() : sql::open_sqlite(folder / "a.db", {});
}

std::string DatabaseTest::own_schema() const {
  if (is_postgres()) return "public";
  return is_mysql() ? server->name() : "main";
}

void DatabaseTest::run(std::string statement) {
  if (is_postgres()) {
    replace_all(statement, " DATETIME", " TIMESTAMP");
    replace_all(statement, " DOUBLE", " FLOAT8");
  }
  db->execute(statement);
}

void DatabaseTest::wait_until(const std::function<bool()>& holds) {
  const Stopwatch stopwatch;
  while (!holds() && stopwatch.elapsed() < std::chrono::seconds(20)) std::this_thread::sleep_for(Milliseconds(20));
  EXPECT_TRUE(holds());
}

Table DatabaseTest::select(const std::string& query) {
  Table table;
  const auto rows = db->query(query);
  const size_t width = rows->columns().size();
  while (rows->next()) {
    Row& row = table.emplace_back(width);
    for (size_t i = 0; i < width; ++i) {
      if (!rows->is_null(i)) row[i] = rows->bytes(i);
    }
  }
  return table;
}

std::unique_ptr<Agent> DatabaseTest::agent() const {
  const AgentType type = is_postgres() ? postgres_type() : is_mysql() ? mysql_type() : sqlite_type();
  return test::read_settings(agent_settings, folder.path(), std::cref(type.read));
}

std::unique_ptr<Source> DatabaseTest::extract(const std::string& toml) const {
  const auto read = [&](config::Section& section) {
    section.context().arguments = arguments;
    return agent()->read_extract(section);
  };
  return test::read_settings(toml, folder.path(), read)->open({.run = request.run});
}

std::unique_ptr<Destination> DatabaseTest::destination(const std::string& toml) const {
  return test::read_settings(toml, folder.path(), [&](config::Section& section) {
    section.claim("columns");
    section.context().arguments = arguments;
    section.context().appends = request.layout.key.empty();
    return agent()->read_load(section);
  });
}

Changes DatabaseTest::changes(Op op, const Table& rows) const {
  Changes made;
  made.ops.assign(rows.size(), op);
  made.in_doubt.assign(rows.size(), 0);
  (op == Op::remove ? made.before : made.after) = test::make_batch(request.layout.schema, rows);
  return made;
}

Reasons DatabaseTest::send(Sink& sink, const Changes& changes) {
  Reasons reasons;
  for (const Verdict& verdict : (changes.ops.at(0) == Op::remove ? sink.remove(changes) : sink.upsert(changes))()) {
    EXPECT_EQ(verdict.outcome, Outcome::rejected);
    EXPECT_TRUE(reasons.emplace(verdict.row, verdict.reason).second) << "two verdicts on row " << verdict.row;
  }
  return reasons;
}

Reasons DatabaseTest::load(const Changes& changes) {
  const auto sink = open();
  Reasons reasons = send(*sink, changes);
  sink->commit();
  return reasons;
}

Reasons DatabaseTest::copy(Source& source, const std::string& table) {
  request.layout.schema = source.schema();
  settings = "create = true\ntable = '" + table + "'";
  const Batch batch = source.next()();
  EXPECT_FALSE(source.next());
  return load({.ops = std::vector(batch.rows(), Op::insert), .before = Batch(), .after = batch});
}

std::string DatabaseTest::stored_as(const std::string& type, const std::string& text) {
  run("DROP TABLE IF EXISTS t");
  run("CREATE TABLE t (id INT PRIMARY KEY, name " + type + ")");
  const auto outcome = [&] {
    const Reasons reasons = insert({{"1", text}});
    return reasons.empty() ? select("SELECT name FROM t").at(0).at(0).value_or("(null)") : reasons.at(0);
  };
  std::string inserted = outcome();
  const bool was_refused = select("SELECT id FROM t").empty();
  run("DELETE FROM t");
  run("INSERT INTO t VALUES (1, NULL)");
  const std::string updated = outcome();
  if (was_refused) {
    EXPECT_EQ(select("SELECT name FROM t"), (Table{{null}})) << "an update took what an insert refused";
  } else {
    EXPECT_EQ(updated, inserted) << "an update stored another value than an insert";
  }
  return inserted;
}

}  // namespace sluice::connectors
