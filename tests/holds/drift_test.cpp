#include <fmt/format.h>

#include <csignal>

#include "repair_support.h"
#include "sql/connect.h"
#include "support/mysql/mysql_database.h"

namespace sluice::test {
namespace {

std::string drift_counts(const Ended& drift, int load = 0) {
  const auto count = [&](const char* name) { return drift.json(fmt::format("/loads/{}/{}", load, name)); };
  return fmt::format("exit {}: ~{} -{} +{}", drift.exit, count("edited"), count("removed"), count("others"));
}

class Drifting : public ::testing::Test {
 protected:
  void start(const std::string& config = people_job() + table_load()) {
    project.configure(config);
    feed_people(project, "1,ann 2,bob 3,cy");
    const Ended run = project.run();
    ASSERT_EQ(run.exit, 0) << run.all();
  }

  Ended drift(const std::string& more = "") { return project.sluice("drift people --json " + more); }

  /// Loads two records into a column of each type, of which one has the value and the other an empty cell.
  void expect_clean(sql::Connection& db, const std::string& agent,
                    const std::vector<std::pair<std::string, std::string>>& cells) {
    std::string definition;
    std::string header = "ID";
    std::string values = "7";
    std::string blanks = "8";
    for (size_t i = 0; i < cells.size(); ++i) {
      definition += fmt::format(", c{} {} NULL", i, cells[i].first);
      header += fmt::format(",C{}", i);
      values += "," + cells[i].second;
      blanks += cells[i].first == "JSON" ? ",null" : ",";
    }
    db.execute("CREATE TABLE people (id INT PRIMARY KEY" + definition + ")");
    project.configure(agent + people_job() + "extract.types = { c0 = 'boolean', c1 = 'decimal', c2 = 'timestamp' }\n" +
                      "loads = [{ agent = 'sql', table = 'people' }]\n");
    project.write("people.csv", fmt::format("{}\n{}\n{}\n", header, values, blanks));
    const Ended run = project.run();
    ASSERT_EQ(run.outcome(), "loaded +2 ~0 -0") << run.all();
    const Ended clean = drift();
    EXPECT_EQ(drift_counts(clean), "exit 0: ~0 -0 +0") << clean.all();

    db.execute("UPDATE people SET c1 = 1.51 WHERE id = 7");
    EXPECT_CONTAINS(project.sluice("drift people").out, "C1: expected 1.50, found 1.51\n");
    EXPECT_EQ(drift("--repair").json("/repair/loads/0/updated"), "1");
    EXPECT_EQ(drift().exit, 0);
  }

  Project project;
};

TEST_F(Drifting, ReportsAndRepairsOnlyWhatOthersHaveChanged) {
  start();
  EXPECT_EQ(drift_counts(drift()), "exit 0: ~0 -0 +0");
  project.db("UPDATE people SET name = 'x' WHERE id = '1'");
  project.db("DELETE FROM people WHERE id = '2'");
  project.db("INSERT INTO people VALUES ('9', 'theirs')");
  const Ended found = drift();
  EXPECT_EQ(drift_counts(found), "exit 5: ~1 -1 +1");
  EXPECT_EQ(found.json("/loads/0/records/0/expected/name") + found.json("/loads/0/records/0/found/name"), "annx");
  EXPECT_EQ(found.json("/loads/0/records/1/key/id"), "2");
  EXPECT_LACKS(project.sluice("runs --json").out, "\"run\":2");

  project.write("people.csv", "it is never read");
  EXPECT_EQ(answer_on_terminal(project, "drift people --repair", "n").exit, 1);
  const Ended repaired = drift("--repair --by jo");
  EXPECT_EQ(repaired.exit, 0) << repaired.all();
  EXPECT_EQ(repaired.json("/repair/loads/0/updated"), "2");
  EXPECT_EQ(rows_in(project), "1,ann 2,bob 3,cy 9,theirs");
  EXPECT_EQ(project.sluice("audit --json").json("/0/action"), "repair");
}

TEST_F(Drifting, NoSqliteTypeShowsDriftByItself) {
  project.configure("");
  expect_clean(*sql::open_sqlite(project.folder / "config/own.db", {.access = sql::SqliteOptions::Access::create}),
               "[agents.sql]\ntype = 'sqlite'\npath = 'own.db'\n",
               {{"BOOLEAN", "yes"},
                {"NUMERIC", "1.50"},
                {"DATETIME", "2027-01-31T14:05:00Z"},
                {"INT", "007"},
                {"REAL", "2"},
                {"REAL", "0.1"},
                {"DECIMAL(5,2)", "3.00"},
                {"CHAR(9)", "\"a \""},
                {"BLOB", "7"},
                {"", "1.50"},
                {"DATE", "2027-01-31"},
                {"INT", "n/a"},
                {"NUMERIC", "1e20"},
                {"TEXT", "é"}});
}

TEST_F(Drifting, NoMysqlTypeShowsDriftByItself) {
  const MysqlDatabase server;
  const auto db = server.connect();
  std::vector<std::pair<std::string, std::string>> cells{{"BOOLEAN", "yes"},
                                                         {"DECIMAL(9,4)", "1.50"},
                                                         {"TIMESTAMP(3)", "2027-01-31T14:05:00.5+01:00"},
                                                         {"INT(5) ZEROFILL", "007"},
                                                         {"BIGINT UNSIGNED", "18446744073709551615"},
                                                         {"FLOAT", "0.1"},
                                                         {"DOUBLE", "1e20"},
                                                         {"DOUBLE(8,2)", "2.5"},
                                                         {"BIT(9)", "300"},
                                                         {"YEAR", "2027"},
                                                         {"DATE", "2027-01-31 00:00"},
                                                         {"DATETIME(6)", "2027-01-31"},
                                                         {"TIME(2)", "4:05"},
                                                         {"CHAR(9)", "ab"},
                                                         {"VARCHAR(9) CHARACTER SET latin1", "é"},
                                                         {"BINARY(2)", "ab"},
                                                         {"BLOB", "ab"},
                                                         {"ENUM('a','b')", "b"},
                                                         {"SET('b','a')", "\"a,b\""},
                                                         {"JSON", R"("{""b"":1.10,  ""a"":[]}")"}};
  if (contains(*query(*db, "SELECT VERSION()")[0][0], "MariaDB"))
    cells.insert(cells.end(), {{"UUID", "123E4567E89B12D3A456426614174000"}, {"INET6", "2001:DB8:0:0:0:0:0:1"}});
  expect_clean(*db, fmt::format("[agents.sql]\ntype = 'mysql'\nurl = '{}'\n", server.url()), cells);
}

TEST_F(Drifting, NoFileFormatShowsDriftByItselfAndEachShowsAnEdit) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"a.csv", "spreadsheet = true"},
      {"b.tsv", "header = false\nencoding = 'windows-1252'"},
      {"c.json", ""},
      {"d.jsonl", ""},
      {"e.xml", "attributes = ['id']"},
      {"f.dat", "format = 'fixed'\nfields = [{ name = 'id', width = 3 }, { name = 'name', width = 9 }]"},
      {"g-{{run}}.csv.gz", ""}};
  std::string config = people_job() + "extract.types = { n = 'decimal' }\n";
  for (const auto& [path, more] : files)
    config +=
        fmt::format("[[jobs.people.loads]]\nagent = 'files'\nname = '{}'\npath = '{}'\n{}\n", path[0], path, more);
  project.configure(config);
  project.write("people.csv", "id,name,n\n1,ann,1.50\n2,=é,\n3,\" b \",-0\n4,,7\n");
  ASSERT_EQ(project.run().exit, 0);
  const Ended clean = drift();
  for (int load = 0; load < std::ssize(files); ++load) EXPECT_EQ(drift_counts(clean, load), "exit 0: ~0 -0 +0") << load;

  for (const auto& [path, more] : std::span(files).first(files.size() - 1)) {
    std::string text = project.read(path);
    replace_all(text, "ann", "eve");
    project.write(path, text);
  }
  const Ended edited = drift();
  for (int load = 0; load + 1 < std::ssize(files); ++load)
    EXPECT_EQ(drift_counts(edited, load), "exit 5: ~1 -0 +0") << load;
  EXPECT_EQ(drift("--repair").exit, 0);
  EXPECT_EQ(drift().exit, 0);
}

TEST_F(Drifting, ARepairDoesNotDropOtherRecordsFromAFile) {
  start(people_job() + "loads = [{ agent = 'files', path = 'out.csv' }]\n");
  project.write("out.csv", "id,name\n1,ann\n2,bob\n9,theirs\n,blank\n");
  EXPECT_EQ(drift_counts(drift()), "exit 5: ~0 -1 +2");
  EXPECT_CONTAINS(drift("--repair").all(), "would drop the 2 records");
  EXPECT_CONTAINS(project.read("out.csv"), "theirs");
}

TEST_F(Drifting, AMissingTableIsMadeAgainAndAMissingColumnIsNamed) {
  start();
  project.db("DROP TABLE people");
  EXPECT_EQ(drift().json("/loads/0/exists"), "false");
  EXPECT_EQ(drift("--repair").exit, 0);
  EXPECT_EQ(rows_in(project), "1,ann 2,bob 3,cy");
  project.db("ALTER TABLE people RENAME COLUMN name TO names");
  const Ended failed = drift();
  EXPECT_EQ(failed.exit, 1);
  EXPECT_CONTAINS(failed.json("/loads/0/error"), "no column \"name\"");
}

TEST_F(Drifting, ASoftDeleteCountsAsRemovedAndARespeltKeyAsEdited) {
  project.configure("");
  project.db("CREATE TABLE people (name TEXT COLLATE NOCASE PRIMARY KEY, id TEXT, gone TEXT)");
  start(people_job() + table_load() +
        "key = ['name']\non_delete = { set = { gone = '{{date}}' }, restore = { gone = { null = true } } }\n");
  project.db("UPDATE people SET name = 'ANN' WHERE id = '1'");
  project.db("UPDATE people SET gone = 'today' WHERE id = '2'");
  EXPECT_EQ(drift_counts(drift("--repair")), "exit 0: ~1 -1 +0");
  EXPECT_EQ(rows_in(project), "ann,1 bob,2 cy,3");
  EXPECT_EQ(drift().exit, 0);
}

TEST_F(Drifting, SensitiveValuesAreHidden) {
  start(people_job() + "sensitive = ['name']\n" + table_load() + "columns = ['id', 'name']\n");
  project.db("UPDATE people SET name = 'leaked' WHERE id = '1'");
  project.db("DELETE FROM people WHERE id = '2'");
  const std::string said = drift().all() + project.sluice("drift people --repair").all();
  EXPECT_CONTAINS(said, "[hidden, changed]");
  for (const char* value : {"leaked", "ann", "bob"}) EXPECT_LACKS(said, value);
}

TEST_F(Drifting, ARepairRespectsHoldsAndProtect) {
  start(people_job() + "safeguard.protect = \"id = '1'\"\n" + table_load());
  project.db("UPDATE people SET name = 'x'");
  feed_people(project, "");
  project.configure(people_job() + table_load());
  ASSERT_EQ(project.run().exit, 3);
  EXPECT_EQ(drift("--repair").exit, 3);
  project.sluice("rollback people");
  project.configure(people_job() + "safeguard.protect = \"id = '1'\"\n" + table_load());
  const Ended repaired = drift("--repair");
  EXPECT_EQ(repaired.json("/repair/loads/0/protected"), "1");
  EXPECT_EQ(repaired.exit, 5);
  EXPECT_EQ(rows_in(project), "1,x 2,bob 3,cy");
}

TEST_F(Drifting, ARepairLeavesTheChangesOfADeltaPending) {
  start(people_job() + "extract.delta = true\n" + table_load());
  project.db("CREATE TRIGGER no BEFORE INSERT ON people BEGIN SELECT RAISE(ABORT, 'no'); END");
  feed_people(project, "4,di");
  ASSERT_EQ(project.run().exit, 4);
  project.db("DROP TRIGGER no");
  project.db("UPDATE people SET name = 'x' WHERE id = '1'");
  EXPECT_EQ(drift("--repair").exit, 0);
  EXPECT_EQ(rows_in(project), "1,ann 2,bob 3,cy");
  feed_people(project, "");
  EXPECT_EQ(project.run().outcome(), "loaded +1 ~0 -0");
}

TEST_F(Drifting, WhatCannotBeReadBackIsNotCalledClean) {
  const std::string config =
      people_job() + "[[jobs.people.loads]]\nagent = 'files'\npath = '{{run}}.csv'\nwrite = 'changes'\n";
  start(config);
  const Ended ended = project.sluice("drift people");
  EXPECT_EQ(ended.exit, 1);
  EXPECT_CONTAINS(ended.out, "cannot be read back");
  project.configure(config + "baseline = 'destination'\n");
  EXPECT_CONTAINS(project.sluice("validate").all(), "jobs.toml:9");
}

class Adopting : public ::testing::Test {
 protected:
  /// The table has the ids below 100, as `Project::feed` writes them.
  Adopting() {
    project.configure(people_job() + "baseline = 'destination'\n" + table_load());
    project.db("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT)");
    project.db(
        "WITH n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 99) INSERT INTO people SELECT i, 'name' || i FROM "
        "n");
  }

  std::string count(const std::string& where) const {
    return *project.db("SELECT count(*) FROM people WHERE " + where)[0][0];
  }

  Project project;
};

TEST_F(Adopting, APlanSaysThatATableWhichCannotBeReadWouldFailTheRun) {
  project.db("DROP TABLE people");
  project.db("CREATE TABLE people (unrelated TEXT)");
  project.feed(5, 102);
  EXPECT_CONTAINS(project.sluice("plan people").out, "a run would fail");
}

TEST_F(Adopting, TheFirstRunSendsOnlyDifferencesAndNeverDeletesTheOthers) {
  project.db("UPDATE people SET name = 'old' WHERE id = 50");
  project.feed(5, 102);
  const Ended plan = project.sluice("plan people --limit 5");
  EXPECT_CONTAINS(plan.out, "95 to adopt, 5 not in the source");
  EXPECT_CONTAINS(plan.out, "name: \"old\" → \"name50\"");
  const Ended run = project.run();
  EXPECT_EQ(run.outcome(), "loaded +2 ~1 -0");
  EXPECT_CONTAINS(run.json("/warnings"), "did not adopt id \\\"4\\\"");
  EXPECT_CONTAINS(project.sluice("undo people").all(), "its first load");
  EXPECT_EQ(project.sluice("history people 50 --json").json("/loads/0/changes/0/status"), "adopted");
  project.feed(7, 102);
  EXPECT_EQ(project.run().outcome(), "loaded +0 ~0 -2");
  EXPECT_EQ(count("id < 7"), "5");
  EXPECT_EQ(drift_counts(project.sluice("drift people --json")), "exit 0: ~0 -0 +5");
}

TEST_F(Adopting, TheFirstRunIsGuardedAndCanBeRolledBackOrApproved) {
  project.db("UPDATE people SET name = 'old' WHERE id < 40");
  project.feed(0, 100);
  EXPECT_EQ(project.run().outcome(), "held +0 ~40 -0");
  ASSERT_EQ(project.sluice("rollback people").exit, 0);
  EXPECT_EQ(project.run().exit, 3);
  EXPECT_EQ(project.sluice("approve people --json").outcome(), "loaded +0 ~40 -0");
  project.feed(0, 99);
  EXPECT_EQ(project.run().outcome(), "loaded +0 ~0 -1");
}

TEST_F(Adopting, AFeedThatMatchesAlmostNothingHoldsButAnEmptyTableDoesNot) {
  project.feed(98, 100);
  EXPECT_EQ(project.run().json("/trips/0/limit"), "adoption");
  project.sluice("rollback people");
  project.db("DELETE FROM people");
  EXPECT_EQ(project.sluice("plan people --json").outcome(), "planned +2 ~0 -0");
  project.db("DROP TABLE people");
  project.feed(0, 50);
  EXPECT_EQ(project.run().outcome(), "loaded +50 ~0 -0");
}

TEST_F(Adopting, ARenamedJobStillHolds) {
  project.feed(0, 100);
  project.run();
  project.configure(people_job("pupils") + table_load("pupils") + "baseline = 'destination'\n");
  EXPECT_EQ(project.run("pupils").json("/trips/0/limit"), "renamed");
}

TEST_F(Adopting, WhatWasAdoptedOutlastsACrash) {
  project.feed(0, 101);
  auto writer = sql::open_sqlite(project.folder / "config/db.sqlite", {});
  writer->begin();
  project.sluice("migrate");
  const pid_t process = project.start("run people");
  await_true([&] { return project.sluice("baseline list --json").json("/0/records") == "100"; });
  kill(process, SIGKILL);
  project.wait(process);
  writer.reset();
  project.feed(1, 101);
  EXPECT_EQ(project.run().outcome(), "loaded +1 ~0 -1");
}

TEST_F(Adopting, AFileThatHasOtherRecordsHolds) {
  project.configure(people_job() + "loads = [{ agent = 'files', path = 'out.csv', baseline = 'destination' }]\n");
  project.write("out.csv", "name,id\nann,1\nold,2\ntheirs,9\n");
  feed_people(project, "1,ann 2,bob");
  EXPECT_CONTAINS(project.run().json("/trips/0/message"), "approving drops");
  project.sluice("rollback people");
  project.write("out.csv", "name,id\nann,1\nold,2\n");
  EXPECT_EQ(project.run().outcome(), "loaded +0 ~1 -0");
  EXPECT_EQ(project.read("out.csv"), "id,name\n1,ann\n2,bob\n");
}

}  // namespace
}  // namespace sluice::test
