#include <fmt/format.h>

#include <map>

#include "base/clock.h"
#include "support/program/project.h"

namespace sluice::test {
namespace {

/// 50 schools of 20 pupils each, whose ids run through one school after another.
class MoreLimits : public ::testing::Test, protected Project {
 protected:
  struct Pupil {
    std::string id;
    std::string school;
    std::string email;
    std::string status = "active";
  };

  MoreLimits() {
    for (int id = 0; id < 1000; ++id)
      pupils[id] = {std::to_string(id), fmt::format("S{:02}", id / 20), fmt::format("p{}@example.org", id)};
  }

  void guard(const std::string& safeguard, const std::string& more = "") {
    configure(people_job() + "[jobs.people.safeguard]\n" + safeguard + "\n" + table_load() + more);
  }
  void start(const std::string& safeguard, const std::string& more = "") {
    guard(safeguard, more);
    const Ended first = sync();
    ASSERT_EQ(first.exit, 0) << first.all();
  }

  void publish() const {
    std::string text = "id,school,email,status\n";
    for (const auto& [number, pupil] : pupils)
      text += fmt::format("{},{},{},{}\n", pupil.id, pupil.school, pupil.email, pupil.status);
    write("people.csv", text);
  }
  Ended sync(const std::string& command = "run") {
    publish();
    return sluice(command + " people --json");
  }

  void set(int first, int end, std::string Pupil::* column, const std::string& value) {
    for (int id = first; id < end; ++id) pupils.at(id).*column = value;
  }
  void drop(int first, int end) { pupils.erase(pupils.lower_bound(first), pupils.lower_bound(end)); }
  void enrol(int first, int end, const std::string& school) {
    for (int id = first; id < end; ++id) pupils[id] = {std::to_string(id), school, "new@example.org"};
  }

  static std::string days_from_now(int count) { return format_time(now() + std::chrono::days(count), "%F", "UTC"); }

  std::map<int, Pupil> pupils;
};

TEST_F(MoreLimits, TenthMayGoOnceButALeakThroughTheDayIsHeld) {
  start("");
  drop(0, 101);
  EXPECT_EQ(sync("plan").json("/trips/0/limit"), "max_deletes");
  enrol(100, 101, "S05");
  EXPECT_EQ(sync().outcome(), "loaded +0 ~1 -100");
  drop(0, 181);
  EXPECT_EQ(sync().exit, 0);
  drop(0, 254);
  EXPECT_EQ(sync().json("/trips/0/limit"), "max_daily_deletes");
}

TEST_F(MoreLimits, OneSchoolOfFiftyThatVanishesIsHeldAndNamed) {
  start("group_by = 'School'");
  drop(140, 160);
  const Ended held = sync();
  EXPECT_EQ(held.exit, 3);
  EXPECT_EQ(held.json("/trips/0/limit"), "per_group.empty");
  EXPECT_EQ(held.json("/trips/0/message"), "in the group school \"S07\", it would lose all of its 20 records");
  EXPECT_EQ(db("SELECT COUNT(*) FROM people"), Table{{"1000"}});
  EXPECT_EQ(sluice("approve people --json").outcome(), "loaded +0 ~0 -20");
}

TEST_F(MoreLimits, GroupsMayOpenTradePupilsAndLoseAFew) {
  start("group_by = ['school']");
  enrol(1000, 1100, "new");
  enrol(1100, 1102, "tiny");
  drop(0, 2);
  for (int id = 20; id < 400; id += 20) pupils[id].school = "S49";
  EXPECT_EQ(sync().outcome(), "loaded +102 ~19 -2");
  drop(1100, 1102);
  EXPECT_EQ(sync().outcome(), "loaded +0 ~0 -2");
  set(500, 520, &Pupil::school, "");
  EXPECT_CONTAINS(sync().json("/trips/0/message"), "school \"S25\", 20 changes (100.0% of 20 records)");
}

TEST_F(MoreLimits, GroupIsMeasuredWithinTheScope) {
  set(0, 1000, &Pupil::school, "S00");
  set(20, 1000, &Pupil::status, "past");
  set(20, 200, &Pupil::status, "active");
  set(20, 200, &Pupil::school, "S01");
  start("group_by = 'school'");
  configure(people_job() + "extract.scope = \"status = 'active'\"\nsafeguard.group_by = 'school'\n" + table_load());
  drop(200, 1000);
  drop(0, 5);
  EXPECT_CONTAINS(sync().json("/trips/0/message"), "5 deletes (25.0% of 20 records in scope)");
}

TEST_F(MoreLimits, SensitiveGroupIsNotNamed) {
  configure(people_job() + "sensitive = ['school']\nsafeguard.group_by = 'school'\n" + table_load() +
            "columns = ['*', 'school']");
  ASSERT_EQ(sync().exit, 0);
  drop(140, 160);
  const Ended held = sync();
  EXPECT_EQ(held.json("/trips/0/limit"), "per_group.empty");
  EXPECT_LACKS(held.all() + sluice("log").all() + sluice("status").all(), "S07");
}

TEST_F(MoreLimits, BlankedColumnIsHeld) {
  start("columns = { email = '5%', '*' = '15%' }");
  set(0, 50, &Pupil::email, "");
  set(0, 150, &Pupil::status, "away");
  EXPECT_EQ(sync("plan").exit, 0);
  set(50, 51, &Pupil::email, "");
  set(150, 151, &Pupil::status, "away");
  const Ended held = sync();
  EXPECT_EQ(held.json("/trips/0/limit"), "columns.status");
  EXPECT_EQ(held.json("/trips/1/message"),
            "51 updates of email (5.1% of 1,000 records) is 1 over columns.email = 5%, which allows 50");
}

TEST_F(MoreLimits, DeactivationCountsAsADeleteOnce) {
  start("counts_as_delete = \"after.status = 'inactive'\"\nmax_daily_deletes = 150");
  set(0, 101, &Pupil::status, "inactive");
  EXPECT_EQ(sync("plan").json("/trips/0/limit"), "max_deletes");
  set(100, 101, &Pupil::status, "active");
  EXPECT_EQ(sync().outcome(), "loaded +0 ~100 -0");
  set(0, 100, &Pupil::email, "gone@example.org");
  EXPECT_EQ(sync().outcome(), "loaded +0 ~100 -0");
  set(100, 151, &Pupil::status, "inactive");
  EXPECT_EQ(sync().json("/trips/0/limit"), "max_daily_deletes");
}

TEST_F(MoreLimits, DeactivatedSchoolIsHeldLikeALostOne) {
  start("counts_as_delete = \"status = 'inactive'\"\ngroup_by = 'school'");
  set(20, 40, &Pupil::status, "inactive");
  EXPECT_EQ(sync().json("/trips/0/limit"), "per_group.empty");
}

TEST_F(MoreLimits, TooFewRecordsHoldEvenAFirstLoadButNotARunThatChangesNothing) {
  guard("min_records = 2000");
  EXPECT_EQ(sync().json("/trips/0/message"), "it would leave 1,000 records, which is 1,000 under min_records = 2000");
  EXPECT_EQ(sluice("approve people").exit, 0);
  EXPECT_EQ(sync().outcome(), "loaded +0 ~0 -0");
  guard("min_records = 999");
  drop(0, 1);
  EXPECT_EQ(sync().exit, 0);
  drop(1, 2);
  EXPECT_EQ(sync().json("/trips/0/limit"), "min_records");
}

TEST_F(MoreLimits, ProtectedRecordsStayAsTheyAreEvenWithTheSafeguardOff) {
  set(0, 3, &Pupil::status, "admin");
  start("enabled = false\nprotect = \"status = 'admin'\"",
        "[[jobs.people.loads]]\nagent = 'files'\npath = 'all.csv'\nwrite = 'full'");
  drop(0, 1);
  drop(10, 11);
  set(1, 2, &Pupil::status, "active");
  set(3, 4, &Pupil::status, "admin");
  enrol(1000, 1001, "S00");
  set(1000, 1001, &Pupil::status, "admin");
  EXPECT_EQ(sync("plan").outcome(), "planned +1 ~1 -1");
  const Ended run = sync();
  EXPECT_EQ(run.outcome(), "loaded +1 ~1 -1");
  EXPECT_EQ(run.json("/loads/0/protected"), "2");
  EXPECT_CONTAINS(run.err, "left out 1 update and 1 delete");
  EXPECT_EQ(db("SELECT COUNT(*) FROM people WHERE status = 'admin'"), Table{{"5"}});
  EXPECT_CONTAINS(read("all.csv"), "\n0,S00,p0@example.org,admin");
}

TEST_F(MoreLimits, ApprovalSendsNeitherProtectedNorPostponedChanges) {
  start("protect = \"id = '0'\"\ngrace = '7d'\nmax_inserts = 5");
  drop(0, 4);
  enrol(1000, 1006, "S00");
  const Ended held = sync();
  EXPECT_EQ(held.json("/trips/0/limit"), "max_inserts");
  EXPECT_EQ(held.json("/loads/0/postponed"), "3");
  EXPECT_CONTAINS(held.err, "postponed 3 deletes; the first falls due on " + days_from_now(7).substr(0, 4));
  EXPECT_EQ(sluice("approve people --json").outcome(), "loaded +6 ~0 -0");
  EXPECT_EQ(db("SELECT COUNT(*) FROM people"), Table{{"1006"}});
}

TEST_F(MoreLimits, WaiverOfAnAgentLetsARunThroughUntilItExpires) {
  const auto waiver = [](int until) {
    return fmt::format("[[agents.db.safeguard.waivers]]\nuntil = {}\nreason = 'back to school'\nmax_changes = '60%'",
                       days_from_now(until));
  };
  start("max_changes = '30%'", waiver(-2));
  enrol(1000, 1550, "new");
  EXPECT_CONTAINS(sync("plan").json("/trips/0/message"), "the waiver \"back to school\" expired after 20");
  guard("max_changes = '30%'", waiver(2));
  EXPECT_EQ(sync().outcome(), "loaded +550 ~0 -0");
  EXPECT_CONTAINS(sluice("log").out, "let it pass max_changes");
}

TEST_F(MoreLimits, ValidateFindsWhatCouldNotWorkWithAnyData) {
  const auto fault = [&](const std::string& safeguard, const std::string& load) {
    guard(safeguard, load);
    const Ended ended = sluice("validate");
    EXPECT_EQ(ended.exit, 2) << safeguard;
    return ended.all();
  };
  const std::string narrow = "columns = ['id', 'email']";
  EXPECT_CONTAINS(fault("columns.emial = 1", narrow), "jobs.toml:6: load \"db\": the safeguard's `columns.emial`");
  EXPECT_CONTAINS(fault("group_by = 'school'", narrow), "no column \"school\"");
  EXPECT_CONTAINS(fault("counts_as_delete = 'after.status = 1'", narrow), "status");
  EXPECT_CONTAINS(fault("protect = 'id ='", ""), "jobs.toml:6: load \"db\": the safeguard's `protect`");
  EXPECT_CONTAINS(fault("per_group.max_deletes = 1", ""), "no `group_by`");
  EXPECT_CONTAINS(
      fault("protect = \"status = 'admin'\"", narrow + "\n[[jobs.people.loads]]\nagent = 'files'\npath = 'a.csv'"),
      "safeguard.protect = \"\"");
}

TEST_F(MoreLimits, ColumnThatOnlyTheDataLacksFailsTheRunBeforeAnyLoad) {
  guard("protect = \"stauts = 'admin'\"");
  EXPECT_EQ(sluice("validate").exit, 0);
  const Ended failed = sync();
  EXPECT_EQ(failed.exit, 1);
  EXPECT_CONTAINS(failed.json("/error"), "Did you mean \"status\"?");
  EXPECT_EQ(db("SELECT COUNT(*) FROM sqlite_master"), Table{{"0"}});
}

TEST_F(MoreLimits, SharedSettingsApplyToTheLoadsThatHaveTheirColumns) {
  start("columns.email = 0",
        "[[jobs.people.loads]]\nagent = 'files'\npath = 'ids.csv'\nwrite = 'full'\ncolumns = ['id']\n"

        "[jobs.rooms]\nparent = 'people'\nkey = ['id']\nextract = { agent = 'files', path = 'people.csv' }\n"
        "loads = [{ agent = 'db', table = 'rooms', create = true, columns = ['id'] }]");
  set(0, 1, &Pupil::email, "");
  EXPECT_EQ(sync().json("/trips/0/limit"), "columns.email");
  EXPECT_CONTAINS(sluice("log rooms").out, "`columns.email` of config/jobs.toml:6 does not apply");
}

TEST_F(MoreLimits, AgentsSettingMustSuitSomeLoadIntoIt) {
  const std::string rooms =
      "[jobs.rooms]\nkey = ['id']\nextract = { agent = 'files', path = 'rooms.csv' }\n"
      "loads = [{ agent = 'db', table = 'rooms', create = true }]\n[agents.db.safeguard]\n";
  write("rooms.csv", "id,seats\n1,30\n");
  guard("", rooms + "group_by = 'school'");
  EXPECT_EQ(run("rooms").exit, 0);
  EXPECT_EQ(sync().exit, 0);
  const Ended passed_over = run("rooms");
  EXPECT_EQ(passed_over.exit, 0);
  EXPECT_EQ(passed_over.err, "");

  guard("", rooms + "group_by = 'shcool'");
  drop(0, 20);
  EXPECT_CONTAINS(sync().json("/error"), "which no load into agent \"db\" has. Did you mean \"school\"?");
  EXPECT_EQ(db("SELECT COUNT(*) FROM people"), Table{{"1000"}});
}

TEST_F(MoreLimits, AgentsProtectIsNotLostByLeavingItsColumnOut) {
  guard("", "columns = ['id', 'email']\n[agents.db.safeguard]\nprotect = \"status = 'admin'\"");
  EXPECT_CONTAINS(sync().json("/error"), "leaves out the column \"status\"");
}

TEST_F(MoreLimits, PrefixOnEveryKeyIsHeldAsALikelyChangeOfKeys) {
  start("");
  for (auto& [number, pupil] : pupils) pupil.id.insert(0, "V-");
  EXPECT_EQ(sync().outcome(), "held +1000 ~0 -1000");
  EXPECT_CONTAINS(sluice("changes people").out, "The keys have likely changed");
}

TEST_F(MoreLimits, PrefixOnEveryKeyIsHeldAlthoughGraceHoldsBackTheDeletes) {
  start("grace = '7d'");
  for (auto& [number, pupil] : pupils) pupil.id.insert(0, "V-");
  EXPECT_EQ(sync().outcome(), "held +1000 ~0 -0");
}

}  // namespace
}  // namespace sluice::test
