#include <csignal>
#include <set>

#include "decisions.h"
#include "sql/connect.h"
#include "support/http/http_client.h"

namespace sluice::test {
namespace {

/// The job "people" loads a place that only workers know. The job "slow" keeps a worker busy.
class FleetApprovals : public Deciding {
 protected:
  void TearDown() override {
    for (const pid_t worker : std::set(workers_)) crash(worker);
  }

  static std::string jobs(const std::string& keys = "", const std::string& load_keys = "") {
    return "[agents.lms]\ntype = 'sqlite'\npath = '${LMS}'\n[agents.other]\ntype = 'sqlite'\npath = 'other.sqlite'\n" +
           people_job("slow") + "loads = [{ agent = 'other', table = 'people', create = true }]\n" + people_job() +
           keys + "\n[[jobs.people.loads]]\nagent = 'lms'\ntable = 'people'\ncreate = true\n" + load_keys;
  }

  void hold_for_workers(const std::string& keys = "") {
    environment["LMS"] = "db.sqlite";
    hold_people(jobs(keys));
    environment.erase("LMS");
  }

  pid_t start_worker(const std::string& options = "") {
    environment["LMS"] = "db.sqlite";
    const pid_t worker = *workers_.insert(start("worker --threads 1 " + options)).first;
    environment.erase("LMS");
    EXPECT_TRUE(comes_true([&] { return log_so_far(worker).find(" serves ") != std::string::npos; }));
    return worker;
  }

  void crash(pid_t worker) {
    kill(worker, SIGKILL);
    wait(worker);
    workers_.erase(worker);
  }

  [[nodiscard]] std::unique_ptr<sql::Connection> lock(const std::string& file) const {
    auto locker = sql::open_sqlite(folder / ("config/" + file), {.access = sql::SqliteOptions::Access::create});
    locker->execute("BEGIN IMMEDIATE");
    return locker;
  }

  void await_rows(const std::string& table_and_filter) {
    ASSERT_TRUE(comes_true([&] { return store.number("SELECT COUNT(*) FROM " + table_and_filter) > 0; }))
        << table_and_filter;
  }

  void occupy_worker() {
    obstacle = lock("other.sqlite");
    sluice("trigger slow");
    await_rows("sluice_runs WHERE job = 'slow' AND status = 'running'");
  }

  /// Returns once the approval is queued.
  pid_t start_approval(const std::string& by = "ann") {
    const int64_t newest = store.number("SELECT COALESCE(MAX(id), 0) FROM sluice_triggers");
    const pid_t approver = start("approve people --json --by " + by);
    await_rows(fmt::format("sluice_triggers WHERE id > {}", newest));
    return approver;
  }

  std::unique_ptr<sql::Connection> obstacle;

 private:
  std::set<pid_t> workers_;
};

TEST_P(FleetApprovals, ApproverNeedsNeitherSecretNorConfig) {
  hold_for_workers();
  expect_refusal(approve("people --config nowhere"), 2, "nowhere");
  start_worker();
  expect_refusal(approve("people --here"), 1, "LMS");
  const Ended part = approve("people --config nowhere --skip-deletes --by ann");
  EXPECT_EQ(part.exit, 0);
  EXPECT_EQ(part.outcome(), "loaded +5 ~0 -0");
  EXPECT_EQ(rows(), "45");
  EXPECT_EQ(sluice("audit --json").json("/0/by"), "ann");
}

TEST_P(FleetApprovals, WorkersRefusalAndRejectionsReachTheApprover) {
  hold_for_workers();
  configure(jobs("", "on_delete = 'ignore'"));
  const pid_t edited = start_worker();
  configure(jobs());
  expect_refusal(approve(), 1, "has had its settings changed");
  crash(edited);

  db("CREATE TRIGGER picky BEFORE INSERT ON people WHEN new.id = '44' BEGIN SELECT RAISE(ABORT, 'not you'); END");
  start_worker();
  expect_refusal(approve(), 4, "not you");
}

TEST_P(FleetApprovals, ApprovalThatNoWorkerWouldTakeIsRefused) {
  hold_for_workers("pool = 'inside'");
  start_worker();
  expect_refusal(approve(), 1, "no live worker serves its pool \"inside\"");
  sluice("job pause people");
  expect_refusal(approve(), 1, "it is paused");
  environment["LMS"] = "db.sqlite";
  EXPECT_EQ(approve("people --here").outcome(), "loaded +5 ~0 -20");
}

TEST_P(FleetApprovals, WaitingApprovalCanBeWithdrawnCancelledOrOvertaken) {
  hold_for_workers();
  start_worker();
  occupy_worker();
  pid_t approver = start_approval();
  kill(approver, SIGINT);
  expect_refusal(wait(approver), 1, "it is withdrawn");
  expect_refusal(approve("people --timeout 1ms"), 1, "it is withdrawn");

  approver = start_approval();
  sluice("job cancel people --by bob");
  expect_refusal(wait(approver), 1, "cancelled by bob");

  approver = start_approval();
  EXPECT_EQ(sluice("rollback people --by cy").exit, 0);
  expect_refusal(wait(approver), 1, "Run 2 was rolled back by cy.");
  EXPECT_EQ(rows(), "40");
}

TEST_P(FleetApprovals, FirstOfTwoApprovalsIsLoadedAfterItsWorkerIsReplaced) {
  hold_for_workers();
  const pid_t worker = start_worker();
  occupy_worker();
  sluice("trigger people");
  const pid_t first = start_approval("ann");
  const pid_t second = start_approval("bob");
  crash(worker);
  obstacle.reset();
  start_worker();
  EXPECT_EQ(wait(first).outcome(), "loaded +5 ~0 -20");
  expect_refusal(wait(second), 1, "Run 2 was approved by ann.");
  EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_audit"), 1);
}

TEST_P(FleetApprovals, LoadWhoseWorkerDiesIsFinishedFromTheFrozenChanges) {
  hold_for_workers();
  feed(20, 46);
  const pid_t worker = start_worker();
  obstacle = lock("db.sqlite");
  const pid_t approver = start_approval();
  await_rows("sluice_audit");
  crash(worker);
  obstacle.reset();
  start_worker();
  const Ended ended = wait(approver);
  EXPECT_EQ(ended.outcome(), "loaded +5 ~0 -20");
  EXPECT_EQ(ended.json("/decision/by"), "ann");
  EXPECT_CONTAINS(ended.err, "run 2 was cut short");
  EXPECT_EQ(rows(), "25");
  EXPECT_EQ(sluice("trigger people --wait --json").outcome(), "loaded +1 ~0 -0");
}

TEST_P(FleetApprovals, PartThatIsHandedBackIsFinishedWithoutTheRest) {
  hold_for_workers();
  const pid_t worker = start_worker("--drain 1ms");
  obstacle = lock("db.sqlite");
  const pid_t approver = start_approval("ann --skip-deletes");
  await_rows("sluice_audit");
  kill(worker, SIGTERM);
  await_rows("sluice_runs WHERE status = 'queued'");
  crash(worker);
  obstacle.reset();
  start_worker();
  EXPECT_EQ(wait(approver).outcome(), "loaded +5 ~0 -0");
  EXPECT_EQ(rows(), "45");
  EXPECT_CONTAINS(sluice("changes people --run 2").out, "Not approved: 20 changes.");
  EXPECT_EQ(sluice("trigger people --wait --json").outcome(), "held +0 ~0 -20");
}

TEST_P(FleetApprovals, FrozenChangesDoNotFollowANewerLoad) {
  hold_for_workers();
  const pid_t worker = start_worker();
  obstacle = lock("db.sqlite");
  const pid_t approver = start_approval();
  await_rows("sluice_audit");
  crash(worker);
  obstacle.reset();
  feed(0, 40);
  environment["LMS"] = "db.sqlite";
  ASSERT_EQ(run().exit, 0);
  start_worker();
  expect_refusal(wait(approver), 0, "run 3 has loaded since");
  EXPECT_EQ(rows(), "40");
}

TEST_P(FleetApprovals, RealtimeJobHoldsAgainForWhatWasNotApproved) {
  configure(R"([jobs.people]
    kind = 'realtime'
    key = ['id']
    extract = { agent = 'queue', queue = 'people', delete_when = 'gone' }
    safeguard.max_daily_deletes = 2
  )" + table_load());
  const auto send = [&](const std::string& ids, bool gone) {
    std::string tasks;
    for (const char id : ids) tasks += fmt::format("{{\"id\": {}, \"gone\": {}}}\n", id, gone);
    folder.write("tasks", tasks);
    wait(start("enqueue people", folder / "tasks"));
  };
  start_worker();
  send("123456789", false);
  await_rows("sluice_baselines WHERE records = 9");
  send("12", true);
  await_rows("sluice_baselines WHERE records = 7");
  send("3", true);
  await_rows("sluice_jobs WHERE held_run <> 0");
  EXPECT_EQ(approve("people --skip-deletes").outcome(), "loaded +0 ~0 -0");
  await_rows("sluice_jobs WHERE held_run <> 0");
  EXPECT_EQ(approve().outcome(), "loaded +0 ~0 -1");
}

ON_BOTH_DIALECTS(FleetApprovals);

}  // namespace
}  // namespace sluice::test
