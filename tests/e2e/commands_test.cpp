#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/limits.h"
#include "support/program/project.h"

namespace sluice::test {
namespace {

class Commands : public ::testing::Test, protected Project {
 protected:
  void hold_people() {
    configure(people_job() + table_load());
    feed(0, 100);
    ASSERT_EQ(run().outcome(), "loaded +100 ~0 -0");
    feed(0, 60);
    ASSERT_EQ(run().outcome(), "held +0 ~0 -40");
  }

  [[nodiscard]] std::string rows() const { return db("SELECT COUNT(*) FROM people").at(0).at(0).value(); }
};

TEST_F(Commands, InitMakesAConfigThatRuns) {
  EXPECT_EQ(sluice("validate").exit, 2);
  ASSERT_EQ(sluice("init").exit, 0);
  EXPECT_EQ(sluice("validate --json").json("/valid"), "true");
  EXPECT_EQ(run().outcome(), "loaded +5 ~0 -0");
  EXPECT_EQ(sluice("check").exit, 0);
  EXPECT_EQ(sluice("init").exit, 2);
  EXPECT_EQ(std::filesystem::status(folder / ".sluice/state.db").permissions(), std::filesystem::perms(0600));
  EXPECT_EQ(folder.read(".sluice/.gitignore"), "*\n");
}

TEST_F(Commands, ShippedExampleRoutesFiltersAndHidesPasswords) {
  std::filesystem::copy(source_file("config"), folder / "config", std::filesystem::copy_options::recursive);
  std::filesystem::remove_all(folder / "config/data/out");
  EXPECT_EQ(run("students").outcome(), "loaded +57 ~0 -0");
  write("students.csv", read("students-day2.csv"));
  EXPECT_EQ(run("students").outcome(), "loaded +2 ~2 -1");
  const std::string changes = read("out/changes-2.jsonl");
  EXPECT_CONTAINS(changes, R"({"op":"insert","key":{"student_id":"061"},"before":null,"after":{"student_id":"061",)");
  EXPECT_CONTAINS(changes, R"("grade":9)");
  EXPECT_LACKS(changes, "062");
  EXPECT_LACKS(changes, "password");
}

TEST_F(Commands, SchemaAndTypesComeFromTheDeclaredSettings) {
  EXPECT_EQ(sluice("schema").json(
                "/properties/jobs/additionalProperties/properties/safeguard/properties/max_deletes/default"),
            "10%");
  EXPECT_EQ(sluice("types --json").json("/agents/0/roles"), R"(["source","destination"])");
}

TEST_F(Commands, BadUsageExitsTwoWithASuggestion) {
  configure(people_job() + table_load());
  for (const auto& [words, advice] :
       std::map<std::string, std::string>{{"rnu people", "Did you mean \"run\"?"},
                                          {"run peple", "Did you mean \"people\"?"},
                                          {"run", "JOB is missing; usage: sluice run JOB"},
                                          {"history people", "KEY is missing"},
                                          {"run people staff", "\"staff\" is one word too many"},
                                          {"run people --dry-run", "`sluice plan JOB`"},
                                          {"runs --limit", "--limit needs a value"},
                                          {"runs --json=1", "--json takes no value"},
                                          {"release people", "Did you mean \"approve\"?"},
                                          {"pause people", "\"job pause\" or \"queue pause\""},
                                          {"job paus people", "Did you mean \"pause\"?"},
                                          {"worker lst", "Did you mean \"list\"?"},
                                          {"run people --config config/jobs.toml", "is a file"},
                                          {"run people --jsn", "Did you mean \"--json\"?"},
                                          {"runs --limit x", "whole number"},
                                          {"baseline", "baseline move"},
                                          {"status --store state.db", "sqlite:PATH"},
                                          {"plan", "--all"}}) {
    const Ended ended = sluice(words);
    EXPECT_EQ(ended.exit, 2) << words;
    EXPECT_CONTAINS(ended.err, advice);
  }
  EXPECT_CONTAINS(sluice("changes --help").out, "--format");
}

TEST_F(Commands, FolderWithNoConfigGetsNoStore) {
  for (const char* words : {"runs", "audit", "queue list", "enqueue orders", "rollback people"}) {
    const Ended ended = sluice(words);
    EXPECT_EQ(ended.exit, 2) << words;
    EXPECT_CONTAINS(ended.err, "sluice init");
  }
  EXPECT_FALSE(folder.has(".sluice"));
  EXPECT_EQ(sluice("migrate").exit, 0);
  EXPECT_EQ(sluice("runs").out, "There are no runs.\n");
}

TEST_F(Commands, HeldJobIsNotLoadedFromAnotherFolder) {
  hold_people();
  Project elsewhere;
  elsewhere.environment["SLUICE_CONFIG"] = folder / "config";
  const Ended refused = elsewhere.run();
  EXPECT_EQ(refused.exit, 2);
  EXPECT_CONTAINS(refused.err, "keeps its baselines and holds in");
  EXPECT_FALSE(elsewhere.folder.has(".sluice"));
  elsewhere.environment["SLUICE_STORE"] = "sqlite:" + folder / ".sluice/state.db";
  EXPECT_EQ(elsewhere.run().json("/status"), "blocked");
}

TEST_F(Commands, PlanSaysThatAJobWithNoKeyAppends) {
  feed(0, 3);
  configure(people_job() + table_load());
  EXPECT_LACKS(sluice("plan people").out, "appends");
  configure("[jobs.people]\nextract = { agent = 'files', path = 'people.csv' }\n" + table_load());
  EXPECT_CONTAINS(sluice("plan people").out, "no `key`, so each run appends");
}

TEST_F(Commands, EnvironmentOverridesAndDisables) {
  configure(people_job() + table_load());
  folder.write("config/env/paused.toml", "[jobs.people]\nenabled = false");
  feed(0, 3);
  environment["SLUICE_ENV"] = "paused";
  EXPECT_EQ(run().exit, 2);
  EXPECT_EQ(sluice("status --json").json("/jobs/0/state"), "disabled");
  environment.clear();
  EXPECT_EQ(run().exit, 0);
}

TEST_F(Commands, PlanWritesNothingAndSaysWhatARunWouldDo) {
  configure(people_job() + table_load());
  feed(0, 100);
  const Ended first = sluice("plan people --json");
  EXPECT_EQ(first.outcome(), "planned +100 ~0 -0");
  EXPECT_CONTAINS(first.out, "no baseline");
  EXPECT_FALSE(folder.has(".sluice") || folder.has("config/db.sqlite"));

  run();
  const std::string store = folder.read(".sluice/state.db");
  feed(50, 100);
  const Ended second = sluice("plan --all --limit 1");
  EXPECT_EQ(second.exit, 3);
  EXPECT_CONTAINS(second.out, "max_deletes");
  EXPECT_CONTAINS(second.out, "name=\"name0\"");
  EXPECT_TRUE(folder.read(".sluice/state.db") == store);
}

TEST_F(Commands, HeldJobSaysWhyAndRefusesToRunUntilReleased) {
  hold_people();
  std::filesystem::remove(folder / "config/data/people.csv");
  for (const char* words : {"run people", "resync people", "status"}) {
    const Ended ended = sluice(words);
    EXPECT_EQ(ended.exit, words == std::string("status") ? 0 : 3);
    for (const char* part : {"30 over max_deletes = 10%", "sluice approve people", "sluice rollback people"})
      EXPECT_CONTAINS(ended.out, part);
  }
  EXPECT_EQ(run().json("/status"), "blocked");
  EXPECT_EQ(sluice("status --json").json("/jobs/0/state"), "held");
  EXPECT_EQ(sluice("approve people --run 1").exit, 1);
  EXPECT_EQ(rows(), "100");

  EXPECT_EQ(sluice("approve people --by ann --reason graduation --json").outcome(), "loaded +0 ~0 -40");
  EXPECT_EQ(rows(), "60");
  EXPECT_EQ(sluice("runs people --json").json("/3/decision"), R"({"by":"ann","reason":"graduation"})");
  EXPECT_CONTAINS(sluice("log --run 2").out, "approved by ann: graduation");
  EXPECT_EQ(sluice("status --json").json("/jobs/0/state"), "ok");
}

TEST_F(Commands, DecisionsAskFirstOnATerminal) {
  hold_people();
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const auto answer = [&](const std::string& words, std::string_view reply) {
    EXPECT_EQ(::write(terminal, reply.data(), reply.size()), reply.size());
    return wait(start(words, ptsname(terminal)));
  };
  const Ended declined = answer("approve people", "\n");
  EXPECT_EQ(declined.exit, 1);
  EXPECT_CONTAINS(declined.err, "40 to delete");
  EXPECT_EQ(answer("rollback people --json", "y\n").json("/status"), "rolled_back");
  EXPECT_EQ(rows(), "100");
  close(terminal);
}

TEST_F(Commands, ChangesShowOldAndNewValuesInEachFormat) {
  configure(people_job() + table_load());
  write("people.csv", "id,name\n1,Ann\n2,Bob\n");
  run();
  write("people.csv", "id,name\n1,=cmd()\n3,Cy\n");
  run();
  EXPECT_CONTAINS(sluice("changes people").out, "name: \"Ann\" → \"=cmd()\"");
  EXPECT_EQ(sluice("changes people --format csv").out, "_op,id,name\ninsert,3,Cy\nupdate,1,'=cmd()\ndelete,2,Bob\n");
  EXPECT_CONTAINS(sluice("changes people --format jsonl").out,
                  R"({"op":"delete","key":{"id":"2"},"before":{"id":"2","name":"Bob"},"after":null})");
  EXPECT_EQ(sluice("changes people --run 1 --json").json("/1/after/name"), "Bob");
}

TEST_F(Commands, ChangesOfSeveralLoadsMayBeWiderThanOneRecord) {
  configure(people_job() + table_load() + "[[jobs.people.loads]]\nagent = 'files'\npath = 'all.json'");
  std::string header = "id";
  std::string record = "1";
  for (size_t column = 1; column < limits::columns; ++column) {
    header += ",c" + std::to_string(column);
    record += ",v";
  }
  write("people.csv", header + "\n" + record + "\n");
  ASSERT_EQ(run().exit, 0);
  EXPECT_EQ(sluice("changes people --format csv").out,
            "_op,_load," + header + "\ninsert,db," + record + "\ninsert,files," + record + "\n");
}

TEST_F(Commands, ChangesOfSeveralLoadsNameTheirLoad) {
  configure(people_job() + table_load() +
            "columns = ['id']\n[[jobs.people.loads]]\nagent = 'files'\npath = 'all.json'");
  feed(1, 2);
  run();
  EXPECT_EQ(sluice("changes people --format csv").out, "_op,_load,id,name\ninsert,db,1,\ninsert,files,1,name1\n");
  EXPECT_EQ(sluice("changes people --json").json("/1/load"), "files");
  EXPECT_EQ(sluice("changes people --load db --json").json(""),
            R"([{"after":{"id":"1"},"before":null,"key":{"id":"1"},"op":"insert"}])");
}

}  // namespace
}  // namespace sluice::test
