#include "store/runs.h"

#include "store/logs.h"
#include "store_fixture.h"

namespace sluice::store {
namespace {

using namespace std::chrono_literals;

using Runs = StoreFixture;

TEST_P(Runs, RunsComeBackWholeAndNewestFirst) {
  RunRecord run{.job = "a",
                .nonce = "n",
                .command = "run",
                .status = Status::held,
                .started = now(),
                .extracted = 5'000'000'000,
                .error = "it's \"odd\" \\ 美咲 \xFF ?",
                .extract = {-3, {"Id", "SIS ID"}, {}, std::string("\0\1", 2)},
                .loads = {{.name = "z", .change_set = INT64_MAX, .first_load = true, .deleted = 4}, {.name = "b"}},
                .trips = {{"z", "max_deletes", 4, 2, "too many"}},
                .worker = "w",
                .config = -7,
                .parameters = {{"", std::string("a\0b", 3)}, {"year", ""}},
                .stages = {{"extract", 90s}}};
  Lease(database(), "job a").write([&](const Fenced& transaction) {
    run.id = save_run(transaction, run);
    save_run(transaction, {.job = "a", .status = Status::blocked});
    save_run(transaction, {.job = "A"});
  });
  const std::vector<RunRecord> runs = database().get(list_runs, std::string("a"), 10);
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].status, Status::blocked);
  const RunRecord& found = runs[1];
  EXPECT_EQ(std::tie(found.id, found.started, found.extracted, found.error),
            std::tie(run.id, run.started, run.extracted, run.error));
  EXPECT_EQ(std::tie(found.worker, found.config, found.parameters), std::tie(run.worker, run.config, run.parameters));
  EXPECT_EQ(found.stages.at(0).stage, "extract");
  EXPECT_EQ(found.stages.at(0).time, 90s);
  EXPECT_EQ(found.extract.columns, run.extract.columns);
  EXPECT_EQ(found.extract.checkpoint, run.extract.checkpoint);
  EXPECT_EQ(found.loads.at(0).change_set, INT64_MAX);
  EXPECT_EQ(found.loads.at(1).name, "b");
  EXPECT_EQ(found.trips.at(0).message, "too many");
  EXPECT_EQ(database().get(newest_run_with_changes, std::string("a")).value().id, run.id);
}

TEST_P(Runs, EachOfManyRunsGetsItsOwnLoads) {
  // More than one statement takes.
  constexpr size_t count = 1001;
  std::set<int64_t> ids{0};
  Lease(database(), "job a").write([&](const Fenced& transaction) {
    for (size_t index = 0; index < count; ++index)
      ids.insert(save_run(transaction, {.job = "a", .status = Status::running, .loads = {{.inserted = index}}}));
  });
  const std::vector<RunRecord> runs = database().get(find_runs, ids);
  ASSERT_EQ(runs.size(), count);
  for (size_t index = 0; index < count; ++index) {
    ASSERT_EQ(runs[index].loads.size(), 1);
    EXPECT_EQ(runs[index].loads[0].inserted, index);
  }
}

TEST_P(Runs, LogIsFilteredAndKeepsItsNewestLines) {
  const std::vector<LogEntry> entries{{now(), log::Level::info, "a", 1, "x", "one"},
                                      {now(), log::Level::error, "a", 2, "y", "two"},
                                      {now(), log::Level::info, "b", 3, "x", "three"}};
  Lease(database(), "job a").write([&](const Fenced& transaction) { append_log(transaction, entries); });
  const auto lines = [&](const LogFilter& filter) {
    std::string text;
    for (const LogEntry& entry : database().get(read_log, filter)) text += entry.message + " ";
    return text;
  };
  EXPECT_EQ(lines({.most = 2}), "two three ");
  EXPECT_EQ(lines({.most = 2, .after = 0}), "one two ");
  EXPECT_EQ(lines({.most = 1, .after = database().get(read_log, LogFilter{}).at(0).id}), "two ");
  EXPECT_EQ(lines({.job = "a"}), "one two ");
  EXPECT_EQ(lines({.run = 3}), "three ");
  EXPECT_EQ(lines({.agent = "x"}), "one three ");
  EXPECT_EQ(lines({.least = log::Level::warning}), "two ");
}

TEST_P(Runs, TotalsMoveOnceForEachFinalStatus) {
  Lease lease(database(), "job a");
  RunRecord run{.job = "a", .loads = {{.inserted = 5, .updated = 4, .deleted = 3, .rejected = 2}}};
  const auto reach = [&](Status status, int64_t time) {
    run.status = run.loads[0].status = status;
    run.finished = Instant(Milliseconds(time));
    lease.write([&](const Fenced& transaction) { run.id = save_run(transaction, run); });
  };
  reach(Status::running, 0);
  EXPECT_TRUE(database().get(list_job_totals).empty());
  reach(Status::held, 1);
  reach(Status::running, 0);
  reach(Status::loaded, 3);
  reach(Status::loaded, 3);
  for (const Status status : {Status::loaded, Status::planned}) {
    run.id = 0;
    reach(status, status == Status::loaded ? 2 : 9);
  }
  const JobTotals totals = database().get(list_job_totals).at(0);
  EXPECT_EQ(totals.runs, (std::map<Status, uint64_t>{{Status::planned, 1}, {Status::held, 1}, {Status::loaded, 2}}));
  EXPECT_EQ(std::tie(totals.inserted, totals.updated, totals.deleted, totals.rejected), std::tuple(10, 8, 6, 4));
  EXPECT_EQ(stored(totals.last_success), 3);
}

TEST_P(Runs, TrackedOneFailsWithItsUnfinishedLoadsWhenItsLeaseEnds) {
  Lease lease(database(), "consumer", 1h);
  RunRecord open{.job = "a", .loads = {{.name = "x", .status = Status::loaded}, {.name = "y", .inserted = 7}}};
  RunRecord closed{.job = "a"};
  lease.write([&](const Fenced& transaction) {
    open.id = save_run(transaction, open);
    closed.id = save_run(transaction, closed);
    track_run(transaction, closed, true);
    track_run(transaction, closed, false);
    track_run(transaction, open, true);
  });
  EXPECT_EQ(database().get(find_job, "a").last_run, closed.id);
  reclaim(database());
  EXPECT_EQ(database().get(jobs_with_tracked_runs), Texts{"a"});
  store.expire_leases();
  EXPECT_EQ(database().get(jobs_with_tracked_runs), Texts{});
  reclaim(database());
  const RunRecord found = database().get(find_run, open.id).value();
  EXPECT_EQ(std::tie(found.status, found.loads[0].status, found.loads[1].status),
            std::tuple(Status::failed, Status::loaded, Status::failed));
  EXPECT_EQ(database().get(find_run, closed.id)->status, Status::running);
  EXPECT_EQ(database().get(list_job_totals).at(0).inserted, 7);
}

TEST_P(Runs, TrackedOneThatEndsLastIsTheJobsLast) {
  RunRecord older{.job = "a"};
  RunRecord newer{.job = "a", .status = Status::failed};
  Lease(database(), "consumer").write([&](const Fenced& transaction) {
    older.id = save_run(transaction, older);
    newer.id = save_run(transaction, newer);
    track_run(transaction, newer, false);
    track_run(transaction, older, false);
  });
  EXPECT_EQ(database().get(find_job, "a").last_run, older.id);
}

ON_BOTH_DIALECTS(Runs);

}  // namespace
}  // namespace sluice::store
