#include <csignal>
#include <thread>

#include "fleet/await.h"
#include "support/program/project.h"

namespace sluice::test {
namespace {

/// A real process is stopped in the middle of a load: a lock on one row of its MySQL table makes it wait there.
class Signals : public ::testing::TestWithParam<sql::Dialect>, protected Project {
 protected:
  void configure_job(const std::string& job) const {
    configure(job + "\n[[jobs.people.loads]]\nagent = 'lms'\ntable = 'people'\ncreate = true\n" +
              "[agents.lms]\ntype = 'mysql'\nurl = '" + server.url() + "'");
  }

  void SetUp() override {
    environment["SLUICE_STORE"] = store.url();
    configure_job(people_job() + "safeguard.enabled = false");
    feed(0, 100);
    ASSERT_EQ(run().outcome(), "loaded +100 ~0 -0");
  }

  /// Starts a run that adds ids 100 to 199 and then waits to delete id 0.
  pid_t start_stuck_run(const std::string& command = "run") {
    blocker->begin();
    query(*blocker, "SELECT id FROM people WHERE id = '0' FOR UPDATE");
    feed(1, 200);
    const pid_t process = start(command + " people --json");
    await("the run's delete", [&] { return is_running("%''0''%FOR UPDATE"); });
    return process;
  }

  bool is_running(const std::string& statement) {
    return !query(*watcher,
                  "SELECT id FROM information_schema.processlist WHERE id <> CONNECTION_ID()"
                  " AND db = DATABASE() AND info LIKE '" +
                      statement + "'")
                .empty();
  }

  Table extent() { return query(*server.connect(), "SELECT COUNT(*), MIN(id + 0), MAX(id + 0) FROM people", 3); }

  TestStore store{GetParam()};
  MysqlDatabase server;
  std::unique_ptr<sql::Connection> blocker = server.connect();
  std::unique_ptr<sql::Connection> watcher = server.connect();
};

TEST_P(Signals, RunAfterAKillRecoversByItself) {
  const pid_t victim = start_stuck_run();
  EXPECT_EQ(sluice("status --json").json("/jobs/0/state"), "running");
  kill(victim, SIGKILL);
  EXPECT_EQ(wait(victim).exit, -SIGKILL);
  blocker->rollback();
  EXPECT_EQ(sluice("status --json").json("/jobs/0/state"), "failed");

  feed(0, 150);
  EXPECT_EQ(run().outcome(), "loaded +50 ~1 -50");
  EXPECT_EQ(extent(), (Table{{"150", "0", "149"}}));
  EXPECT_EQ(sluice("runs --json").json("/1/status"), "failed");
}

TEST_P(Signals, TerminatedCommandEndsItsSourcesQuery) {
  // A server notices that the client of a SLEEP has gone, but not that of a query which is busy.
  configure_job(
      "[jobs.people]\nkey = ['id']\nextract.agent = 'lms'\n"
      "extract.query = \"SELECT BENCHMARK(2000000000, MD5('x')) AS id, 'a' AS name\"");
  for (const char* words : {"plan people", "preview people", "run people"}) {
    const pid_t process = start(words);
    await("the query", [&] { return is_running("%BENCHMARK%"); });
    kill(process, SIGTERM);
    EXPECT_NE(wait(process).exit, 0);
    await("the query's end", [&] { return !is_running("%BENCHMARK%"); });
  }
  EXPECT_EQ(sluice("runs --json").json("/0/error"), "it was interrupted");
}

TEST_P(Signals, TerminatedRunReportsAndThenEndsByItsSignal) {
  const pid_t victim = start_stuck_run();
  kill(victim, SIGTERM);
  const Ended ended = wait(victim);
  EXPECT_EQ(ended.exit, -SIGTERM);
  EXPECT_EQ(ended.json("/status"), "failed");
  blocker->rollback();
  EXPECT_EQ(run().json("/status"), "loaded");
  EXPECT_EQ(extent(), (Table{{"199", "1", "199"}}));
}

TEST_P(Signals, ApprovalAfterAKillSendsTheRestOfTheFrozenChanges) {
  configure_job(people_job());
  feed(1, 200);
  ASSERT_EQ(run().exit, 3);
  const pid_t victim = start_stuck_run("approve");
  kill(victim, SIGKILL);
  wait(victim);
  blocker->rollback();

  feed(500, 510);
  EXPECT_CONTAINS(sluice("approve people --skip-deletes").err, "approve again without choosing a part");
  const Ended rest = sluice("approve people --run 2 --json");
  EXPECT_EQ(rest.exit, 0) << rest.all();
  EXPECT_EQ(extent(), (Table{{"199", "1", "199"}}));
  EXPECT_EQ(sluice("audit --json").json("/0/detail"), "the rest of run 2");
  EXPECT_CONTAINS(sluice("approve people").err, "is not held");
}

TEST_P(Signals, FrozenRunChangesNothingWhenItWakes) {
  const pid_t sleeper = start_stuck_run();
  kill(sleeper, SIGSTOP);
  blocker->rollback();
  store.expire_leases();

  feed(0, 100);
  EXPECT_EQ(run().json("/status"), "loaded");
  kill(sleeper, SIGCONT);
  EXPECT_EQ(wait(sleeper).json("/error"),
            "this process was silent for too long, and another has taken job people over");
  EXPECT_EQ(extent(), (Table{{"100", "0", "99"}}));
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -0");
}

TEST_P(Signals, SecondRunWaitsForTheFirst) {
  const pid_t first = start_stuck_run();
  const pid_t second = start("run people --json");
  std::this_thread::sleep_for(Milliseconds(300));
  blocker->rollback();
  EXPECT_EQ(wait(first).outcome(), "loaded +100 ~0 -1");
  EXPECT_EQ(wait(second).outcome(), "loaded +0 ~0 -0");
}

ON_BOTH_DIALECTS(Signals);

}  // namespace
}  // namespace sluice::test
