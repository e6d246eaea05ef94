#include <algorithm>

#include "base/clock.h"
#include "decisions.h"

namespace sluice::test {
namespace {

class PartialApprovals : public Deciding {
 protected:
  /// A job whose source says "gone" of a record that it has deleted, and where more than 3 changes hold.
  void configure_delta(const std::string& extract) {
    configure("[jobs.people]\nkey = ['id']\nsafeguard.max_changes = 3\nextract = { delete_when = \"name = 'gone'\", " +
              extract + " }\n" + table_load());
  }

  static std::string lines(int first, int end, const std::string& name) {
    std::string text;
    for (int id = first; id < end; ++id) text += fmt::format("{},{}\n", id, name);
    return text;
  }

  /// 3 deletes, 4 updates and 5 inserts, for 40 people.
  static std::string mixed_changes() { return lines(0, 3, "gone") + lines(3, 7, "new") + lines(40, 45, "new"); }

  /// Approves the held `mixed_changes` in parts, while the source has nothing more to say.
  void expect_the_rest_to_come_up_again() {
    EXPECT_EQ(approve("people --where id=44").outcome(), "loaded +1 ~0 -0");
    const Ended again = run();
    EXPECT_EQ(again.outcome(), "held +4 ~4 -3");
    EXPECT_EQ(again.json("/trips/0/actual"), "11");
    EXPECT_EQ(approve("people --where _op='update'").outcome(), "loaded +0 ~4 -0");
    EXPECT_EQ(run().outcome(), "held +4 ~0 -3");
    EXPECT_EQ(approve().outcome(), "loaded +4 ~0 -3");
    EXPECT_EQ(rows(), "42");
    EXPECT_EQ(run().exit, 0);
  }

  void hold_delta_file() {
    configure_delta("agent = 'files', path = 'people.csv'");
    feed(0, 40);
    run();
    write("people.csv", "id,name\n" + mixed_changes());
    ASSERT_EQ(run().outcome(), "held +5 ~4 -3");
    feed(0, 0);
  }

  void hold_cursor() {
    configure_delta("agent = 'db', table = 'source', cursor = 'version', overlap = 0");
    db("CREATE TABLE source AS WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < 39)"
       " SELECT id, 'old' AS name, id AS version FROM n");
    run();
    db("UPDATE source SET name = iif(id < 3, 'gone', 'new'), version = 100 + id WHERE id < 7");
    db("INSERT INTO source SELECT id + 40, 'new', id + 200 FROM source WHERE id < 5");
    ASSERT_EQ(run().outcome(), "held +5 ~4 -3");
  }
};

TEST_P(PartialApprovals, FiveNewAccountsGoWithoutThreeHundredDeletes) {
  configure(people_job() + table_load() + "[[jobs.people.loads]]\nagent = 'files'\npath = 'all.csv'\nwrite = 'full'\n");
  feed(0, 1000);
  run();
  feed(300, 1005);
  ASSERT_EQ(run().exit, 3);
  const Ended part = approve("people --skip-deletes");
  EXPECT_EQ(part.exit, 0);
  EXPECT_EQ(part.outcome(), "loaded +5 ~0 -0");
  EXPECT_EQ(part.json("/loads/0/unapproved"), "300");
  EXPECT_EQ(rows(), "1005");
  EXPECT_EQ(std::ranges::count(read("all.csv"), '\n'), 1006);
  const std::string shown = sluice("changes people --load db").out;
  EXPECT_CONTAINS(shown, "db: 5 inserts, 0 updates, 0 deletes");
  EXPECT_CONTAINS(shown, "Not approved:\n\ndb: 0 inserts, 0 updates, 300 deletes");
  EXPECT_EQ(sluice("changes people --load db --unapproved --json").json("/299/before/name"), "name299");
  EXPECT_EQ(run().outcome(), "held +0 ~0 -300");
}

TEST_P(PartialApprovals, RestOfADeltaFileComesUpAfterTheFileHasGone) {
  hold_delta_file();
  expect_the_rest_to_come_up_again();
}

TEST_P(PartialApprovals, RestOfADeltaGivesWayToLaterNewsAndToARollback) {
  hold_delta_file();
  approve("people --where _op='insert'");
  write("people.csv", "id,name\n0,name0\n3,name3\n");
  EXPECT_EQ(run().outcome(), "held +0 ~3 -2");
  sluice("rollback people");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -0");
}

TEST_P(PartialApprovals, RestOfAnArrivedFileComesUpWithNoFileWaiting) {
  configure_delta("agent = 'files', path = 'in/*.csv', settle = '0s'");
  write("in/1.csv", "id,name\n" + lines(0, 40, "old"));
  run();
  write("in/2.csv", "id,name\n" + mixed_changes());
  ASSERT_EQ(run().exit, 3);
  expect_the_rest_to_come_up_again();
}

TEST_P(PartialApprovals, RestOfACursorComesUpAgain) {
  hold_cursor();
  expect_the_rest_to_come_up_again();
}

TEST_P(PartialApprovals, RollingBackTheRestOfACursorAsksTheSourceAgain) {
  hold_cursor();
  approve("people --where _op='insert'");
  ASSERT_EQ(run().exit, 3);
  sluice("rollback people");
  EXPECT_EQ(run().outcome(), "held +0 ~4 -3");
}

TEST_P(PartialApprovals, RestOfAQueueComesUpAgain) {
  configure_delta("agent = 'queue', queue = 'people'");
  const auto enqueue = [&](int first, int end, const std::string& name) {
    std::string tasks;
    for (int id = first; id < end; ++id) tasks += fmt::format("{{\"id\": {}, \"name\": \"{}\"}}\n", id, name);
    folder.write("tasks", tasks);
    ASSERT_EQ(wait(start("enqueue people", folder / "tasks")).exit, 0);
  };
  enqueue(0, 40, "old");
  run();
  enqueue(0, 3, "gone");
  enqueue(3, 7, "new");
  enqueue(40, 45, "new");
  ASSERT_EQ(run().exit, 3);
  expect_the_rest_to_come_up_again();
}

TEST_P(PartialApprovals, DeferredDeletesTripNothingUntilTheyAreDue) {
  hold_people();
  expect_refusal(approve("people --defer-deletes 2020-01-01"), 2, "in the past");
  expect_refusal(approve("people --defer-deletes soon"), 2, "takes a date");
  expect_refusal(approve("people --defer-deletes 2999-01-01 --skip-deletes"), 2, "not both");
  const Ended deferred = approve("people --defer-deletes 2999-01-01");
  EXPECT_EQ(deferred.outcome(), "loaded +5 ~0 -0");
  EXPECT_EQ(deferred.json("/loads/0/postponed"), "20");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -0");

  feed(35, 45);
  ASSERT_EQ(run().outcome(), "held +0 ~0 -15");
  EXPECT_EQ(approve("people --defer-deletes " + iso_time(now())).outcome(), "loaded +0 ~0 -0");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -15");
}

TEST_P(PartialApprovals, NewKeyIsApprovedOnlyWhole) {
  configure(people_job() + table_load());
  feed(0, 5);
  run();
  configure(people_job() + table_load() + "key = ['name']");
  ASSERT_EQ(run().exit, 3);
  for (const char* part : {"--skip-deletes", "--where id<2", "--defer-deletes 2999-01-01"})
    expect_refusal(approve(fmt::format("people {}", part)), 2, "only whole");
  EXPECT_EQ(held_jobs(), "1");
}

TEST_P(PartialApprovals, LoadThatLacksAColumnOfTheConditionGetsNothing) {
  hold_people(table_job("people") + table_job("ids", "parent = 'people'", "columns = ['id']"));
  const Ended part = approve("people --where after.name>''");
  EXPECT_CONTAINS(part.json("/warnings/0"), "it has no column \"name\"");
  EXPECT_EQ(rows() + " " + rows("ids"), "45 40");
  EXPECT_EQ(run().json("/children/0/loads/0/inserted"), "5");
}

TEST_P(PartialApprovals, ConditionThatCannotBeMeantLeavesTheHold) {
  hold_people(people_job() + "sensitive = ['name']\n" + table_load() + "columns = ['id', 'name']");
  expect_refusal(approve("people --where idd=1"), 2, "Did you mean \"id\"?");
  expect_refusal(approve("people --where id=("), 2, "syntax error");
  expect_refusal(approve("people --where id=999"), 2, "matches none");
  expect_refusal(approve("people --where \t"), 2, "is empty");
  expect_refusal(approve("people --where id=1 --where id=2"), 2, "only once");
  expect_refusal(approve("people --where before.name='x'"), 2, "sensitive");
  EXPECT_EQ(held_jobs(), "1");
}

TEST_P(PartialApprovals, RowOfAnUnapprovedDeleteIsNotGivenToAnotherSpelling) {
  configure(people_job() + "safeguard.max_deletes = 0\n" + table_load());
  db("CREATE TABLE people (id TEXT COLLATE NOCASE PRIMARY KEY, name TEXT)");
  write("people.csv", "id,name\nab,Ann\ncd,Cy\n");
  run();
  write("people.csv", "id,name\nAB,Bob\ncd,Cy\n");
  ASSERT_EQ(run().exit, 3);
  EXPECT_EQ(approve("people --skip-deletes").json("/loads/0/rejected"), "1");
  EXPECT_EQ(db("SELECT name FROM people WHERE id = 'ab'")[0][0], "Ann");
}

TEST_P(PartialApprovals, AdoptionCanBeDividedUnlessItIsItselfInQuestion) {
  configure(people_job() + "baseline = 'destination'\n" + table_load());
  db("CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT)");
  db("INSERT INTO people WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < 39)"
     " SELECT id, 'old' FROM n");
  write("people.csv", "id,name\n" + lines(39, 45, "new"));
  ASSERT_EQ(run().outcome(), "held +5 ~1 -0");
  expect_refusal(approve("people --where _op='insert'"), 2, "only whole");
  sluice("rollback people");

  write("people.csv", "id,name\n" + lines(0, 45, "new"));
  ASSERT_EQ(run().outcome(), "held +5 ~40 -0");
  EXPECT_EQ(approve("people --where _op='insert'").outcome(), "loaded +5 ~0 -0");
  EXPECT_EQ(run().outcome(), "held +0 ~40 -0");
}

ON_BOTH_DIALECTS(PartialApprovals);

}  // namespace
}  // namespace sluice::test
