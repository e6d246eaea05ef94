#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "store/triggers.h"
#include "world.h"

namespace sluice::test {
namespace {

using Names = std::vector<std::string>;
using store::Status;

constexpr const char* jobs = R"(
[agents.table]
type = "sqlite"
path = "table.db"

[jobs.calls]
extract = { agent = "files", path = "data/in/*.csv", after = "delete", settle = "0s" }
loads = [{ agent = "files", path = "data/out/{{batch}}.csv" }, { agent = "table", table = "calls", create = true }]

[jobs.roster]
key = ["id"]
extract = { agent = "files", path = "data/in/*.csv", after = "move", settle = "0s" }
loads = [{ agent = "files", path = "data/roster.csv" }]

[jobs.kept]
extract = { agent = "files", path = "data/in/*.csv", settle = "0s" }
loads = [{ agent = "files", path = "data/out/{{batch}}.csv" }]
)";

class TakenFiles : public ::testing::TestWithParam<sql::Dialect> {
 protected:
  void start_afresh() {
    world.reset();
    std::filesystem::remove_all(world.folder / "data");
    std::filesystem::remove(world.folder / "table.db");
  }

  [[nodiscard]] Names written() const {
    Names contents;
    for (const std::string& name : world.folder.list("data/out"))
      contents.push_back(world.folder.read("data/out/" + name));
    std::ranges::sort(contents);
    return contents;
  }

  [[nodiscard]] Names ids_in_table() const {
    return store::select(*sql::open_sqlite(world.folder / "table.db", {}), "SELECT id FROM calls ORDER BY id", {},
                         [](store::Cursor& row) { return row.text(); });
  }

  uint64_t take_kept() { return world.run("kept").loads.at(0).inserted; }

  World world{GetParam(), jobs};
};

class CrashedFiles : public TakenFiles {};

TEST_P(CrashedFiles, EachArrivesOnceInAFileAndATable) {
  for_every_crash([&](const Faults::Plan& plan) {
    start_afresh();
    world.folder.write("data/in/a.csv", "id\n1\n2\n");
    world.folder.write("data/in/b.csv", "id\n3\n4,too many\n");
    const bool struck = world.under_fault(plan, [&] { world.run("calls"); });
    world.run("calls");
    EXPECT_EQ(written(), Names{"id\n1\n2\n"});
    EXPECT_EQ(ids_in_table(), (Names{"1", "2"}));
    EXPECT_EQ(world.folder.list("data/in"), Names{"set-aside"});
    EXPECT_EQ(world.folder.list("data/in/set-aside"), Names{"b.csv"});
    EXPECT_EQ(world.store.number("SELECT COUNT(*) FROM sluice_files WHERE state = 'set_aside'"), 1);
    return struck;
  });
}

TEST_P(CrashedFiles, ASnapshotIsMovedOnlyOnceItIsLoaded) {
  for_every_crash([&](const Faults::Plan& plan) {
    start_afresh();
    world.folder.write("data/in/1.csv", "id,name\n1,Ann\n");
    const bool struck = world.under_fault(plan, [&] { world.run("roster"); });
    const store::RunRecord run = world.run("roster");
    EXPECT_EQ(run.status, Status::loaded) << run.error;
    EXPECT_EQ(world.folder.read("data/roster.csv"), "id,name\n1,Ann\n");
    EXPECT_EQ(world.folder.list("data/in/done"), Names{"1.csv"});
    return struck;
  });
}

TEST_P(TakenFiles, KeptFileIsForgottenOnlyAfterALongAbsenceBesideOthers) {
  const auto stay_away = [&](std::chrono::days time) {
    std::filesystem::remove(world.folder / "data/in/a.csv");
    take_kept();
    world.time += time;
    take_kept();
    world.folder.write("data/in/a.csv", "id\n1\n");
    return take_kept();
  };
  world.folder.write("data/in/a.csv", "id\n1\n");
  EXPECT_EQ(take_kept(), 1U);
  EXPECT_EQ(stay_away(std::chrono::days(90)), 0U);
  world.folder.write("data/in/b.csv", "id\n2\n");
  EXPECT_EQ(stay_away(std::chrono::days(29)), 0U);
  EXPECT_EQ(stay_away(std::chrono::days(31)), 1U);
}

TEST_P(TakenFiles, OneTurnOfAWorkerGoesThroughABacklogInOrder) {
  for (const char* day : {"1", "2", "4", "5"})
    world.folder.write(fmt::format("data/in/{}.csv", day), fmt::format("id,name\n1,Ann {}\n", day));
  world.folder.write("data/in/3.csv", "id,name\n1,too,many\n");
  world.store.database().transact(
      [](sql::Connection& transaction) { store::add_trigger(transaction, {.job = "roster"}); });
  EXPECT_EQ(world.take_trigger("roster"), run::Found::work);
  EXPECT_EQ(world.folder.read("data/roster.csv"), "id,name\n1,Ann 5\n");
  EXPECT_EQ(world.folder.list("data/in/done"), (Names{"1.csv", "2.csv", "4.csv", "5.csv"}));
  EXPECT_EQ(world.folder.list("data/in/set-aside"), Names{"3.csv"});
  EXPECT_EQ(world.store.number("SELECT COUNT(*) FROM sluice_runs WHERE job = 'roster'"), 5);
  EXPECT_EQ(world.take_trigger("roster"), run::Found::nothing);
}

TEST_P(TakenFiles, KeptFileGivesOnlyWhatIsNew) {
  for (const char* content : {"id\n1\n", "id\n1\n", "id\n1\n2\n3", "id\n1\n2\n34\n5\n", "id\n6\n", "id\n7\n"}) {
    world.folder.write("data/in/a.csv", content);
    take_kept();
  }
  EXPECT_EQ(written(), (Names{"id\n1\n", "id\n2\n3\n", "id\n34\n5\n", "id\n6\n", "id\n7\n"}));
}

INSTANTIATE_TEST_SUITE_P(Stores, TakenFiles, ::testing::Values(sql::Dialect::sqlite, sql::Dialect::mysql));
INSTANTIATE_TEST_SUITE_P(Stores, CrashedFiles, ::testing::Values(sql::Dialect::sqlite));

}  // namespace
}  // namespace sluice::test
