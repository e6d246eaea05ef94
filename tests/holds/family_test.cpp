#include <fmt/format.h>

#include <algorithm>

#include "support/program/sql_project.h"

namespace sluice::test {
namespace {

std::string member(const std::string& name, const std::string& more = "") {
  return fmt::format(
      "[jobs.{0}]\nkey = ['id']\nextract = {{ agent = 'files', path = '{0}.csv' }}\n"
      "loads = [{{ agent = 'sql', table = '{0}' }}]\n{1}\n",
      name, more);
}

/// Schools, their classes and their seats, in tables whose foreign keys are enforced.
class Families : public SqlProject {
 protected:
  void start(const std::string& on_delete, const std::string& limits) {
    db->execute("CREATE TABLE schools (id INTEGER PRIMARY KEY, up INTEGER)");
    for (const auto& [table, above] : {std::pair{"classes", "schools"}, {"seats", "classes"}}) {
      db->execute(
          fmt::format("CREATE TABLE {} (id INTEGER PRIMARY KEY, up INTEGER, FOREIGN KEY (up) REFERENCES {} (id) {})",
                      table, above, on_delete));
    }
    // The names are not in the order of the tree.
    configure(member("seats", "parent = 'classes'") + member("classes", "parent = 'schools'") +
              member("schools", "safeguard = { " + limits + " }"));
    feed("1,0 2,0", "10,1 20,2", "100,10 101,10 102,20");
    ASSERT_EQ(project.run("schools").outcome(), "loaded +2 ~0 -0");
  }

  void feed(const std::string& schools, const std::string& classes, const std::string& seats) const {
    for (auto [name, rows] : {std::pair{"schools.csv", schools}, {"classes.csv", classes}, {"seats.csv", seats}}) {
      std::ranges::replace(rows, ' ', '\n');
      project.write(name, "id,up\n" + rows + "\n");
    }
  }

  std::string rows(const std::string& table) const {
    std::string all;
    for (const Row& row : query(*db, "SELECT id, up FROM " + table + " ORDER BY id", 2))
      all += fmt::format("{}{},{}", all.empty() ? "" : " ", *row[0], *row[1]);
    return all;
  }
};
ON_BOTH_DIALECTS(Families);

TEST_P(Families, ForeignKeysHoldThroughInsertsRepointingAndDeletes) {
  start("", "");
  feed("1,0 3,0", "10,3 30,3", "100,30 102,10 103,30");
  const Ended run = project.run("schools");
  EXPECT_EQ(run.exit, 0) << run.all();
  EXPECT_EQ(run.json("/children/0/job"), "classes");
  EXPECT_EQ(run.json("/children/1/loads/0/deleted"), "1");
  EXPECT_EQ(rows("schools"), "1,0 3,0");
  EXPECT_EQ(rows("classes"), "10,3 30,3");
  EXPECT_EQ(rows("seats"), "100,30 102,10 103,30");
  EXPECT_EQ(project.run("schools").outcome(), "loaded +0 ~0 -0");
}

TEST_P(Families, HoldAtAGrandchildHoldsAllUntilTheParentIsApproved) {
  start("", "max_deletes = 1");
  feed("1,0 3,0", "10,3 20,3", "100,20");
  const Ended held = project.run("schools");
  EXPECT_EQ(held.exit, 3);
  EXPECT_EQ(held.json("/trips/0/child"), "seats");
  EXPECT_EQ(held.json("/children/1/release/approve"), "sluice approve schools");
  EXPECT_EQ(rows("schools"), "1,0 2,0");
  EXPECT_EQ(project.run("classes").json("/status"), "blocked");

  const std::string status = project.sluice("status").out;
  EXPECT_CONTAINS(status, "\n└ classes  held  ");
  EXPECT_CONTAINS(status, "\n  └ seats  held, tripped");
  EXPECT_EQ(project.sluice("status --json").json("/jobs/1/held_at"), R"(["seats"])");

  feed("9,0", "", "");
  EXPECT_EQ(project.sluice("approve schools").exit, 0);
  EXPECT_EQ(rows("schools"), "1,0 3,0");
  EXPECT_EQ(rows("seats"), "100,20");
}

TEST_P(Families, HoldOfAChildThatRanAloneBlocksItsParent) {
  start("", "max_deletes = 1");
  feed("1,0 2,0 3,0", "10,1 20,2", "100,10");
  EXPECT_EQ(project.run("seats").exit, 3);
  EXPECT_EQ(project.run("schools").json("/status"), "blocked");
  EXPECT_EQ(project.sluice("status --json").json("/jobs/1/state"), "held");
  EXPECT_CONTAINS(project.sluice("status").out, ", blocked, ");
  EXPECT_EQ(rows("schools"), "1,0 2,0");
}

TEST_P(Families, NothingIsLoadedIfOneExtractFails) {
  start("", "");
  feed("1,0 2,0 3,0", "10,1 20,2 30,3", "100,10 100,20");
  const Ended failed = project.run("schools");
  EXPECT_EQ(failed.exit, 1);
  EXPECT_CONTAINS(failed.json("/error"), "its child \"seats\" failed: ");
  EXPECT_EQ(failed.json("/children/0/status"), "failed");
  EXPECT_EQ(rows("classes"), "10,1 20,2");
  EXPECT_EQ(project.sluice("plan schools").exit, 1);
}

TEST_P(Families, DeletesWaitForAChildThatHasFailedToMoveItsRecords) {
  start("ON DELETE CASCADE", "");
  feed("1,0 3,0", "10,1 20,3", "100,10 101,10 102,20");
  db->execute("ALTER TABLE classes RENAME TO away");
  const Ended partial = project.run("schools");
  EXPECT_CONTAINS(partial.json("/warnings/0"), "its deletes wait for the next run");
  EXPECT_EQ(partial.exit, 4);
  db->execute("ALTER TABLE away RENAME TO classes");
  EXPECT_EQ(rows("schools"), "1,0 2,0 3,0");

  EXPECT_EQ(project.run("schools").outcome(), "loaded +0 ~0 -1");
  EXPECT_EQ(rows("seats"), "100,10 101,10 102,20");
}

TEST_P(Families, DeleteWaitsWhileAProtectedRecordPointsAtIt) {
  start("ON DELETE CASCADE", "protect = 'id = 102', enabled = false");
  feed("3,0", "30,3", "103,30");
  const Ended run = project.run("schools");
  EXPECT_EQ(run.outcome(), "loaded +1 ~0 -1");
  EXPECT_EQ(run.json("/loads/0/postponed"), "1");
  EXPECT_EQ(rows("schools"), "2,0 3,0");
  EXPECT_EQ(rows("seats"), "102,20 103,30");
}

TEST_P(Families, DeleteWaitsForAMoveThatWasRefused) {
  start("ON DELETE CASCADE", "");
  feed("1,0", "10,1 20,9", "100,10 101,10 102,20");
  EXPECT_EQ(project.run("schools").exit, 4);
  EXPECT_EQ(rows("seats"), "100,10 101,10 102,20");

  feed("1,0", "10,1 20,1", "100,10 101,10 102,20");
  EXPECT_EQ(project.run("schools").outcome(), "loaded +0 ~0 -1");
  EXPECT_EQ(rows("seats"), "100,10 101,10 102,20");
}

TEST_P(Families, DeleteWaitsForChangesThatWereNotApproved) {
  start("ON DELETE CASCADE", "max_deletes = 0");
  feed("1,0", "10,1", "100,10 101,10");
  EXPECT_EQ(project.run("schools").exit, 3);
  EXPECT_EQ(project.sluice("approve schools --where id<100").exit, 0);
  EXPECT_EQ(rows("seats"), "100,10 101,10 102,20");

  EXPECT_EQ(project.run("schools").exit, 3);
  EXPECT_EQ(project.sluice("approve schools").exit, 0);
  EXPECT_EQ(rows("schools"), "1,0");
}

TEST_P(Families, DeletesWaitForAPausedChild) {
  start("ON DELETE CASCADE", "");
  EXPECT_EQ(project.sluice("job pause classes").exit, 0);
  feed("1,0", "10,1 20,1", "100,10 101,10 102,20");
  EXPECT_EQ(project.run("schools").exit, 4);
  EXPECT_EQ(project.sluice("job resume classes").exit, 0);
  EXPECT_EQ(project.run("schools").outcome(), "loaded +0 ~0 -1");
  EXPECT_EQ(rows("seats"), "100,10 101,10 102,20");
}

TEST_P(Families, ProtectedRecordDoesNotLetAnEmptyFeedTakeTheRest) {
  start("", "protect = 'id = 102'");
  project.write("seats.csv", "id,up\n");
  EXPECT_EQ(project.run("schools").json("/trips/0/limit"), "empty");
}

TEST_P(Families, SmallChildIsNotHeldForItsParentsSize) {
  start("", "min_records = 2, max_deletes = 'off'");
  feed("1,0 2,0", "10,1", "100,10");
  EXPECT_EQ(project.run("schools").exit, 0);
  feed("1,0", "10,1", "100,10");
  EXPECT_EQ(project.run("schools").json("/trips/0/limit"), "min_records");
}

TEST_P(Families, ChildsLogIsStoredWithItsHold) {
  start("", "max_deletes = 1");
  feed("1,0 2,0", "10,1 20,2", "100,10");
  ASSERT_EQ(project.run("schools").exit, 3);
  EXPECT_CONTAINS(project.sluice("log seats").out, "held at load");
}

TEST_P(Families, PausedChildIsLeftOutAndNamed) {
  start("", "");
  EXPECT_EQ(project.sluice("job pause seats").exit, 0);
  feed("1,0 2,0", "10,1 20,2 30,2", "100,30");
  const Ended run = project.run("schools");
  EXPECT_EQ(run.exit, 4);
  EXPECT_CONTAINS(run.json("/error"), "without seats");
  EXPECT_EQ(rows("classes"), "10,1 20,2 30,2");
  EXPECT_EQ(rows("seats"), "100,10 101,10 102,20");
}

}  // namespace
}  // namespace sluice::test
