#include <fmt/format.h>

#include "support/program/sql_project.h"

namespace sluice::test {
namespace {

class SqlJobs : public SqlProject {
 protected:
  SqlJobs() {
    db->execute("CREATE TABLE events (id INTEGER PRIMARY KEY, name VARCHAR(20))");
    db->execute("CREATE TABLE copies (id INTEGER, name VARCHAR(20), CHECK (name <> 'bad'))");
  }

  void configure_copy(const std::string& more, const std::string& source = "table = 'events'") const {
    configure("[jobs.copy]\nextract = { agent = 'sql', cursor = 'id', overlap = 1, " + source + " }\n" + more);
  }

  void add(const std::string& rows) const { db->execute("INSERT INTO events VALUES " + rows); }

  std::string ids(const std::string& table = "copies") const {
    std::string all;
    for (const Row& row : query(*db, "SELECT id FROM " + table + " ORDER BY id")) all += row[0].value_or("");
    return all;
  }

  const std::string one_load = "loads = [{ agent = 'sql', table = 'copies' }]\n";
};
ON_BOTH_DIALECTS(SqlJobs);

TEST_P(SqlJobs, ActionReportsItsRowsAndFailsIfItIsRefused) {
  add("(1, 'a'), (2, 'b')");
  configure(R"(
[jobs.rebuild]
kind = "action"
params = { name = "good", t = "copies" }
loads = [{ agent = "sql", sql = ["DELETE FROM {{t}}", "INSERT INTO {{t}} SELECT id, :name FROM events"] }]
)");
  EXPECT_EQ(project.run("rebuild").outcome(), "loaded +0 ~2 -0");
  EXPECT_EQ(project.run("rebuild").outcome(), "loaded +0 ~2 -2");
  const Ended refused = project.sluice("run rebuild --param name=bad");
  EXPECT_EQ(refused.exit, 1) << refused.all();
  EXPECT_EQ(ids(), "12");
}

TEST_P(SqlJobs, PurgeReportsItsRows) {
  db->execute("CREATE TABLE log (id INTEGER PRIMARY KEY, at DATE)");
  db->execute("INSERT INTO log VALUES (1, '2001-01-01'), (2, NULL), (3, '2999-01-01')");
  configure(R"(
[jobs.tidy]
kind = "action"
params = { days = 90 }
loads = [{ agent = "sql", table = "log", purge = { column = "at", older_than = "{{days}}d" } }]
)");
  EXPECT_EQ(project.sluice("plan tidy").exit, 0);
  EXPECT_EQ(project.run("tidy").outcome(), "loaded +0 ~0 -1");
  EXPECT_EQ(ids("log"), "23");
}

TEST_P(SqlJobs, LoadThatIsDownNeitherHoldsBackNorRepeatsAnother) {
  configure_copy("loads = [{ agent = 'sql', table = 'copies' }, { name = 'late', agent = 'sql', table = 'later' }]");
  add("(1, 'a'), (2, 'b'), (3, 'c')");
  EXPECT_EQ(project.run("copy").exit, 4);
  db->execute("CREATE TABLE later (id INTEGER, name VARCHAR(20))");
  add("(4, 'd')");
  EXPECT_EQ(project.sluice("plan copy --json").json("/loads/0/inserted"), "1");
  EXPECT_EQ(project.run("copy").outcome(1), "loaded +4 ~0 -0");
  add("(5, 'e')");
  EXPECT_EQ(project.run("copy").json("/extracted"), "1");
  EXPECT_EQ(ids(), "12345");
  EXPECT_EQ(ids("later"), "12345");
}

TEST_P(SqlJobs, RowThatIsRefusedOrFailsACheckComesAgain) {
  configure_copy(one_load + "steps = [{ type = 'check', rules = { usual = \"name <> 'odd'\" } }]");
  add("(1, 'bad'), (2, 'odd'), (3, 'c'), (4, 'd'), (5, 'e')");
  EXPECT_EQ(project.run("copy").outcome(), "partial +3 ~0 -0");
  EXPECT_EQ(project.sluice("cursor show copy --json").json("/0/owed"), "2");
  db->execute("UPDATE events SET name = 'good'");
  EXPECT_EQ(project.run("copy").outcome(), "loaded +2 ~0 -0");
  EXPECT_EQ(ids(), "12345");
}

TEST_P(SqlJobs, RowThatBecomesSeveralRecordsArrivesWhole) {
  configure_copy(one_load + "steps = [{ type = 'explode', column = 'name', separator = ',' }]");
  add("(1, 'a,bad'), (2, 'b,c')");
  EXPECT_EQ(project.run("copy").outcome(), "partial +2 ~0 -0");
  db->execute("UPDATE events SET name = 'a,good' WHERE id = 1");
  EXPECT_EQ(project.run("copy").exit, 0);
  EXPECT_EQ(ids(), "1122");
}

TEST_P(SqlJobs, EditOrRenameWaitsToBeToldWhereToGoOn) {
  configure_copy(one_load);
  add("(1, 'a'), (2, 'b')");
  project.run("copy");
  add("(3, 'c')");
  configure_copy(one_load, "query = 'SELECT * FROM events'");
  EXPECT_CONTAINS(project.run("copy").json("/error"), "sluice cursor keep copy");
  configure_copy("loads = [{ name = 'renamed', agent = 'sql', table = 'copies' }]", "query = 'SELECT * FROM events'");
  EXPECT_CONTAINS(project.run("copy").json("/error"), "which no load owns");
  EXPECT_EQ(project.sluice("cursor keep copy --json").json("/0/at"), "2");
  EXPECT_EQ(project.run("copy").outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(project.sluice("cursor reset copy --from 2").exit, 0);
  project.run("copy");
  EXPECT_EQ(ids(), "12233");
}

TEST_P(SqlJobs, JobWithAKeyReadsAllAgainAfterAReset) {
  configure_copy("key = ['id']\nloads = [{ agent = 'sql', table = 'kept', create = true }]");
  add("(1, 'a'), (2, 'b'), (3, 'c')");
  EXPECT_EQ(project.run("copy").outcome(), "loaded +3 ~0 -0");
  db->execute("UPDATE events SET name = 'new' WHERE id = 1");
  EXPECT_EQ(project.run("copy").outcome(), "loaded +0 ~0 -0");
  EXPECT_EQ(project.sluice("cursor show copy --json").json("/0/at"), "3");
  EXPECT_EQ(project.sluice("cursor reset copy --json").json("/0/at"), "null");
  EXPECT_EQ(project.run("copy").outcome(), "loaded +0 ~1 -0");
}

// The store refuses to move the cursor, as if the process had died once the destination had committed.
TEST_P(SqlJobs, DeliveryThatArrivedUnrecordedIsNotRepeated) {
  configure_copy("loads = [{ agent = 'sql', sql = 'INSERT INTO copies VALUES (:id, :name)' }]");
  add("(1, 'a')");
  project.run("copy");
  const auto store = server ? server->connect() : sql::open_sqlite(project.folder / ".sluice/state.db", {});
  // A ticket starts with the size and name of its load.
  const std::string has_no_ticket = "instr(hex(NEW.bytes), hex('3:sql')) = 0";
  store->execute("CREATE TRIGGER crash BEFORE INSERT ON sluice_cursors FOR EACH ROW " +
                 (server ? "IF " + has_no_ticket + " THEN SIGNAL SQLSTATE '45000'; END IF"
                         : "WHEN " + has_no_ticket + " BEGIN SELECT RAISE(ABORT, 'crash'); END"));
  add("(2, 'b')");
  EXPECT_NE(project.run("copy").exit, 0);
  EXPECT_EQ(ids(), "12");
  store->execute("DROP TRIGGER crash");
  add("(3, 'c')");
  EXPECT_EQ(project.run("copy").exit, 0);
  EXPECT_EQ(ids(), "123");
}

}  // namespace
}  // namespace sluice::test
