#include <thread>

#include "connectors/tables/fixture.h"

namespace sluice::connectors {
namespace {

using namespace std::chrono_literals;

class OrderTest : public DatabaseTest {
 protected:
  explicit OrderTest(sql::Dialect dialect) : DatabaseTest(dialect) {
    request.layout.key = {};
    request.run.started = std::chrono::sys_days(2027y / 6 / 11) + 3h;
    request.count_updated = [this](uint64_t count) { updated += count; };
    request.count_deleted = [this](uint64_t count) { deletions.push_back(count); };
    run("CREATE TABLE t (id VARCHAR(60) PRIMARY KEY, name VARCHAR(60), CHECK (name <> 'bad'))");
  }

  Reasons act(const std::string& toml, const Table& rows = {{"1", "Ann"}}) {
    settings = toml;
    request.delivery = fmt::format("d-{}", ++deliveries);
    const auto sink = open();
    Reasons reasons = send(*sink, changes(Op::insert, rows));
    ticket = sink->seal();
    sink->commit();
    return reasons;
  }

  /// Purges a new table with these values in its column `at`, and returns the places of those that stay.
  std::string survivors(const std::string& type, const std::vector<std::string>& values, const std::string& more = "") {
    run("DROP TABLE IF EXISTS log");
    run(fmt::format("CREATE TABLE log (id INT PRIMARY KEY, at {})", type));
    for (size_t id = 0; id < values.size(); ++id) run(fmt::format("INSERT INTO log VALUES ({}, {})", id, values[id]));
    purge(more);
    std::string ids;
    for (const Row& row : select("SELECT id FROM log ORDER BY id")) ids += row[0].value_or("");
    return ids;
  }

  void purge(const std::string& more) { act("table = 'log'\n[purge]\ncolumn = 'at'\nolder_than = '10d'\n" + more); }
  std::string count(const std::string& rows) { return select("SELECT COUNT(*) FROM " + rows)[0][0].value_or(""); }
  std::string quote() const { return is_mysql() ? "`" : "\""; }

  int deliveries = 0;
  std::string ticket;
  uint64_t updated = 0;
  std::vector<uint64_t> deletions;
};

struct Orders : OrderTest, ::testing::WithParamInterface<sql::Dialect> {
  Orders() : OrderTest(GetParam()) {}
};
INSTANTIATE_TEST_SUITE_P(, Orders, every_dialect(), dialect_name);

struct MysqlOrders : OrderTest {
  MysqlOrders() : OrderTest(sql::Dialect::mysql) {}
};

struct PostgresOrders : OrderTest {
  PostgresOrders() : OrderTest(sql::Dialect::postgres) {}
};

struct SqliteOrders : OrderTest {
  SqliteOrders() : OrderTest(sql::Dialect::sqlite) {}
};

TEST_P(Orders, ValuesStayValues) {
  const Table rows{{"1", R"(O'Brien \ ? :id {{id}}; --)"}, {"2", null}, {"3", ""}};
  EXPECT_TRUE(act("sql = 'INSERT INTO t VALUES (:ID,:name) -- :not_one'", rows).empty());
  EXPECT_EQ(select("SELECT * FROM t ORDER BY id"), rows);
  EXPECT_EQ(updated, 3U);
}

TEST_P(Orders, ValuesKeepTheirTypes) {
  request.layout.schema = Schema({{"n", Type::integer}, {"d", Type::decimal}, {"b", Type::boolean}});
  arguments = {{"limit", {Argument::Type::number, "1"}}};
  act("sql = 'INSERT INTO t SELECT :n, :today WHERE :n > 9 AND :d > 9 AND :d < 11 AND :b LIMIT:limit'",
      {{"9007199254740993", "10.5", "true"}, {"8", "10.5", "true"}});
  EXPECT_EQ(select("SELECT * FROM t"), (Table{{"9007199254740993", "2027-06-11"}}));
}

TEST_P(Orders, NamesAreQuotedWhole) {
  arguments = {{"schema", {.text = own_schema()}}};
  const std::string odd = "a`b\"; c?:d";
  act(fmt::format("sql = 'CREATE TABLE {{{{schema}}}}.2_{{{{ name }}}}_{{{{run}}}} ({0}x {{{{id}}}}{0} INT)'", quote()),
      {{"1", odd}});
  EXPECT_EQ(count(is_mysql() ? "`2_a``b\"; c?:d_7` WHERE `x 1`" : R"("2_a`b""; c?:d_7" WHERE "x 1" = 1)"), "0");
}

TEST_P(Orders, RecordThatGivesNoNameIsRejected) {
  run("INSERT INTO t VALUES ('1', 'Ann')");
  const Reasons reasons = act("sql = 'DELETE FROM t{{name}}'", {{"1", ""}, {"2", null}, {"3", "_missing"}});
  EXPECT_CONTAINS(reasons.at(0), "\"name\" is empty");
  EXPECT_EQ(reasons.size(), 3U);
  EXPECT_EQ(count("t"), "1");
}

TEST_P(Orders, RefusedRecordIsUndoneWholeAndTheRestGoOn) {
  run("INSERT INTO t VALUES ('1', 'a'), ('2', 'b'), ('3', 'c')");
  const Reasons reasons = act("sql = 'DELETE FROM t WHERE id = :id; INSERT INTO t SELECT :id, :name;'",
                              {{"1", "x"}, {"2", "bad"}, {"3", "z"}});
  EXPECT_CONTAINS(reasons.at(1), "statement 2");
  EXPECT_EQ(select("SELECT name FROM t ORDER BY id"), (Table{{"x"}, {"b"}, {"z"}}));
  EXPECT_EQ(deletions, (std::vector<uint64_t>{2}));
  EXPECT_EQ(updated, 2U);
}

TEST_P(Orders, FaultOfTheStatementFailsTheLoadAndUndoesAll) {
  run("INSERT INTO t VALUES ('1', 'a')");
  EXPECT_FAILS(act("sql = ['DELETE FROM t', 'INSERT INTO t SELECT * FROM missing']"), "missing");
  EXPECT_EQ(count("t"), "1");
}

TEST_P(Orders, LedgerTellsWhetherTheStatementsWereCommitted) {
  act("sql = 'INSERT INTO t VALUES (:id, :name)'");
  EXPECT_TRUE(destination(settings)->settle(request, ticket));
  request.delivery = "cut-short";
  {
    const auto sink = open();
    send(*sink, changes(Op::insert, {{"2", "Bob"}}));
    ticket = sink->seal();
  }
  EXPECT_FALSE(destination(settings)->settle(request, ticket));
  EXPECT_EQ(count("t"), "1");
}

TEST_P(Orders, FaultsOfTheConfigNeedNoDatabase) {
  EXPECT_FAILS(destination("sql = \"UPDATE t SET name = '{{name}}'\""), "Write a value as :name");
  EXPECT_FAILS(destination("sql = 'DELETE FROM t -- {{name}}'"), "inside a comment");
  EXPECT_FAILS(destination("sql = 'DELETE FROM {{#name}}'"), "is no name");
  EXPECT_FAILS(destination("sql = 'DELETE FROM t WHERE id = ?'"), "stands for no value");
  EXPECT_FAILS(destination("sql = 'BEGIN; DELETE FROM t'"), "ends the transaction itself");
  EXPECT_FAILS(destination("sql = ' -- nothing'"), "expected a statement");
  EXPECT_FAILS(destination("sql = 'DELETE FROM t'\ntable = 't'"), "can have no `table`");
  EXPECT_FAILS(destination("table = 't'\npurge = { column = 'at', older_than = '90' }"), "not a length of time");
  EXPECT_THROW(destination("sql = 'DELETE FROM t WHERE id = :ide'")->check_layout(request.layout), UnknownColumn);
  request.layout.key = {0};
  EXPECT_FAILS(destination("sql = 'DELETE FROM t'"), "without a `key`");
}

TEST_P(Orders, StopEndsALongStatement) {
  std::stop_source stop;
  request.run.oversight.stop = stop.get_token();
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(200ms);
    stop.request_stop();
  });
  const std::string endless = is_postgres() ? "SELECT pg_sleep(600)"
                              : is_mysql()
                                  ? "DO SLEEP(600)"
                                  : "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n";
  EXPECT_FAILS(act("sql = '" + endless + "'"), "told to stop");
  if (is_postgres()) wait_until([&] { return count("pg_stat_activity WHERE wait_event = 'PgSleep'") == "0"; });
}

TEST_F(SqliteOrders, VacuumRunsOutsideTheTransactionAndATriggerKeepsItsBody) {
  act("sql = ['CREATE TRIGGER noted AFTER INSERT ON t BEGIN UPDATE t SET name = 7; END', "
      "'INSERT INTO t VALUES (:id, :name); VACUUM']");
  EXPECT_EQ(select("SELECT * FROM t"), (Table{{"1", "7"}}));
  EXPECT_TRUE(destination(settings)->traits().immediate);
}

TEST_F(MysqlOrders, AccountsAreDroppedAndTablesTruncated) {
  const std::string login = server->name().substr(0, 24) + "'";
  act("sql = 'CREATE USER {{id}}@{{name}} IDENTIFIED BY :name'", {{login, "%"}});
  const std::string account = fmt::format("mysql.user WHERE user = \"{}\"", login);
  EXPECT_EQ(count(account), "1");
  EXPECT_TRUE(act("sql = 'DROP USER IF EXISTS {{id}}@{{name}}'", {{login, "%"}, {login, "%"}}).empty());
  EXPECT_EQ(count(account), "0");
  run("INSERT INTO t VALUES ('1', 'a')");
  act("sql = 'TRUNCATE TABLE {{name}}'", {{"1", "t"}});
  EXPECT_EQ(count("t"), "0");
}

TEST_F(MysqlOrders, FailureAfterAResultIsNoticed) {
  act("sql = 'CREATE PROCEDURE p(x TEXT) BEGIN SELECT 1; SELECT 2; INSERT INTO t VALUES (x, x); END'");
  const Reasons reasons = act("sql = 'CALL p(:name)'", {{"1", "a"}, {"2", "bad"}, {"3", "c"}});
  EXPECT_TRUE(reasons.size() == 1 && reasons.contains(1));
  EXPECT_EQ(select("SELECT id FROM t ORDER BY id"), (Table{{"a"}, {"c"}}));
  act("sql = 'ANALYZE TABLE t; OPTIMIZE TABLE t'");
  EXPECT_FAILS(act("sql = 'ANALYZE TABLE missing'"), "doesn't exist");
}

TEST_F(MysqlOrders, AccountWithoutALedgerStillRunsStatementsLongerThanTheLease) {
  const std::string login = server->name().substr(0, 24);
  run(fmt::format("CREATE USER {}@'127.0.0.1'", login));
  run(fmt::format("GRANT INSERT ON t TO {}@'127.0.0.1'", login));
  agent_settings = fmt::format("url = 'mysql://{}{}'", login, server->url().substr(server->url().find('@')));
  request.lease = 1s;
  act("sql = 'INSERT INTO t SELECT :id, SLEEP(1.2)'");
  EXPECT_EQ(ticket, "");
  EXPECT_EQ(count("t"), "1");
  run(fmt::format("DROP USER {}@'127.0.0.1'", login));
}

TEST_F(MysqlOrders, TriggersOwnWordsAreMarked) {
  run("CREATE TRIGGER veto BEFORE INSERT ON t FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no Ann'");
  EXPECT_CONTAINS(act("sql = 'INSERT INTO t VALUES (:id, :name)'").at(0), "a trigger or procedure answered: no Ann");
}

TEST_F(PostgresOrders, BodiesKeepTheirTextAndSomeStatementsStandAlone) {
  act(R"(sql = """CREATE PROCEDURE p(x text) AS $b$ BEGIN INSERT INTO t VALUES (x, ':no;?'); COMMIT; END $b$ LANGUAGE plpgsql;
      CALL p(:name); CREATE INDEX CONCURRENTLY i ON t (name); VACUUM t; ANALYZE t;
      UPDATE t SET id = ('{{1,2},{3,4}}'::int[])[2][1] WHERE '{"Ann": 1}'::jsonb ?:name""")");
  EXPECT_EQ(select("SELECT * FROM t"), (Table{{"3", ":no;?"}}));
  EXPECT_TRUE(destination("sql = 'TRUNCATE t; CREATE INDEX j ON t (name)'")->traits().atomic);
  EXPECT_FAILS(act("sql = 'COPY t FROM STDIN'"), "cannot COPY");
  EXPECT_CONTAINS(act("sql = 'DROP TABLE {{name}}'", {{"1", std::string(64, 't')}}).at(0), "63 bytes");
}

TEST_F(PostgresOrders, DeferredConstraintsAreCheckedAfterEachRecord) {
  run("CREATE TABLE child (id text REFERENCES t DEFERRABLE INITIALLY DEFERRED)");
  const Reasons reasons = act("sql = 'INSERT INTO child VALUES (:id); INSERT INTO t VALUES (:name)'",
                              {{"1", "1"}, {"2", "other"}, {"3", "3"}, {"4", std::string("4\0", 2)}});
  EXPECT_TRUE(reasons.size() == 2 && reasons.contains(1) && reasons.contains(3));
  EXPECT_EQ(select("SELECT * FROM child"), (Table{{"1"}, {"3"}}));
}

TEST_F(PostgresOrders, PurgeSparesTheYoungRowsOfOtherPartitions) {
  run("CREATE TABLE log (id int, at timestamptz) PARTITION BY LIST (id)");
  for (const int id : {1, 2}) run(fmt::format("CREATE TABLE log{0} PARTITION OF log FOR VALUES IN ({0})", id));
  run("INSERT INTO log VALUES (1, '2027-06-01 02:59:59Z'), (2, '2027-06-01 03:00:00Z')");
  request.run.timezone = "Asia/Tokyo";
  purge("");
  EXPECT_EQ(select("SELECT id FROM log"), Table{{"2"}});
}

TEST_P(Orders, PurgeJudgesTimesInTheJobsZone) {
  request.run.timezone = "America/Chicago";
  const std::string no_date = is_postgres() ? "'-infinity'" : "'0000-00-00'";
  EXPECT_EQ(survivors("DATETIME", {"'2027-05-31 21:59:59'", "'2027-05-31 22:00:00'", "NULL", no_date}), "123");
  EXPECT_EQ(survivors("DATE", {"'2027-05-30'", "'2027-05-31'", no_date}), "12");
  EXPECT_EQ(survivors("DATETIME", {"'2027-06-01 02:59:59'", "'2027-06-01 03:00:00'"}, "timezone = 'UTC'"), "1");
}

TEST_F(MysqlOrders, PurgeJudgesATimestampAsAnInstant) {
  request.run.timezone = "Asia/Tokyo";
  EXPECT_EQ(survivors("TIMESTAMP NULL", {"'2027-06-01 02:59:59'", "'2027-06-01 03:00:00'", "0"}), "12");
}

TEST_F(SqliteOrders, PurgeReadsEverySpelling) {
  request.run.timezone = "Asia/Tokyo";
  EXPECT_EQ(
      survivors("TEXT", {"'2027-06-01T02:59:59.5Z'", "'2027-06-01T03:00:00Z'", "'2027-06-01T11:59'",
                         "'2027-06-01 12:00'", "'2027-05-31 23:00:00-05:00'", "'2027-06-01 04:00:00+02:00'", "''"}),
      "1346");
}

TEST_P(Orders, PurgeRefusesWhatItCannotJudge) {
  const auto expect_refused = [&](const std::string& type, const std::vector<std::string>& values, const char* more) {
    EXPECT_FAILS(survivors(type, values, more), "column \"at\"");
    EXPECT_EQ(count("log"), "2");
  };
  expect_refused("TEXT", {"'2020-01-01'", "'11/06/2027'"}, "");
  expect_refused("BIGINT", {"1500000000", "1812600000"}, "");
  expect_refused("BIGINT", {"1500000000", "1812600000"}, "unit = 'milliseconds'");
  expect_refused("BIGINT", {"20200101", "20270610"}, "unit = 'seconds'");
  expect_refused("DATE", {"'2020-01-01'", "'2027-06-10'"}, "unit = 'seconds'");
  EXPECT_EQ(survivors("BIGINT", {"1500000000", "1812600000", "0", "NULL"}, "unit = 'seconds'"), "123");
}

TEST_P(Orders, PurgeWalksAnyKeyInBatches) {
  arguments = {{"kept", {Argument::Type::number, "3"}}};
  for (const std::string key : {", PRIMARY KEY (a, b))", ", UNIQUE (b))", ")"}) {
    run("DROP TABLE IF EXISTS log");
    run("CREATE TABLE log (a VARCHAR(9) NOT NULL, b BIGINT NOT NULL, n INT, at DATE" + key +
        (is_sqlite() && key.starts_with(", P") ? " WITHOUT ROWID" : ""));
    for (int n = 0; n < 12; ++n) {
      run(fmt::format("INSERT INTO log VALUES ('k{}', {}, {}, '{}-01-01')", n % 3, (int64_t{1} << 62) + n, n,
                      n < 10 ? 2020 : 2030));
    }
    deletions.clear();
    purge("batch = 4\nwhere = 'n < :kept OR n > :kept -- all but one'");
    EXPECT_EQ(deletions, (std::vector<uint64_t>{4, 4, 1})) << key;
    EXPECT_EQ(select("SELECT n FROM log ORDER BY n"), (Table{{"3"}, {"10"}, {"11"}})) << key;
  }
}

TEST_P(Orders, PurgeGoesPastARowThatMustStay) {
  survivors("DATE", {});
  run("INSERT INTO log VALUES (1, '2020-01-01'), (2, '2020-01-01'), (3, '2020-01-01')");
  run("CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES log (id))");
  run("INSERT INTO child VALUES (1)");
  EXPECT_FAILS(purge("batch = 2"), "1 old row could not be deleted");
  EXPECT_EQ(select("SELECT id FROM log"), (Table{{"1"}}));
}

TEST_P(Orders, PurgeKeepsWhatItCommittedBeforeItLostItsLease) {
  request.check_lease = [this] {
    if (!deletions.empty()) fail("the lease is lost");
  };
  EXPECT_FAILS(survivors("DATE", std::vector<std::string>(5, "'2020-01-01'"), "batch = 2"), "lease is lost");
  EXPECT_EQ(count("log"), "3");
}

}  // namespace
}  // namespace sluice::connectors
