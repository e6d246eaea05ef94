#include <fmt/format.h>

#include "base/text.h"
#include "support/program/project.h"

namespace sluice::test {
namespace {

class Tuning : public ::testing::TestWithParam<sql::Dialect> {
 protected:
  Tuning() { project_.environment["SLUICE_STORE"] = store_.url(); }

  /// Feeds that range of ids, and dates the run as given.
  Ended run_at(const std::string& day, int hour, int first, int end) {
    project_.feed(first, end);
    Ended ended = project_.run();
    const int64_t seconds = std::stoll(project_.db(fmt::format("SELECT strftime('%s', '{}')", day))[0][0].value());
    store_.execute(fmt::format("UPDATE sluice_runs SET started_at = {} WHERE id = {}", (seconds + hour * 3600L) * 1000,
                               ended.json("/run")));
    return ended;
  }

  /// A first load of 1,000 people, and then runs in which 10 leave and 10 join.
  void churn(int runs) {
    for (int index = 0; index <= runs; ++index) {
      project_.feed(index * 10, 1000 + (index * 10));
      ASSERT_EQ(project_.run().exit, 0);
    }
  }

  void paste(const Ended& suggested) {
    project_.folder.write("config/suggested.toml", suggested.out);
    const Ended validated = project_.sluice("validate");
    EXPECT_EQ(validated.exit, 0) << validated.all() << suggested.all();
  }

  TestStore store_{GetParam()};
  Project project_;
};

TEST_P(Tuning, ChartShowsEachDayInTheJobsZoneWithHoldsGapsAndOutliers) {
  project_.configure(people_job() + "timezone = 'America/Chicago'\n" + table_load());
  run_at("2027-01-01", 12, 0, 1000);
  run_at("2027-01-03", 3, 5, 1000);
  run_at("2027-01-03", 12, 5, 1010);
  run_at("2027-01-07", 12, 5, 805);
  ASSERT_EQ(project_.sluice("rollback people").exit, 0);
  run_at("2027-01-08", 12, 205, 1010);
  ASSERT_EQ(project_.sluice("approve people").exit, 0);

  project_.environment["COLUMNS"] = "60";
  const Ended chart = project_.sluice("runs people --chart --hide-outliers");
  EXPECT_CONTAINS(chart.out, "2027-01-01 Fri  1,000  0    0    0 F  | (outlier)\n");
  EXPECT_CONTAINS(chart.out, "2027-01-02 Sat      0  0    5    0    |-\n");
  EXPECT_CONTAINS(chart.out, "2027-01-04 Mon  (no runs for 3 days)\n");
  EXPECT_CONTAINS(chart.out, "205 HR |####################\n");
  EXPECT_CONTAINS(chart.out, "  0 HA |---");
  EXPECT_CONTAINS(chart.out, "Hid 1 outlier, of up to 1,000 changes (2027-01-01).");
  project_.environment["COLUMNS"] = "40";
  for (const std::string& line : split(project_.sluice("runs people --chart").out, '\n')) EXPECT_LT(line.size(), 40);

  const Ended weeks = project_.sluice("runs people --chart --by week --limit 1 --json");
  EXPECT_EQ(weeks.json("/periods/0/period"), "2027-01-04");
  EXPECT_EQ(weeks.json("/periods/0/deleted"), "200");
  EXPECT_EQ(weeks.json("/periods/0/stopped/deleted"), "205");
  EXPECT_EQ(weeks.json("/periods/0/holds"), "2");
  EXPECT_EQ(weeks.json("/earlier_runs"), "3");
  EXPECT_EQ(project_.sluice("runs people --chart --by month --json").json("/periods/0/inserted"), "1010");
}

TEST_P(Tuning, BadRequestsAndTooLittleHistoryAreExplained) {
  project_.configure(people_job() + table_load());
  EXPECT_CONTAINS(project_.sluice("runs people --chart").out, "no finished runs");
  EXPECT_CONTAINS(project_.sluice("runs --chart").err, "--chart draws one job");
  EXPECT_CONTAINS(project_.sluice("runs people --by week").err, "--by goes with --chart");
  EXPECT_CONTAINS(project_.sluice("runs people --chart --by year").err, "day, week or month");
  churn(2);
  const Ended refused = project_.sluice("safeguard suggest people");
  EXPECT_EQ(refused.exit, 1);
  EXPECT_EQ(refused.out, "");
  EXPECT_CONTAINS(refused.err, "2 ordinary runs with changes in the last year, and it takes 10");
}

TEST_P(Tuning, PastedSuggestionKeepsOtherSettingsAndHoldsWhatTheDefaultsMiss) {
  const std::string job = people_job() + table_load();
  project_.configure(job +
                     "[jobs.people.safeguard]\nmax_deletes = 90\nprotect = \"name = 'a \\\"b\\\"'\"\n"
                     "waivers = [{ until = 2020-01-01, columns.name = 7 }]\n");
  churn(10);
  project_.feed(150, 1100);
  ASSERT_EQ(project_.run().outcome(), "loaded +0 ~0 -50");
  ASSERT_EQ(project_.sluice("undo people --yes").exit, 0);
  ASSERT_EQ(project_.sluice("job resume people").exit, 0);
  project_.feed(100, 600);
  ASSERT_EQ(project_.run().exit, 3);
  ASSERT_EQ(project_.sluice("rollback people").exit, 0);

  const Ended json = project_.sluice("safeguard suggest people --json");
  EXPECT_EQ(json.json("/limits/max_deletes"), "3%");
  EXPECT_EQ(json.json("/would_hold/ordinary"), R"({"current":0,"runs":10,"suggested":0})");
  EXPECT_EQ(json.json("/would_hold/incidents"), R"({"current":1,"runs":2,"suggested":2})");
  const Ended suggested = project_.sluice("safeguard suggest people");
  EXPECT_CONTAINS(suggested.out, R"(protect = "name = 'a \"b\"'")");
  EXPECT_CONTAINS(suggested.out, "until = 2020-01-01\ncolumns.name = 7\n");

  project_.configure(job);
  paste(suggested);
  project_.feed(150, 1100);
  EXPECT_EQ(project_.sluice("plan people --json").json("/trips/0/limit"), "max_deletes");
  project_.feed(110, 1110);
  EXPECT_EQ(project_.run().exit, 0);
}

TEST_P(Tuning, ChildrenAndVariantsDoNotInheritWhatWasLearnedFromAnother) {
  const std::string parent = people_job() + table_load() + "safeguard.group_by = 'name'\n" +
                             "safeguard.per_group = { may_empty = true }\n"
                             "[[jobs.people.loads]]\nname = 'copy'\nagent = 'db'\ntable = 'copy'\ncreate = true\n";
  project_.configure(parent);
  churn(10);
  project_.configure(parent + "[jobs.people.variants.next]\n" + people_job("pets") +
                     "parent = 'people'\nloads = [{ agent = 'db', table = 'pets', create = true }]\n");
  const Ended suggested = project_.sluice("safeguard suggest people");
  EXPECT_CONTAINS(suggested.out, "# pets has too little history");
  EXPECT_CONTAINS(suggested.out, "[jobs.people.variants.next.safeguard]");
  paste(suggested);

  ASSERT_EQ(project_.run("pets").exit, 0);
  project_.feed(180, 1100);
  EXPECT_EQ(project_.run("pets").outcome(), "loaded +0 ~0 -80");
  EXPECT_EQ(project_.sluice("plan people").exit, 3);
}

TEST_P(Tuning, RetentionHidesNeitherASlowLeakNorItsApproval) {
  project_.configure(people_job() + "safeguard.max_shrink = '5%'\n" + table_load() + "[retention]\nruns_per_job = 1\n");
  const auto sweep_and_run = [&](int records) {
    EXPECT_EQ(project_.sluice("run sluice:history --force").exit, 0);
    project_.feed(0, records);
    return project_.run();
  };
  for (const int records : {1000, 990, 980, 970, 960}) ASSERT_EQ(sweep_and_run(records).exit, 0);
  EXPECT_CONTAINS(sweep_and_run(949).json("/trips/0/message"), "a net loss of 51 within 14 days");
  ASSERT_EQ(project_.sluice("approve people").exit, 0);
  for (const int records : {940, 930, 920}) EXPECT_EQ(sweep_and_run(records).exit, 0);
}

TEST_P(Tuning, SlowLeakIsHeldOnceAndOldSizesAreForgotten) {
  project_.configure(people_job() + "safeguard.max_shrink = '5%'\n" + table_load());
  const auto run_with = [&](int records) {
    project_.feed(0, records);
    return project_.run();
  };
  for (const int records : {1000, 970, 950}) ASSERT_EQ(run_with(records).exit, 0);
  EXPECT_CONTAINS(run_with(949).json("/trips/0/message"), "a net loss of 51 within 14 days");
  ASSERT_EQ(project_.sluice("rollback people").exit, 0);
  ASSERT_EQ(run_with(940).exit, 3);
  ASSERT_EQ(project_.sluice("approve people").exit, 0);
  EXPECT_EQ(run_with(900).exit, 0);
  store_.execute("UPDATE sluice_runs SET started_at = started_at - 15 * 86400000");
  EXPECT_EQ(run_with(860).exit, 0);
}

ON_BOTH_DIALECTS(Tuning);

}  // namespace
}  // namespace sluice::test
