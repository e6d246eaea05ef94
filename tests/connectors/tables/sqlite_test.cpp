#include "connectors/tables/fixture.h"

namespace sluice::connectors {
namespace {

class Sqlite : public DatabaseTest {
 protected:
  Sqlite() : DatabaseTest(sql::Dialect::sqlite) {}
};

TEST_F(Sqlite, OnlyALoadWithCreateMakesTheFile) {
  agent_settings = "path = 'new.db'";
  EXPECT_CONTAINS(agent()->check(), "does not exist yet");
  EXPECT_FAILS(extract("table = 't'"), "new.db");
  EXPECT_FAILS(open(), "new.db does not exist");
  EXPECT_FALSE(folder.has("new.db"));
  settings += "\ncreate = true";
  insert({{"1", "Ann"}});
  EXPECT_CONTAINS(agent()->check(), "1 table");
}

TEST_F(Sqlite, CheckRefusesWhatIsNoDatabase) {
  folder.write("notes.txt", std::string(200, 'x'));
  agent_settings = "path = 'notes.txt'";
  EXPECT_FAILS(agent()->check(), "notes.txt: file is not a database");
  agent_settings = "path = 'no/folder.db'";
  EXPECT_FAILS(agent()->check(), "no/folder.db");
}

TEST_F(Sqlite, QueryWritesNoOtherFile) {
  EXPECT_THROW((void)extract("query = \"VACUUM INTO '" + folder / "copy.db" + "'\""), Error);
  EXPECT_FALSE(folder.has("copy.db"));
}

TEST_F(Sqlite, ValuesKeepTheirKindThroughACopy) {
  run("CREATE TABLE t (id INTEGER PRIMARY KEY, loose, n INT, r REAL, s VARCHAR(5))");
  run("INSERT INTO t VALUES (1, 1.0, 'n/a', 0.1 + 0.2, '007'), (2, '1', 1.5, 9e999, ''), "
      "(3, x'00ff', -9223372036854775808, 5e-324, NULL), (4, 1, 1e20, 1e22, 'x')");
  const auto source = extract("table = 't'");
  EXPECT_EQ(source->schema()[0].type, Type::integer);
  EXPECT_EQ(source->schema()[2].type, Type::any);
  EXPECT_EQ(source->schema()[4].type, Type::text);
  EXPECT_EQ(copy(*source, "u"), Reasons{});
  EXPECT_EQ(test::drain(*extract("table = 'u'")), test::drain(*extract("table = 't'")));
  EXPECT_EQ(select("SELECT group_concat(typeof(loose)) FROM u"), (Table{{"real,text,blob,integer"}}));
  EXPECT_EQ(test::drain(*extract("query = 'SELECT r FROM u WHERE id = 1'")), (Table{{"0.30000000000000004"}}));
  EXPECT_EQ(select("SELECT type FROM pragma_table_info('u') WHERE name = 's'"), (Table{{"varchar(5)"}}));
}

TEST_F(Sqlite, BadTextNamesItsRowAndColumn) {
  run("CREATE TABLE t (name TEXT)");
  run("INSERT INTO t VALUES ('fine'), (CAST(x'e9' AS TEXT))");
  EXPECT_FAILS(test::drain(*extract("table = 't'")), "table t, row 2: column \"name\" is not valid UTF-8");
  run("UPDATE t SET name = x'00'");
  EXPECT_FAILS(test::drain(*extract("table = 't'")), "row 1: column \"name\" is declared as text but holds a blob");
}

TEST_F(Sqlite, FailureInTheMiddleOfAQueryFailsTheExtract) {
  const auto source = extract(
      "query = 'WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000) "
      "SELECT iif(i > 980, abs(-9223372036854775807 - i / i), i) AS i FROM n'");
  EXPECT_FAILS(test::drain(*source), "broke off after 980 rows");
}

TEST_F(Sqlite, AffinityAltersNothingSilently) {
  EXPECT_CONTAINS(stored_as("STRING", "007"), "would be respelt");
  EXPECT_CONTAINS(stored_as("DECIMAL(30,20)", "0.12345678901234567891"), "would be rounded");
  EXPECT_EQ(stored_as("INT", "1.5"), "1.5");
  EXPECT_EQ(stored_as("DATETIME", "2027-01-31T10:00:00Z"), "2027-01-31T10:00:00Z");
  EXPECT_EQ(stored_as("", "007"), "007");
}

TEST_F(Sqlite, StrictColumnsAndRowidsRefuseByName) {
  run("CREATE TABLE t (id INTEGER PRIMARY KEY, name INT) STRICT");
  const Reasons reasons = insert({{"1", "1.5"}, {"x", "1"}});
  EXPECT_CONTAINS(reasons.at(0), "column \"name\" is int, and \"1.5\" is not a whole number");
  EXPECT_CONTAINS(reasons.at(1), "column \"id\"");
}

TEST_F(Sqlite, ConflictClauseOfTheTableReplacesNoOtherRow) {
  run("CREATE TABLE t (id TEXT PRIMARY KEY, name TEXT UNIQUE ON CONFLICT REPLACE)");
  EXPECT_TRUE(insert({{"1", "ann@x"}, {"2", "ann@x"}}).contains(1));
  EXPECT_EQ(select("SELECT id FROM t"), (Table{{"1"}}));
}

TEST_F(Sqlite, KeysAreComparedAsTheirIndexDoes) {
  run("CREATE TABLE t (id TEXT, name TEXT, UNIQUE (id COLLATE NOCASE))");
  insert({{"ab", "old"}});
  request.is_wanted = [](auto) { return false; };
  EXPECT_EQ(insert({{"Ab", "new"}}), Reasons{});
  EXPECT_EQ(select("SELECT * FROM t"), (Table{{"Ab", "new"}}));
}

TEST_F(Sqlite, KeyOfAnotherKindIsTheSameRowInAColumnWithoutAType) {
  run("CREATE TABLE t (id PRIMARY KEY, name)");
  run("INSERT INTO t VALUES (7, 'old'), ('8', 'old')");
  insert({{"007", "other"}, {"7", "new"}});
  request.layout.schema[0].type = Type::integer;
  remove({{"8", "old"}});
  EXPECT_EQ(select("SELECT * FROM t ORDER BY name"), (Table{{"7", "new"}, {"007", "other"}}));
}

TEST_F(Sqlite, TriggersRefuseWholeRecordsOrTheWholeLoad) {
  run("CREATE TABLE t (id TEXT PRIMARY KEY, name TEXT)");
  run("CREATE TRIGGER late AFTER INSERT ON t WHEN new.name = 'fail' BEGIN SELECT RAISE(FAIL, 'no way'); END");
  run("CREATE TRIGGER quiet BEFORE INSERT ON t WHEN new.name = 'skip' BEGIN SELECT RAISE(IGNORE); END");
  run("CREATE TRIGGER grave BEFORE INSERT ON t WHEN new.name = 'undo' BEGIN SELECT RAISE(ROLLBACK, 'stop'); END");
  const Reasons reasons = insert({{"1", "fail"}, {"2", "skip"}, {"3", "fine"}});
  EXPECT_CONTAINS(reasons.at(0), " answered: no way");
  EXPECT_CONTAINS(reasons.at(1), "ignored it");
  EXPECT_FAILS(insert({{"4", "fine"}, {"5", "undo"}, {"6", "fine"}}), "rolled the whole load back");
  EXPECT_EQ(select("SELECT id FROM t"), (Table{{"3"}}));
}

TEST_F(Sqlite, NothingArrivesBeforeCommit) {
  settings += "\ncreate = true";
  EXPECT_EQ(send(*open(), changes(Op::insert, {{"1", "Ann"}})), Reasons{});
  EXPECT_EQ(select("SELECT name FROM sqlite_schema"), Table{});
}

TEST_F(Sqlite, LockThatDoesNotComeFreeIsNamed) {
  db->begin();
  request.lease = std::chrono::seconds(0);
  EXPECT_FAILS(open(), "a.db: database is locked");
}

}  // namespace
}  // namespace sluice::connectors
