#include <csignal>
#include <filesystem>
#include <fstream>

#include "support/program/project.h"

namespace sluice::test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

constexpr const char* table = R"({ agent = "db", table = "calls" })";
constexpr const char* copy = R"({ agent = "files", path = "out/{{batch}}.csv" })";

class Files : public ::testing::Test {
 protected:
  Files() {
    project.configure("");
    project.db("CREATE TABLE calls (id TEXT CHECK (id <> 'bad'), source TEXT)");
  }

  void configure(const std::string& extract, const std::string& loads, const std::string& more = "") const {
    project.configure(fmt::format(R"(
[jobs.people]
extract = {{ agent = "files", settle = "0s", {} }}
loads = [{}]
{})",
                                  extract, loads, more));
  }

  void configure_snapshots(const std::string& extract) const {
    configure(extract, R"({ agent = "db", table = "people", create = true })", "key = ['id']");
  }

  void snapshot(const std::string& name, int people) const {
    std::string text = "id\n";
    for (int id = 0; id < people; ++id) text += fmt::format("{}\n", id);
    project.write(name, text);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return project.folder / ("config/data/" + name); }
  [[nodiscard]] Names list(const std::string& folder) const { return project.folder.list("config/data/" + folder); }
  [[nodiscard]] std::string calls() const {
    return project.db("SELECT COALESCE(GROUP_CONCAT(id), '') FROM calls")[0][0].value_or("");
  }
  [[nodiscard]] std::string people() const { return project.db("SELECT COUNT(*) FROM people")[0][0].value_or(""); }

  void age(const std::string& name, int days) const {
    project.write(name, "old");
    fs::last_write_time(path(name), fs::file_time_type::clock::now() - std::chrono::days(days));
  }

  Project project;
};

TEST_F(Files, EachIsOneDeliveryInNameOrderAndIsThenMoved) {
  configure("path = 'in/**/*.csv', after = 'move', file_column = 'source'", fmt::format("{}, {}", table, copy));
  project.write("in/x/b.csv", "id\n3\n");
  project.write("in/a.csv", "id\n1\n2\n");
  EXPECT_EQ(project.sluice("plan people --json").outcome(), "planned +2 ~0 -0");
  EXPECT_EQ(project.run().outcome(), "loaded +3 ~0 -0");
  EXPECT_EQ(project.db("SELECT id, source FROM calls", 2), (Table{{"1", "a.csv"}, {"2", "a.csv"}, {"3", "x/b.csv"}}));
  EXPECT_EQ(list("out").size(), 2U);
  EXPECT_EQ(project.run().outcome(), "loaded +0 ~0 -0");

  project.write("in/a.csv", "id\n4\n");
  EXPECT_EQ(project.run().outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(project.read("in/done/a.csv"), "id\n1\n2\n");
  EXPECT_EQ(list("in/done").size(), 3U);
}

TEST_F(Files, BadOnesAreSetAsideAndTheRestGoOn) {
  configure("path = 'in/*.csv', after = 'delete'", table);
  project.write("in/a.csv", "id\n1\n\"2");
  project.write("in/b.csv", "id\n3\nbad\n");
  project.write("in/c.csv", "other\n4\n");
  EXPECT_EQ(project.run().exit, 1);
  project.write("in/d.csv", "");
  project.write("in/e.csv", "id\n5\n");
  EXPECT_EQ(project.run().outcome(), "partial +1 ~0 -0");
  EXPECT_EQ(calls(), "5");
  EXPECT_EQ(list("in"), Names{"set-aside"});
  const Ended listed = project.sluice("files list people --json");
  EXPECT_EQ(listed.json("/1/path"), "in/set-aside/b.csv");
  EXPECT_CONTAINS(listed.json("/1/error"), "CHECK");

  project.write("in/set-aside/c.csv", "id\n4\n");
  EXPECT_EQ(project.sluice("files replay people e.csv").exit, 1);
  EXPECT_EQ(project.sluice("files replay people c.csv").exit, 0);
  EXPECT_EQ(project.run().outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(list("in/set-aside"), (Names{"a.csv", "b.csv", "d.csv"}));
}

TEST_F(Files, RunIsRetriedOnlyIfOneStillWaits) {
  configure("path = 'in/*.csv'", table, "retries = 1\nretry_backoff = '1ms'");
  project.write("in/a.csv", "id\n\"1");
  const pid_t worker = project.start("worker");
  const auto trigger = [&] {
    const Ended ended = project.sluice("trigger people --wait --json");
    return ended.json("/status") + " " + ended.json("/run");
  };
  EXPECT_EQ(trigger(), "failed 1");
  project.write("in/b.csv", "id\n\"2");
  project.write("in/c.csv", "id\n3\n");
  project.db("ALTER TABLE calls RENAME TO away");
  EXPECT_EQ(trigger(), "failed 3");
  kill(worker, SIGTERM);
  project.wait(worker);
}

TEST_F(Files, ExtractThatFailsLateLeavesNoDraft) {
  std::string text = "id\n";
  for (int id = 0; id < 500'000; ++id) text += fmt::format("{}\n", id);
  project.write("a.csv", text + "1,2\n");
  project.write("out/other", "");
  for (const char* extract : {"path = 'a.csv'", "path = '*.csv'"}) {
    project.configure(fmt::format("[jobs.people]\nextract = {{ agent = 'files', {} }}\nloads = [{}]", extract, copy));
    EXPECT_EQ(project.run().exit, 1);
    EXPECT_EQ(list("out"), Names{"other"});
  }
}

TEST_F(Files, MendedOneSkipsTheLoadsThatHaveItAndANewOneOfItsNameDoesNot) {
  configure("path = 'calls.csv', after = 'move'", fmt::format("{}, {}", table, copy));
  project.write("calls.csv", "id\n1\n2\nbad\n");
  EXPECT_EQ(project.run().exit, 4);
  project.write("calls.csv", "id\n4\n5\n");
  EXPECT_EQ(project.run().outcome(1), "loaded +2 ~0 -0");
  project.write("calls.csv", "id\n1\n2\n3\n");
  EXPECT_EQ(project.run().outcome(1), "loaded +0 ~0 -0");
  EXPECT_EQ(calls(), "4,5,1,2,3");
  EXPECT_EQ(project.sluice("files list people --json").out, "[]\n");
}

TEST_F(Files, TheyWaitForALoadThatIsDownWhileTheOthersGoOn) {
  configure("path = 'in/*.csv', after = 'delete'", fmt::format("{}, {}", table, copy));
  project.db("ALTER TABLE calls RENAME TO away");
  for (int id = 1; id <= 5; ++id) project.write(fmt::format("in/{}.csv", id), fmt::format("id\n{}\n", id));
  EXPECT_EQ(project.run().outcome(1), "partial +5 ~0 -0");
  EXPECT_EQ(list("in").size(), 5U);
  project.db("ALTER TABLE away RENAME TO calls");
  EXPECT_EQ(project.run().outcome(1), "loaded +0 ~0 -0");
  EXPECT_EQ(calls(), "1,2,3,4,5");
  EXPECT_EQ(list("in"), Names{});
}

TEST_F(Files, TheyWaitForAFurtherExtract) {
  configure(
      "path = 'in/*.csv', after = 'delete'",
      R"({ agent = "db", table = "calls", columns = ["id"] }, { agent = "files", path = "out/{{batch}}.csv", from = "extract" })",
      R"(extracts.names = { agent = "files", path = "names.csv" }
steps = [{ type = "lookup", with = "names", on = ["id"] }])");
  project.write("in/a.csv", "id\n1\n");
  EXPECT_EQ(project.run().outcome(1), "partial +1 ~0 -0");
  EXPECT_CONTAINS(project.sluice("log --agent db").out, "load \"db\" failed");
  project.write("names.csv", "id,name\n1,Ann\n");
  EXPECT_EQ(project.run().outcome(1), "loaded +0 ~0 -0");
  EXPECT_EQ(calls(), "1");
}

TEST_F(Files, OneWithRejectedRecordsIsNotDeleted) {
  configure("path = 'in/*.csv', after = 'delete'", table,
            R"(steps = [{ type = "check", rules = { small = "id < '2'" } }])");
  project.write("in/a.csv", "id\n1\n2\n");
  EXPECT_EQ(project.run().outcome(), "partial +1 ~0 -0");
  EXPECT_EQ(project.read("in/set-aside/a.csv"), "id\n1\n2\n");
  EXPECT_EQ(project.run().outcome(), "loaded +0 ~0 -0");
}

TEST_F(Files, OneThatIsOpenForWritingIsLeft) {
  configure("path = 'in/*.csv', after = 'delete'", table);
  project.write("in/a.csv", "id\n1\n");
  std::ofstream writer(path("in/a.csv"), std::ios::app);
  EXPECT_CONTAINS(project.run().err, "still being written");
  writer << "2\n";
  writer.close();
  EXPECT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
}

TEST_F(Files, RenamedJobDoesNotAppendKeptOnesAgain) {
  const auto run_as = [&](const std::string& job, const std::string& loads) {
    project.configure(fmt::format(
        "[jobs.{}]\nextract = {{ agent = 'files', settle = '0s', path = 'in/*.csv', after = 'keep' }}\nloads = [{}]",
        job, loads));
    return project.run(job);
  };
  project.write("in/a.csv", "id\n1\n");
  EXPECT_EQ(run_as("people", table).exit, 0);
  project.write("in/b.csv", "id\n2\n");
  EXPECT_CONTAINS(run_as("both", fmt::format("{}, {}", table, copy)).all(), "sluice job forget people");
  EXPECT_EQ(run_as("pupils", table).exit, 0);
  EXPECT_EQ(calls(), "1,2");
  EXPECT_EQ(run_as("copies", copy).exit, 0);
  EXPECT_EQ(list("out").size(), 2U);
}

TEST_F(Files, RacingRunsTakeEachOnce) {
  configure("path = 'in/*.csv', after = 'move'", table);
  for (int id = 1; id <= 9; ++id) project.write(fmt::format("in/{}.csv", id), fmt::format("id\n{}\n", id));
  const std::vector runs{project.start("run people"), project.start("run people"), project.start("run people")};
  for (const pid_t run : runs) project.wait(run);
  EXPECT_EQ(calls(), "1,2,3,4,5,6,7,8,9");
}

TEST_F(Files, BytesAreForwardedUnderTheirName) {
  configure("path = 'in/*', format = 'bytes'", R"({ agent = "files", path = "out/{{file}}" })");
  const std::string content("\xFF\0\"\r\n", 5);
  project.write("in/a.csv.gz", content);
  EXPECT_EQ(project.run().outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(project.read("out/a.csv.gz"), content);
}

TEST_F(Files, NameWithBracketsIsOneFile) {
  configure("path = 'calls[1].csv'", table);
  project.write("calls[1].csv", "id\n1\n");
  project.run();
  project.run();
  EXPECT_EQ(calls(), "1,1");
}

TEST_F(Files, HoldStopsTheLineUntilItIsDecided) {
  configure_snapshots("path = 'in/*.csv', after = 'move'");
  snapshot("in/1.csv", 20);
  snapshot("in/2.csv", 2);
  snapshot("in/3.csv", 10);
  EXPECT_EQ(project.run().exit, 3);
  EXPECT_EQ(project.run().json("/status"), "blocked");
  EXPECT_EQ(project.sluice("rollback people").exit, 0);
  EXPECT_EQ(list("in/set-aside"), Names{"2.csv"});
  EXPECT_EQ(project.run().exit, 3);
  EXPECT_EQ(project.sluice("approve people").exit, 0);
  EXPECT_EQ(list("in/done"), (Names{"1.csv", "3.csv"}));
  EXPECT_EQ(project.run().exit, 0);
  EXPECT_EQ(people(), "10");
}

TEST_F(Files, BadSnapshotShowsInTheLastRunAndCannotUndoANewerOne) {
  configure_snapshots("path = 'in/*.csv'");
  project.write("in/1.csv", "id\n1\n1\n");
  snapshot("in/2.csv", 20);
  EXPECT_CONTAINS(project.run().json("/error"), "in/1.csv was set aside");
  snapshot("in/1.csv", 19);
  project.sluice("files replay people");
  EXPECT_CONTAINS(project.run().json("/error"), "would undo the newer snapshot in/2.csv");
  EXPECT_EQ(project.sluice("resync people").exit, 0);
  EXPECT_EQ(people(), "20");
  project.sluice("files replay people --force");
  EXPECT_EQ(project.run().outcome(), "loaded +0 ~0 -1");
}

TEST_F(Files, RefusedChangeOfADeltaIsSentAgainWithNoFile) {
  project.db("CREATE TABLE people (id TEXT PRIMARY KEY)");
  project.db("CREATE TRIGGER fussy BEFORE INSERT ON people WHEN NEW.id = '1' BEGIN SELECT RAISE(ABORT, 'no'); END");
  configure_snapshots("path = 'in/*.csv', after = 'delete', delta = true");
  snapshot("in/1.csv", 3);
  EXPECT_EQ(project.run().outcome(), "partial +2 ~0 -0");
  EXPECT_EQ(list("in"), Names{});
  project.db("DROP TRIGGER fussy");
  EXPECT_EQ(project.run().outcome(), "loaded +1 ~0 -0");
  project.db("DELETE FROM people");
  EXPECT_EQ(project.sluice("resync people").exit, 0);
  EXPECT_EQ(people(), "3");
}

TEST_F(Files, JobDoesNotTakeItsOwnOutput) {
  project.write("a.csv", "id\n1\n");
  configure("path = '**/*.csv'", copy);
  EXPECT_CONTAINS(project.run().json("/error"), "its own output");
  configure("path = '**/*.csv', move_to = 'out'", copy);
  EXPECT_EQ(project.run().outcome(), "loaded +1 ~0 -0");
}

TEST_F(Files, SettingsThatCannotWorkAreReported) {
  configure("path = 'in/*.csv', move_to = 'in/', columns = ['id']", R"({ agent = "files", remove = "../*" })");
  const std::string problems = project.sluice("validate").all();
  for (const char* part : {"could be taken again", "stay inside it", "older_than"}) EXPECT_CONTAINS(problems, part);
  configure("path = 'in/*.csv', columns = ['id']", R"({ agent = "db", table = "calls", columns = ["idd"] })");
  EXPECT_CONTAINS(project.sluice("validate").all(), "idd");
}

TEST_F(Files, RemovalTakesOnlyOldFilesThatMatch) {
  project.configure(R"(
[jobs.tidy]
kind = "action"
params = { folder = "out" }
loads = [{ agent = "files", remove = "{{folder}}/**/*.csv", older_than = "30d", keep_newest = 2 }])");
  age("out/new.csv", 29);
  age("out/newest-old.csv", 31);
  for (const char* name : {"out/a.csv", "out/x/b.csv", "out/c.txt", "out/.sluice-d.csv", "../other/e.csv"})
    age(name, 40);
  fs::create_directory_symlink(path("../other"), path("out/link"));
  fs::create_symlink(path("../other/e.csv"), path("out/link.csv"));
  EXPECT_EQ(project.sluice("run tidy --json --param folder=*").outcome(), "loaded +0 ~0 -0");
  EXPECT_CONTAINS(project.sluice("plan tidy").all(), "only a run can tell");
  EXPECT_EQ(project.run("tidy").outcome(), "loaded +0 ~0 -2");
  EXPECT_EQ(list("out"), (Names{".sluice-d.csv", "c.txt", "link", "link.csv", "new.csv", "newest-old.csv", "x"}));
  EXPECT_EQ(list("../other"), Names{"e.csv"});
}

TEST_F(Files, RemovalSparesTheConfigAndTheStore) {
  project.configure(R"(
[agents.all]
type = "files"
root = "."
[jobs.tidy]
kind = "action"
loads = [{ agent = "all", remove = "data/store/*", older_than = "0s" }, { name = "top", agent = "all", remove = "*.toml", older_than = "0s" }])");
  age("store/old", 1);
  project.environment["SLUICE_STORE"] = "sqlite:" + path("store/state.db");
  EXPECT_EQ(project.run("tidy").outcome(), "loaded +0 ~0 -1");
  EXPECT_EQ(project.run("tidy").json("/run"), "2");
}

}  // namespace
}  // namespace sluice::test
