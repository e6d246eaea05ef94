#include <future>
#include <random>
#include <thread>

#include "store/baselines.h"
#include "store/logs.h"
#include "store/migrations.h"
#include "store/open.h"
#include "store/runs.h"
#include "support/expect.h"
#include "support/store/test_store.h"

namespace sluice::store {
namespace {

std::string noise(size_t size) {
  std::mt19937 random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

class Store : public ::testing::TestWithParam<sql::Dialect> {
 protected:
  Database& database() { return store.database(); }

  std::vector<std::string> read(BlobId blob, uint32_t parts) {
    std::vector<std::string> found;
    read_blob(database(), blob, 0, parts, [&](uint32_t, std::string_view bytes) { found.emplace_back(bytes); });
    return found;
  }

  void write(BlobId blob, const std::vector<std::string>& parts) {
    Lease lease(database(), "writer");
    StoredBlobs blobs(lease);
    for (uint32_t part = 0; part < parts.size(); ++part) blobs.write(blob, part, parts[part]);
    blobs.flush();
  }

  test::TestStore store{GetParam()};
};

TEST_P(Store, IsSetUpOnceByProcessesThatStartTogether) {
  std::vector<std::future<void>> openers(4);
  for (auto& opener : openers) opener = std::async(std::launch::async, [&] { open(store.url()); });
  for (auto& opener : openers) opener.get();
  EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_migrations"), latest_version());
}

TEST_P(Store, FinishesAMigrationThatWasCutShort) {
  store.execute("DELETE FROM sluice_migrations");
  store.execute("DROP TABLE sluice_log");
  EXPECT_TRUE(open(store.url())->get(read_log, LogFilter{}).empty());
}

TEST_P(Store, RefusesOneFromALaterRelease) {
  store.execute("INSERT INTO sluice_migrations VALUES (999, 0)");
  EXPECT_FAILS(open(store.url()), "from a later release");
}

TEST_P(Store, ReadsAsEmptyWithoutBeingSetUp) {
  EXPECT_TRUE(open_for_reading(store.url())->get(list_baselines).empty());
  EXPECT_EQ(Database(connector(store.url())).get(stored_version), 0);
}

TEST_P(Store, BlobsComeBackExactWhateverTheirSize) {
  const std::vector<std::string> parts{noise(10), "", noise(5'000'000), std::string(70'000, '\''),
                                       noise((1 << 20) - 16)};
  write(7, parts);
  EXPECT_TRUE(read(7, 5) == parts);
}

TEST_P(Store, DamageIsAnErrorAndNeverAShorterBlob) {
  const std::vector<std::pair<std::string, std::string>> damages{
      {"DELETE FROM sluice_blobs", "part 0 is missing"},
      {"DELETE FROM sluice_blobs WHERE part = 2", "part 2 is missing"},
      {"DELETE FROM sluice_blobs WHERE part = 1 AND piece = 1", "part 1 is missing"},
      {"UPDATE sluice_blobs SET bytes = substr(bytes, 1, 5) WHERE part = 0", "part 0 is cut short"},
      {"UPDATE sluice_blobs SET piece = 9 WHERE part = 1 AND piece = 1", "part 1 fails its checksum"},
      {"UPDATE sluice_blobs SET bytes = X'09000000000000000000000000000000' WHERE part = 0", "has format 9"},
  };
  for (const auto& [damage, message] : damages) {
    store.wipe();
    write(7, {noise(100), noise(2'500'000), noise(100)});
    store.execute(damage);
    EXPECT_FAILS(read(7, 3), message) << damage;
  }
  store.execute("DELETE FROM sluice_blobs");
  write(8, {noise(100)});
  store.execute("UPDATE sluice_blobs SET id = 9");
  EXPECT_FAILS(read(9, 1), "fails its checksum");
}

TEST_P(Store, BlobLastsUntilItsLastHolderLetsGo) {
  Lease lease(database(), "job a");
  StoredBlobs blobs(lease);
  blobs.write(1, 0, "kept");
  blobs.write(2, 0, "draft");
  blobs.commit([&](const Fenced& transaction) {
    hold_blobs(transaction, "x", std::vector<BlobId>{1});
    hold_blobs(transaction, "y", std::vector<BlobId>{1});
    blobs.drop_drafts(transaction);
    hold_blobs(transaction, "x", {});
  });
  EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_blobs"), 1);
  EXPECT_EQ(read(1, 1).at(0), "kept");
  lease.write([](const Fenced& transaction) { hold_blobs(transaction, "y", {}); });
  EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_blobs"), 0);
}

TEST_P(Store, RenewedLeaseIsNotTaken) {
  const Lease first(database(), "job a", Milliseconds(1500));
  EXPECT_FAILS(Lease(database(), "job a", Milliseconds(1500)), "job a is being run by process");
  const Lease other(database(), "job A");
}

TEST_P(Store, SilentHoldersLeaseIsWaitedOut) {
  database().use([](sql::Connection& connection) {
    connection.execute("INSERT INTO sluice_leases VALUES ('job a', 1, " + clock_sql(connection) +
                       " + 300, 'elsewhere', '', 1)");
  });
  const Stopwatch watch;
  const Lease lease(database(), "job a");
  EXPECT_GE(watch.elapsed(), Milliseconds(200));
}

TEST_P(Store, FormerHolderWritesNothing) {
  std::optional<Lease> former(std::in_place, database(), "job a");
  store.expire_leases();
  Lease successor(database(), "job a");
  EXPECT_THROW(former->write([](const Fenced& transaction) { save_job(transaction, {.name = "a"}); }), LeaseLost);
  former.reset();
  EXPECT_TRUE(database().get(list_jobs).empty());
  EXPECT_NO_THROW(successor.write([](const Fenced&) {}));
}

TEST_P(Store, SuccessorCannotStartInsideAFencedWrite) {
  std::optional<Lease> former(std::in_place, database(), "job a");
  store.expire_leases();
  std::future<std::vector<JobState>> seen;
  former->write([&](const Fenced& transaction) {
    seen = std::async(std::launch::async, [&] {
      const Lease successor(database(), "job a");
      return database().get(list_jobs);
    });
    EXPECT_EQ(seen.wait_for(Milliseconds(200)), std::future_status::timeout);
    save_job(transaction, {.name = "a"});
  });
  former.reset();
  EXPECT_EQ(seen.get().size(), 1);
}

TEST_P(Store, RunsComeBackWholeAndNewestFirst) {
  RunRecord run{.job = "a",
                .nonce = "n",
                .command = "run",
                .status = Status::held,
                .started = now(),
                .extracted = 5'000'000'000,
                .error = "it's \"odd\" \\ 美咲 \xFF ?",
                .extract = {-3, {"Id", "SIS ID"}, {}, std::string("\0\1", 2)},
                .loads = {{.name = "z", .change_set = INT64_MAX, .first_load = true, .deleted = 4}, {.name = "b"}},
                .trips = {{"z", "max_deletes", 4, 2, "too many"}}};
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
  EXPECT_EQ(found.extract.columns, run.extract.columns);
  EXPECT_EQ(found.extract.checkpoint, run.extract.checkpoint);
  EXPECT_EQ(found.loads.at(0).change_set, INT64_MAX);
  EXPECT_EQ(found.loads.at(1).name, "b");
  EXPECT_EQ(found.trips.at(0).message, "too many");
  EXPECT_EQ(database().get(newest_run_with_changes, std::string("a")).value().id, run.id);
}

TEST_P(Store, LogIsFilteredAndKeepsItsNewestLines) {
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
  EXPECT_EQ(lines({.job = "a"}), "one two ");
  EXPECT_EQ(lines({.run = 3}), "three ");
  EXPECT_EQ(lines({.agent = "x"}), "one three ");
  EXPECT_EQ(lines({.least = log::Level::warning}), "two ");
}

ON_BOTH_DIALECTS(Store);

}  // namespace
}  // namespace sluice::store
