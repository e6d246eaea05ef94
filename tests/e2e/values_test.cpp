#include "support/program/project.h"

namespace sluice::test {
namespace {

/// Values and keys whose spelling a source or a table might change.
class Values : public ::testing::Test, protected Project {
 protected:
  void SetUp() override { configure(""); }

  void configure_query(const std::string& select, const std::string& more = "") const {
    configure(
        fmt::format("[agents.hr]\ntype = 'mysql'\nurl = '{}'\n[jobs.people]\nkey = ['id']\nextract.agent = 'hr'\n"
                    "extract.query = \"{}\"\n{}{}",
                    server.url(), select, more, table_load()));
  }

  std::string sync(const std::string& rows) {
    write("people.csv", "id,name\n" + rows);
    return run().outcome();
  }

  MysqlDatabase server;
};

TEST_F(Values, ColumnThatIsFilledLateFollowsOneRule) {
  configure(people_job() + "extract.types.grade = 'integer'\n" + table_load());
  std::string text = "id,name,grade\n";
  for (int id = 0; id < 60'000; ++id) text += fmt::format(fmt::runtime(id < 50'000 ? "{},,\n" : "{},007,07\n"), id);
  write("people.csv", text);
  run();
  EXPECT_EQ(db("SELECT DISTINCT quote(name), quote(grade) FROM people ORDER BY 1", 2),
            (Table{{"''", "NULL"}, {"'007'", "7"}}));
}

TEST_F(Values, AnotherOrderOrCollationOfTheSourceChangesNothing) {
  server.connect()->execute("CREATE TABLE t (id VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY)");
  server.connect()->execute("INSERT INTO t VALUES ('a'), ('B'), ('é'), ('Z')");
  configure_query("SELECT id FROM t");
  ASSERT_EQ(run().outcome(), "loaded +4 ~0 -0");
  server.connect()->execute("ALTER TABLE t MODIFY id VARCHAR(9) CHARACTER SET latin1 COLLATE latin1_general_ci");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -0");
}

TEST_F(Values, ResultThatTheServerCutsWithOnlyAWarningFails) {
  configure_query(
      "WITH RECURSIVE n AS (SELECT 1 AS id UNION ALL SELECT id + 1 FROM n WHERE id < 1050) SELECT id FROM n");
  EXPECT_CONTAINS(run().json("/error"), "max_recurs");
  configure_query("SELECT 1 AS id, REPEAT('x', 2000000000) AS name");
  EXPECT_CONTAINS(run().json("/error"), "max_allowed_packet");
}

TEST_F(Values, SourcesErrorDoesNotShowASensitiveValue) {
  db("CREATE TABLE t AS SELECT 1 AS id, 'hunter2' AS pin");
  configure(
      "[jobs.people]\nkey = ['id']\nsensitive = ['pin']\nextract.agent = 'db'\n"
      "extract.query = \"SELECT id, pin, json_extract('{}', pin) AS x FROM t\"\n" +
      table_load());
  const Ended ended = run();
  EXPECT_CONTAINS(ended.json("/error"), "JSON path error");
  EXPECT_LACKS(ended.all(), "hunter2");
}

TEST_F(Values, FunctionsOwnWordsDoNotShowASensitiveValue) {
  configure_query("SELECT 1 AS id, checked() AS pin", "sensitive = ['pin']\n");
  for (const char* signal : {"'45000' SET", "'U0001' SET MYSQL_ERRNO = 9001,", "'HY000' SET MYSQL_ERRNO = 30001,"}) {
    const auto connection = server.connect();
    connection->execute("DROP FUNCTION IF EXISTS checked");
    connection->execute(fmt::format(
        "CREATE FUNCTION checked() RETURNS TEXT NO SQL BEGIN SIGNAL SQLSTATE {} MESSAGE_TEXT = 'weak pin hunter2';"
        " RETURN ''; END",
        signal));
    const Ended ended = run();
    EXPECT_CONTAINS(ended.json("/error"), "a trigger or procedure answered: [hidden]");
    EXPECT_LACKS(ended.all(), "hunter2");
  }
}

TEST_F(Values, DecimalKeyIsOneRowWhateverItsScale) {
  configure(people_job() + table_load());
  sync("1.50,a\n2,b\n");
  configure(people_job() + "extract.types.id = 'decimal'\n" + table_load());
  sync("1.50,a\n2,b\n");
  EXPECT_EQ(sync("1.500,c\n2.0,b\n"), "loaded +0 ~1 -0");
  EXPECT_EQ(db("SELECT id, name FROM people ORDER BY id", 2), (Table{{"1.5", "c"}, {"2", "b"}}));
}

TEST_F(Values, TwoSpellingsOfOneMomentAreARepeatedKey) {
  configure(people_job() + "extract.types.id = 'timestamp'\n" + table_load());
  write("people.csv", "id,name\n2027-01-02 10:00:00Z,a\n2027-01-02 10:00:00.0Z,b\n");
  EXPECT_CONTAINS(run().json("/error"), "also appears on");
}

TEST_F(Values, RespeltPartOfAKeyOutsideTheIndexKeepsARow) {
  db("CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT COLLATE NOCASE)");
  configure("[jobs.people]\nkey = ['id', 'name']\nextract = { agent = 'files', path = 'people.csv' }\n" + table_load());
  sync("1,ab\n2,c\n");
  EXPECT_EQ(sync("1,Ab\n2,c\n"), "loaded +1 ~0 -1");
  EXPECT_EQ(db("SELECT name FROM people ORDER BY id"), (Table{{"Ab"}, {"c"}}));
}

TEST_F(Values, RespeltRecordThatDoesNotFitKeepsItsRow) {
  server.connect()->execute("CREATE TABLE people (id VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, name CHAR(3))");
  configure(people_job() + "loads = [{ agent = 'lms', table = 'people' }]\n[agents.lms]\ntype = 'mysql'\nurl = '" +
            server.url() + "'");
  sync("ab,Ann\n2,Bob\n");
  EXPECT_EQ(sync("Ab,Annabel\n2,Bob\n"), "partial +0 ~0 -0");
  EXPECT_EQ(sync("Ab,Ann\n2,Bob\n"), "loaded +1 ~0 -1");
  EXPECT_EQ(query(*server.connect(), "SELECT id FROM people WHERE name = 'Ann'"), Table{{"Ab"}});
}

TEST_F(Values, ValueThatATablesFunctionRefusesIsOneRejection) {
  db("CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT CHECK (json_type(name) = 'object'))");
  configure(people_job() + table_load());
  EXPECT_EQ(sync("1,{}\n2,{\n3,{}\n"), "partial +2 ~0 -0");
}

TEST_F(Values, SparseRecordAboveTheHeaderIsNotTakenForATitle) {
  configure(people_job() + table_load());
  write("people.csv", "1,Ann,,,\nid,name,a,b,c\n2,Bob,x,y,z\n");
  EXPECT_CONTAINS(run().json("/error"), "looks like a record");
}

}  // namespace
}  // namespace sluice::test
