#include "run/housekeeping.h"

#include <random>
#include <thread>

#include "diff/change_set.h"
#include "job/retention.h"
#include "store/audit.h"
#include "store/dropped.h"
#include "store/fleet.h"
#include "store/forget.h"
#include "store/requests.h"
#include "store/scratch_blobs.h"
#include "store/triggers.h"
#include "support/expect.h"
#include "world.h"

namespace sluice::test {
namespace {

using std::chrono::days;
using store::Status;

constexpr const char* child_with_pets = R"(
[jobs.pets]
parent = "people"
key = ["id"]
extract = { agent = "files", path = "pets.csv" }
loads = [{ agent = "files", path = "pets-out.csv", write = "full" }]
)";

constexpr job::Retention keep_nothing{.change_sets = {}, .runs = {}, .runs_per_job = 1, .log = {}};

class Housekeeping : public ::testing::TestWithParam<sql::Dialect> {
 protected:
  Housekeeping() : world(GetParam(), child_with_pets) {
    world.feed(people);
    world.folder.write("pets.csv", "id,name\n1,Rex\n");
  }

  void sweep(const job::Retention& retention, Instant time) {
    const job::Catalog catalog{.retention = std::make_shared<job::Retention>(retention)};
    const run::Environment environment{.store = database(), .catalog = catalog, .clock = [time] { return time; }};
    if (run::is_housekeeping_due(environment)) run::keep_house(environment);
    for (const run::BuiltInStatus& job : database().get(run::read_housekeeping).jobs)
      EXPECT_EQ(job.last.value().error, "") << job.name;
  }
  void sweep_after(Milliseconds wait, const job::Retention& retention = {}) { sweep(retention, world.time += wait); }

  /// One goes, one comes and one is renamed.
  void edit_people() {
    people.erase(people.begin());
    ++edits_;
    people[fmt::format("9{:04}", edits_)] = "new";
    std::next(people.begin(), edits_ % 50)->second = fmt::format("renamed{:04}", edits_);
    world.feed(people);
  }

  store::Database& database() { return world.store.database(); }
  int64_t rows(const std::string& table) { return world.store.number("SELECT COUNT(*) FROM sluice_" + table); }
  store::RunRecord stored_run(int64_t id) { return database().get(store::find_run, id).value(); }

  /// The bytes that a run holds; it also reads its change sets' manifests.
  int64_t bytes_of_changes(int64_t id) {
    const store::ScratchBlobs blobs(database());
    for (const store::LoadRecord& load : stored_run(id).loads) {
      diff::ChangeSet::load(blobs, load.change_set);
      if (load.arrived != 0) diff::ChangeSet::load(blobs, load.arrived);
    }
    return world.store.number(fmt::format(
        "SELECT SUM(LENGTH(bytes)) FROM sluice_blobs JOIN sluice_blob_holders ON blob_id = id WHERE holder = 'run {}'",
        id));
  }

  World world;
  People people = make_people(100, 200);

 private:
  int edits_ = 0;
};

TEST_P(Housekeeping, HoldsUndoAndBaselinesSurviveAnyTrimming) {
  std::mt19937 random(6);
  // For each job, the family's runs in which something of it last arrived, with the size of their changes.
  std::map<std::string, std::map<int64_t, int64_t>> undoable;
  const auto note_arrivals = [&] {
    const int64_t head =
        world.store.number("SELECT MAX(id) FROM sluice_runs WHERE job = 'people' AND status <> 'blocked'");
    std::vector<store::RunRecord> family = database().get(store::runs_under, head);
    family.push_back(stored_run(head));
    for (const store::RunRecord& member : family) {
      if (member.loads.empty() || member.loads[0].arrived == 0) continue;
      undoable[member.job].clear();
      for (const store::RunRecord& each : family) undoable[member.job][each.id] = bytes_of_changes(each.id);
    }
  };
  const auto trim = [&] {
    sweep_after(days(1 + random() % 400), keep_nothing);
    for (const auto& [job, family] : undoable) {
      for (const auto& [run, bytes] : family) EXPECT_EQ(bytes_of_changes(run), bytes) << job << " " << run;
    }
  };
  const auto load = [&] {
    const store::RunRecord run = world.run();
    note_arrivals();
    return run;
  };
  load();

  for (int step = 0; step < 20 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const unsigned kind = step % 5 == 0 ? step / 5 % 4 : random() % 7;
    if (kind != 6) edit_people();
    if (step % 13 == 12) world.folder.write("pets.csv", fmt::format("id,name\n1,Rex{}\n", step));
    if (kind <= 1) {
      const People few(people.begin(), std::next(people.begin(), 60));
      world.feed(few);
      const int64_t held = world.run().id;
      for (unsigned blocked = random() % 3; trim(), blocked > 0; --blocked) EXPECT_EQ(world.run().blocked_by, held);
      EXPECT_EQ((kind == 0 ? world.approve() : world.roll_back()).id, held);
      note_arrivals();
      if (kind == 0) {
        EXPECT_EQ(world.directory.people, few);
        trim();
        world.feed(people);
        EXPECT_EQ(world.run().status, Status::held);
        world.approve();
        note_arrivals();
      }
      world.feed(people);
    } else if (kind == 2) {
      world.directory.refused = {people.rbegin()->first};
      EXPECT_EQ(load().status, Status::partial);
      world.directory.refused.clear();
    } else if (kind == 3) {
      world.under_fault({.operation = static_cast<int>(20 + random() % 140), .after = true, .crash = true},
                        [&] { world.run(); });
      note_arrivals();
    }
    trim();
    ASSERT_EQ(load().status, Status::loaded);
    ASSERT_EQ(world.directory.people, people);
    // The recovery of a crashed run may have made that one the last to arrive.
    if (kind == 3) undoable.clear();
    trim();
    const int writes = world.directory.writes;
    load();
    EXPECT_EQ(world.directory.writes, writes);
  }
  trim();
  EXPECT_LE(rows("runs"), 9);
  EXPECT_EQ(rows("blob_holders WHERE holder LIKE 'draft%'"), 0);
}

TEST_P(Housekeeping, StoreLevelsOff) {
  constexpr int stretch = 35;
  const job::Retention retention{.change_sets = days(5), .runs = days(12), .log = days(3)};
  std::vector<std::string> sizes{"SELECT SUM(LENGTH(bytes)) FROM sluice_blobs"};
  for (const char* table : {"blobs", "blob_holders", "runs", "run_loads", "log"})
    sizes.push_back(fmt::format("SELECT COUNT(*) FROM sluice_{}", table));
  if (GetParam() == sql::Dialect::sqlite) sizes.emplace_back("PRAGMA page_count");

  std::map<std::string, std::array<int64_t, 2>> peaks;
  for (int day = 0; day < 2 * stretch; ++day) {
    edit_people();
    ASSERT_EQ(world.run().status, Status::loaded);
    sweep_after(days(1), retention);
    for (const std::string& size : sizes) {
      int64_t& peak = peaks[size].at(day / stretch);
      peak = std::max(peak, world.store.number(size));
    }
  }
  for (const auto& [size, peak] : peaks) EXPECT_LE(peak[1], peak[0] * 11 / 10) << size;
  // With the first, as nothing of the child's has arrived since.
  EXPECT_EQ(rows("runs WHERE job = 'people'"), 12);
  const auto runs = database().get(store::list_runs, std::string("people"), size_t{5});
  EXPECT_FALSE(store::has_dropped_changes(runs.at(3)));
  EXPECT_TRUE(store::has_dropped_changes(runs.at(4)));
  EXPECT_EQ(runs.at(4).loads.at(0).deleted, 1);
}

TEST_P(Housekeeping, WorksBesideLiveRuns) {
  sweep(keep_nothing, world.time);
  std::jthread sweeping([&, time = world.time](const std::stop_token& stop) mutable {
    while (!stop.stop_requested()) sweep(keep_nothing, time += days(100));
  });
  for (int day = 0; day < 12; ++day, world.time += days(1)) {
    edit_people();
    const store::RunRecord run = world.run();
    ASSERT_EQ(run.status, Status::loaded) << run.error;
    EXPECT_GT(bytes_of_changes(run.id), 0);
  }
  EXPECT_EQ(world.directory.people, people);
}

TEST_P(Housekeeping, BusyJobKeepsOnlyItsNewestRunsAndLines) {
  for (int run = 0; run < 8; ++run) world.run();
  for (int line = 0; line < 8; ++line)
    world.store.execute(
        fmt::format("INSERT INTO sluice_log (at, level, job, run, agent, message) VALUES ({}, 2, 'a', 0, '', '{}')",
                    store::stored(world.time), line));
  sweep_after({}, {.runs_per_job = 3, .log_lines_per_job = 2});
  // The first is the one that `undo` looks at.
  EXPECT_EQ(rows("runs WHERE job = 'people'"), 4);
  EXPECT_EQ(rows("log WHERE job = 'a'"), 2);
  EXPECT_EQ(rows("log WHERE job = 'a' AND message IN ('6', '7')"), 2);
}

TEST_P(Housekeeping, LowerRetentionWaitsUntilNoConfigDisagrees) {
  const job::Retention newer{.change_sets = days(1000)};
  const job::Retention older{.change_sets = days(1)};
  const int64_t first = world.run().id;
  world.folder.write("pets.csv", "id,name\n1,Tom\n");
  edit_people();
  world.run();
  sweep_after({}, older);
  sweep_after({}, newer);
  for (int turn = 0; turn < 3; ++turn) {
    sweep_after(days(30), older);
    sweep_after(days(6), older);
    EXPECT_CONTAINS(database().get(run::read_housekeeping).notes.at(0),
                    "`change_sets` in [retention] falls from 1000d to 1d");
    sweep_after({}, newer);
  }
  sweep_after(days(1), older);
  EXPECT_FALSE(store::has_dropped_changes(stored_run(first)));
  sweep_after(days(7), older);
  EXPECT_TRUE(store::has_dropped_changes(stored_run(first)));
}

TEST_P(Housekeeping, SlotLastsAsLongAsItsRunAndAWeekAtLeast) {
  const auto trigger = [&] {
    store::Triggered added;
    database().transact([&](sql::Connection& transaction) {
      added = store::add_trigger(transaction, {.job = "people", .slot = "night"});
    });
    return added.how;
  };
  world.run();
  trigger();
  sweep_after(days(900), keep_nothing);
  EXPECT_EQ(world.take_trigger("people"), run::Found::work);
  world.run();
  sweep_after(days(6), keep_nothing);
  EXPECT_EQ(trigger(), store::Triggered::How::repeated);
  sweep_after(days(1), keep_nothing);
  EXPECT_EQ(rows("triggers") + rows("slots"), 0);
  EXPECT_EQ(trigger(), store::Triggered::How::queued);
}

TEST_P(Housekeeping, RefusedApprovalGoesWithALaterTrigger) {
  world.run();
  database().transact([](sql::Connection& transaction) {
    store::withdraw_approval(transaction, store::add_approval(transaction, "people", "all"), "people", "too late");
    store::add_trigger(transaction, {.job = "people"});
  });
  EXPECT_EQ(world.take_trigger("people"), run::Found::work);
  world.run();
  sweep_after(days(1), keep_nothing);
  EXPECT_EQ(rows("triggers"), 0);
}

TEST_P(Housekeeping, RequestsDeadTasksEventsAndDecisionsGoAtTheirAge) {
  world.time = database().get(store::read_clock) + std::chrono::minutes(10);
  const store::NewTask task{.payload = "{}"};
  store::Lease(database(), "consumer").write([&](const store::Fenced& transaction) {
    sql::Connection& connection = transaction.connection();
    store::note_request(connection, "people", "key");
    store::add_audit(connection, {.at = world.time, .action = "approve", .job = "people"});
    for (const char* queue : {"dying", "orders", "people:on:gone", "people:on:paused"})
      store::enqueue(connection, queue, {&task, 1});
    store::pause_queue(connection, "people:on:paused", true);
    const store::Fate dead{store::Fate::Kind::dead};
    store::finish(transaction, store::claim(transaction, {.queue = "dying"}).value(), {&dead, 1});
  });
  const auto left = [&] {
    return fmt::format("{} {} {} {}", rows("requests"), rows("dead_tasks"), rows("tasks"), rows("audit"));
  };
  sweep_after(days(29));
  EXPECT_EQ(left(), "1 1 3 1");
  sweep_after(days(3620));
  EXPECT_EQ(left(), "0 1 3 1");
  sweep_after(days(2));
  EXPECT_EQ(left(), "0 0 2 0");
  EXPECT_EQ(rows("tasks WHERE queue = 'people:on:gone'"), 0);
}

TEST_P(Housekeeping, DraftsGoWithTheirLease) {
  store::Lease live(database(), "job live");
  store::Lease silent(database(), "job silent", std::chrono::hours(1));
  for (store::Lease* lease : {&live, &silent}) {
    store::StoredBlobs blobs(*lease);
    for (uint32_t part = 0; part < 70; ++part) blobs.write(lease->token(), part, "bytes");
    blobs.flush();
  }
  sweep_after(days(1));
  EXPECT_EQ(rows("blobs"), 140);
  world.store.execute("UPDATE sluice_leases SET expires_at = 0 WHERE name = 'job silent'");
  sweep_after(days(1));
  EXPECT_EQ(rows("blobs"), 70);
  EXPECT_EQ(rows(fmt::format("blobs WHERE id = {}", live.token())), 70);
  const run::HousekeepingStatus status = database().get(run::read_housekeeping);
  const auto leftovers = std::ranges::find(status.jobs, "sluice:leftovers", &run::BuiltInStatus::name);
  EXPECT_EQ(store::describe_tally(leftovers->last->removed), "1 blob, 1 lease");
}

TEST_P(Housekeeping, ConfigIsForgottenAYearAfterItsLastWorker) {
  for (const int64_t config : {1, 2}) {
    const std::vector<store::Definition> definitions{{"same", 1}, {"edited", config}};
    database().transact([&](sql::Connection& transaction) {
      store::register_worker(transaction, {.id = "worker", .process = ProcessId::self(), .config = config},
                             definitions);
    });
  }
  sweep_after(days(1000));
  sweep_after(days(364));
  EXPECT_EQ(rows("definitions"), 3);
  sweep_after(days(1));
  EXPECT_EQ(rows("definitions"), 2);
  EXPECT_EQ(database().get(store::definitions_of, int64_t{2}).size(), 2);
}

TEST_P(Housekeeping, ForgettingEveryJobEmptiesTheStore) {
  for (int day = 0; day < 3; ++day, edit_people()) world.run();
  database().transact([](sql::Connection& transaction) {
    store::add_trigger(transaction, {.job = "people", .slot = "night"});
    store::add_approval(transaction, "people", "all");
    store::note_request(transaction, "people", "key");
  });
  const auto forget = [&](const std::string& job) {
    store::Lease lease(database(), store::job_lease_name(job));
    store::erase_state(lease, job, [](sql::Connection&) {});
  };
  const store::Tally of_pets = database().get(store::count_state, std::string("pets"));
  forget("people");
  EXPECT_EQ(database().get(store::count_state, std::string("pets")), of_pets);
  EXPECT_GT(bytes_of_changes(world.store.number("SELECT MAX(id) FROM sluice_runs")), 0);
  forget("pets");
  for (const char* table : {"blobs", "blob_holders", "jobs", "runs", "run_loads", "trips", "baselines", "log",
                            "job_totals", "queues", "tasks", "task_keys", "triggers", "slots", "requests"}) {
    EXPECT_EQ(rows(table), 0) << table;
  }
}

ON_BOTH_DIALECTS(Housekeeping);

}  // namespace
}  // namespace sluice::test
