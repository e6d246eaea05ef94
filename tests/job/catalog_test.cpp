#include "job/catalog.h"

#include "base/text.h"
#include "job/cron.h"
#include "support/expect.h"
#include "support/temp_folder.h"

namespace sluice::job {
namespace {

const std::string agent_and_job = R"([agents.sis]
type = "files"
[jobs.students]
key = ["id"]
extract = { agent = "sis", path = "students.csv" }
)";
const std::string one_load = "[[jobs.students.loads]]\nagent = 'sis'\npath = 'out.csv'\n";

Catalog read(const std::string& toml) {
  const test::TempFolder folder;
  folder.write("a.toml", toml);
  return Catalog::read(folder.path());
}

TEST(Catalog, ReportsEveryFaultAtOnceWithItsLine) {
  const std::string errors = test::error_of([] {
    read(agent_and_job + R"(timezone = "Chicago"
sensitive = "password"
[[jobs.students.steps]]
type = "fliter"
where = "1"
[[jobs.students.loads]]
agent = "sys"
path = "out.csv"
form = "x"
where = "grade >="
[jobs.students.safeguard]
max_delete = 5
[job.other]
)");
  });
  for (const char* expected :
       {"a.toml:6: \"Chicago\" is not a time zone", "a.toml:7: `sensitive`: expected an array, found a string",
        "a.toml:9: `type`: \"fliter\" is not one of: filter, derive. Did you mean \"filter\"?",
        "a.toml:12: the config has no agent \"sys\". Did you mean \"sis\"?", "a.toml:14: unknown key \"form\"",
        "a.toml:15: ", "a.toml:17: unknown key \"max_delete\". Did you mean \"max_deletes\"?",
        "a.toml:18: unknown key \"job\". Did you mean \"jobs\"?"}) {
    EXPECT_CONTAINS(errors, expected);
  }
  EXPECT_EQ(split(errors, '\n').size(), 8) << errors;
}

TEST(Catalog, RefusesConfigsThatCouldNotWork) {
  EXPECT_FAILS(read(agent_and_job), "`loads` is missing");
  EXPECT_FAILS(read(agent_and_job + one_load + one_load), "is also named \"sis\"");
  EXPECT_FAILS(read(agent_and_job + one_load + one_load + "name = 'b'"), "would overwrite the file");
  EXPECT_FAILS(read(agent_and_job + one_load + "columns = ['name']"), "must name the key column \"id\"");
  EXPECT_FAILS(read(agent_and_job + "sensitive = ['ID']\n" + one_load), "leaves out sensitive columns");
  EXPECT_FAILS(read(agent_and_job + one_load + "from = 'extrct'"), "Did you mean \"extract\"?");
  EXPECT_FAILS(read(agent_and_job + one_load + "name = '../x'"), "not a valid name");
  EXPECT_FAILS(read(agent_and_job + "loads = [{ agent = 'sis', path = './students.csv' }]"), "own source");
  EXPECT_FAILS(read("[agents.queue]\ntype = 'files'"), "built-in");
}

TEST(Catalog, NeedsNoSecrets) {
  EXPECT_EQ(read("[agents.lms]\ntype = 'mysql'\nurl = '${SLUICE_TEST_UNSET}'").agents.size(), 1);
}

TEST(Catalog, LoadsLimitWinsOverJobsAndJobsOverAgents) {
  const Catalog catalog = read(agent_and_job + "safeguard = { max_deletes = 2, max_changes = 2 }\n" + one_load +
                               "safeguard = { max_deletes = 1 }\n"
                               "[agents.sis.safeguard]\nmax_deletes = 3\nmax_changes = 3\nmax_daily_deletes = 3");
  const safeguard::Limits& limits = catalog.job("students").loads.at(0).limits;
  EXPECT_EQ(limits.max_deletes->text() + limits.max_changes->text() + limits.max_daily_deletes->text(), "123");
}

TEST(Cron, TakesTheUsualFormsAndNamesTheFieldAtFault) {
  for (const char* good : {"0 2 * * *", "*/15 8-17 1,15 JAN-jun mon-fri", "@daily"})
    EXPECT_NO_THROW(check_cron(good)) << good;
  EXPECT_FAILS(check_cron("0 2 * *"), "five fields");
  EXPECT_FAILS(check_cron("0 24 * * *"), "the hour must be from 0 to 23");
  EXPECT_FAILS(check_cron("*/0 * * * *"), "for the minute");
  EXPECT_FAILS(check_cron("0 0 9-1 * *"), "for the day of the month");
}

}  // namespace
}  // namespace sluice::job
