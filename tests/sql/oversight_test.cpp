#include "sql/oversight.h"

#include <gtest/gtest.h>

#include <future>

#include "sql/results.h"
#include "sql/scan.h"
#include "support/expect.h"
#include "support/mysql/mysql_database.h"
#include "support/temp_folder.h"

namespace sluice::sql {
namespace {

using namespace std::chrono_literals;

/// Stops `work` once it is under way. It would otherwise take minutes.
void expect_stopped(std::unique_ptr<Connection> plain, const std::function<void(Connection&)>& work) {
  const std::stop_source stop;
  const auto connection = oversee(std::move(plain), {.stop = stop.get_token()});
  auto result = std::async(std::launch::async, work, std::ref(*connection));
  EXPECT_EQ(result.wait_for(100ms), std::future_status::timeout);
  stop.request_stop();
  EXPECT_EQ(result.wait_for(20s), std::future_status::ready);
  EXPECT_FAILS(result.get(), "told to stop");
  EXPECT_FAILS(connection->query("SELECT 1"), "told to stop");
}

TEST(Oversight, StopEndsASqliteQueryOrItsWaitForALock) {
  const test::TempFolder folder;
  const auto open = [&] {
    return open_sqlite(folder / "a.db", {.access = SqliteOptions::Access::create, .lock_wait = 2min});
  };
  expect_stopped(open(), [](Connection& db) {
    db.query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n");
  });
  const auto holder = open();
  holder->begin();
  expect_stopped(open(), [](Connection& db) { db.begin(); });
}

TEST(Oversight, StopEndsAMysqlStatementOnTheServerToo) {
  const test::MysqlDatabase server;
  auto sleeper = server.connect();
  sleeper->execute("DO GET_LOCK(?, 0)", {server.name()});
  expect_stopped(std::move(sleeper), [](Connection& db) { first_value(db, "SELECT SLEEP(120)"); });
  EXPECT_EQ(first_value(*server.connect(), "SELECT GET_LOCK(?, 20)", {server.name()}), "1");
}

TEST(Oversight, StopNeedsNoHelpFromTheServer) {
  const test::MysqlDatabase server;
  const auto admin = server.connect();
  MysqlUrl url = MysqlUrl::parse(Secret(server.url()));
  url.user = server.name().substr(0, 32);
  url.database.clear();
  // With no second connection, nothing can kill the statement.
  admin->execute("CREATE USER ? WITH MAX_USER_CONNECTIONS 1", {url.user});
  auto sleeper = open_mysql(url, {});
  EXPECT_EQ(cause_of([&] { open_mysql(url, {}); }), SqlError::Cause::disconnected) << "a full server is waited for";
  const std::string session = first_value(*sleeper, "SELECT CONNECTION_ID()");
  expect_stopped(std::move(sleeper), [](Connection& db) { db.execute("DO BENCHMARK(1e11, MD5(RAND()))"); });
  cause_of([&] { admin->execute("KILL " + session); });
  admin->execute("DROP USER ?", {url.user});
}

TEST(Oversight, TracesOnlyWhileAskedAndNeverABoundValue) {
  bool is_tracing = false;
  std::vector<std::string> traced;
  const auto db = oversee(open_sqlite(":memory:", {}),
                          {.is_tracing = [&] { return is_tracing; },
                           .trace = [&](const std::string& statement, auto) { traced.push_back(statement); }});
  db->execute("CREATE TABLE t (a)");
  is_tracing = true;
  EXPECT_EQ(first_value(*db, "SELECT ?1", {"hush"}), "hush");
  EXPECT_THROW(db->execute("SELECT nothing_(7)"), SqlError);
  EXPECT_EQ(traced, (std::vector<std::string>{"SELECT ?", "SELECT nothing_(?)"}));
}

TEST(WithoutValues, ReplacesEveryKindOfLiteral) {
  EXPECT_EQ(without_values(Dialect::mysql, "SELECT `a'1`, c2 = 'it''s', \"x\" # 'hush\n + -1.5e-7 + .5 + 0xFF + X'AB'"),
            "SELECT `a'1`, c2 = ?, ? + ? + ? + ? + X?");
  EXPECT_EQ(without_values(Dialect::sqlite, R"(SELECT "a1", [b'] /* hush */ = 'c:\' OR TRUE = 'open)"),
            R"(SELECT "a1", [b'] = ? OR ? = ?)");
}

TEST(WithoutValues, EndsAtAStringThatModesReadDifferently) {
  EXPECT_EQ(without_values(Dialect::mysql, R"(SELECT 'a\', 'hush')"), "SELECT ? …");
  EXPECT_EQ(without_values(Dialect::mysql, R"(SELECT 'a\' hush', 1)"), "SELECT ? …");
}

TEST(WithoutValues, ShortensLongLists) {
  std::string statement = "INSERT INTO t VALUES (0,NULL)";
  for (int i = 0; i < 5000; ++i) statement += ",(-7,'hush')";
  EXPECT_EQ(without_values(Dialect::mysql, statement + " RETURNING a"),
            "INSERT INTO t VALUES (?,?),(?,?),(?,?),(?,?, …) RETURNING a");
}

}  // namespace
}  // namespace sluice::sql
