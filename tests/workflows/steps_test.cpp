#include <random>

#include "support/program/project.h"

namespace sluice::test {
namespace {

std::string job_with_steps(const std::string& rest, const std::string& extract = "") {
  return fmt::format(
      "[jobs.people]\nkey = ['id']\nsafeguard = {{ enabled = false }}\n"
      "extract = {{ agent = 'files', path = 'people.csv'{} }}\n{}\n",
      extract, rest);
}

constexpr const char* into_table = "loads = [{ agent = 'db', table = 'people', create = true }]\n";
constexpr const char* schools = "extracts.schools = { agent = 'files', path = 'schools.csv' }\n";

TEST(Steps, AKeyMadeFromARejectedValueCausesNoDelete) {
  Project project;
  project.configure(job_with_steps(R"(
steps = [{ type = "cast", types = { term = "integer" }, on_error = "reject" },
         { type = "derive", set = { id = 'name || coalesce(term, 0)' } }]
)") + into_table);
  project.write("people.csv", "name,term\na,1\nb,2\n");
  ASSERT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
  project.write("people.csv", "name,term\na,1x\nb,2\n");
  EXPECT_EQ(project.run().outcome(), "partial +0 ~0 -0");
}

TEST(Steps, ARejectedRecordOfNoKnownGroupShortensNoTotal) {
  Project project;
  project.configure(job_with_steps(R"(
steps = [{ type = "cast", types = { id = "integer" }, on_error = "reject" },
         { type = "aggregate", by = ["id"], set = { calls = 'count(*)' } }]
)") + into_table);
  project.write("people.csv", "id\n1\n1\n2\n");
  ASSERT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
  project.write("people.csv", "id\n1\n1x\n2\n");
  const Ended ended = project.run();
  EXPECT_EQ(ended.outcome(), "partial +0 ~0 -0");
  EXPECT_CONTAINS(ended.err, "may belong to any group");
}

TEST(Steps, ARejectedRecordWhoseGroupIsDerivedShortensNoTotal) {
  Project project;
  project.configure(job_with_steps(R"toml(
steps = [{ type = "cast", types = { moved = "integer", home = "integer", fee = "integer" }, on_error = "reject" },
         { type = "derive", set = { school = 'coalesce(moved, home)' } },
         { type = "aggregate", by = ["school"], set = { owed = 'sum(fee)' } },
         { type = "derive", set = { id = 'coalesce(school, 0)' } }]
)toml") + into_table);
  project.write("people.csv", "moved,home,fee\n,1,10\n,1,20\n,,5\n");
  ASSERT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
  project.write("people.csv", "moved,home,fee\n,1,10\n,1,x\n,,5\n");
  EXPECT_EQ(project.run().outcome(), "partial +0 ~0 -0");
}

TEST(Steps, ARejectedRecordWhoseValueToMatchIsUnknownDeletesNothing) {
  Project project;
  project.configure(job_with_steps(R"(
extracts.rooms = { agent = "files", path = "rooms.csv" }
steps = [{ name = "known", from = "rooms", type = "cast", types = { id = "integer" }, on_error = "reject" },
         { from = "extract", type = "cast", types = { id = "integer" } },
         { type = "lookup", with = "known", on = ["id"], unmatched = "drop" }]
)") + into_table);
  project.write("people.csv", "id\n1\n2\n");
  project.write("rooms.csv", "id,room\n1,a\n2,b\n");
  ASSERT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
  project.write("rooms.csv", "id,room\n1,a\n2x,b\n");
  EXPECT_EQ(project.run().outcome(), "partial +0 ~0 -0");
}

TEST(Steps, ARecordWhoseMatchIsRejectedGetsNeitherADefaultNorADelete) {
  for (const std::string unmatched : {"default = 0", "unmatched = 'drop'"}) {
    Project project;
    project.configure(job_with_steps(R"(
extracts.fees = { agent = "files", path = "fees.csv" }
steps = [{ from = "fees", type = "cast", types = { fee = "integer" }, on_error = "reject" },
         { name = "totals", type = "aggregate", by = ["id"], set = { owed = 'sum(fee)' } },
         { from = "extract", type = "lookup", with = "totals", on = ["id"], )" +
                                     unmatched + " }]\n") +
                      into_table);
    project.write("people.csv", "id\na\nb\n");
    project.write("fees.csv", "id,fee\na,1\na,2\nb,5\n");
    ASSERT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
    project.write("fees.csv", "id,fee\na,1\na,x\nb,6\n");
    EXPECT_EQ(project.run().outcome(), "partial +0 ~1 -0");
    EXPECT_EQ(project.db("SELECT owed FROM people ORDER BY id"), (Table{{"3"}, {"6"}}));
  }
}

TEST(Steps, ARecordThatLosesItsMatchIsKeptAndAnEmptyTableLoadsNothing) {
  Project project;
  project.configure(job_with_steps(R"(
extracts.schools = { agent = "db", table = "schools" }
steps = [{ type = "lookup", with = "schools", on = { school = "id" }, take = ["name"] }]
)") + into_table);
  project.db("CREATE TABLE schools (id INTEGER, name TEXT)");
  project.db("INSERT INTO schools VALUES (1, 'North'), (2, 'South')");
  project.write("people.csv", "id,school\na,1\nb,2\n");
  EXPECT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
  project.write("people.csv", "id,school\na,2\nb,3\nc,3\n");
  const Ended partial = project.run();
  EXPECT_EQ(partial.outcome(), "partial +0 ~1 -0");
  EXPECT_CONTAINS(partial.err, "people.csv:3: step 1: school");
  project.db("DELETE FROM schools");
  EXPECT_CONTAINS(project.run().json("/error"), "\"schools\" is empty");
  EXPECT_EQ(project.db("SELECT id, name FROM people ORDER BY id", 2), (Table{{"a", "South"}, {"b", "South"}}));
}

TEST(Steps, ACheckCanReferToItsOwnExtractAndLoadWhatFails) {
  Project project;
  project.configure(job_with_steps(R"(
steps = [{ name = "sound", type = "check", references = [{ with = "extract", on = { boss = "id" } }] }]
loads = [{ agent = "db", table = "people", create = true },
         { agent = "files", from = "sound.failed", path = "failed.csv", write = "full" }]
)"));
  project.write("people.csv", "id,boss\na,c\nb,a\nc,\n");
  EXPECT_EQ(project.run().outcome(), "loaded +3 ~0 -0");
  project.write("people.csv", "id,boss\na,c\nb,x\nc,\n");
  EXPECT_EQ(project.run().outcome(), "loaded +0 ~0 -0");
  EXPECT_CONTAINS(project.read("failed.csv"), R"(b,x,"boss is not in ""extract""")");
  EXPECT_EQ(project.db("SELECT boss FROM people WHERE id = 'b'"), Table{{"a"}});
}

constexpr const char* split_and_rejoined = R"(steps = [
  { type = "check", required = "grade" },
  { name = "level", type = "route", routes = { high = "grade >= 9" } },
  { name = "high", from = "level.high", type = "derive", set = { wing = "'H'" } },
  { name = "low", from = "level.rest", type = "derive", set = { wing = "'L'" } },
  { type = "union", from = ["high", "low"] }]
)";

TEST(Steps, RoutesThatJoinAgainGiveEachRecordOnce) {
  for (const char* extract : {"", ", delta = true"}) {
    Project project;
    project.configure(job_with_steps(split_and_rejoined, extract) + into_table);
    project.write("people.csv", "id,grade\na,8\nb,9\nc,3\n");
    EXPECT_EQ(project.run().outcome(), "loaded +3 ~0 -0");
    project.write("people.csv", "id,grade\na,9\nb,8\nc,\n");
    EXPECT_EQ(project.run().outcome(), "partial +0 ~2 -0");
    EXPECT_EQ(project.db("SELECT id || wing FROM people ORDER BY id"), (Table{{"aH"}, {"bL"}, {"cL"}}));
  }
}

TEST(Steps, UniteTwoExtractsAndNameTheFileOfAFault) {
  Project project;
  project.configure(job_with_steps(R"(
extracts.staff = { agent = "files", path = "staff.jsonl" }
steps = [{ type = "union", from = ["extract", "staff"], origin = "feed" },
         { name = "twice", type = "dedupe", by = "id", keep = "last" },
         { type = "cast", types = { age = "integer" } }]
)") + into_table);
  project.write("people.csv", "id,age\na,8\nb,9\n");
  project.write("staff.jsonl", "{\"age\": 40, \"id\": \"b\"}\n");
  const Ended first = project.run();
  EXPECT_EQ(first.json("/counts/twice.dropped"), "1");
  EXPECT_EQ(project.db("SELECT id || age || feed FROM people ORDER BY id"), (Table{{"a8extract"}, {"b40staff"}}));
  project.write("staff.jsonl", "{\"age\": 40, \"id\": \"b\"}\n{\"age\": \"old\", \"id\": \"c\"}\n");
  EXPECT_CONTAINS(project.run().json("/error"), "staff.jsonl:2: step 3: column \"age\"");
}

TEST(Steps, ALookupIntoAnAggregateOfItsOwnExtractIsTheSameOnAnyThreads) {
  std::mt19937 random(6);
  std::string text = "id,tags,padding\n";
  std::vector<std::pair<int, std::string>> items;
  std::map<std::string, int> totals;
  for (int id = 0; id < 6000; ++id) {
    const std::array tags{"a" + std::to_string(random() % 500), "b" + std::to_string(random() % 5)};
    text += fmt::format("{},{};{},{}\n", id, tags[0], tags[1], std::string(500, 'x'));
    for (const std::string& tag : tags) totals[items.emplace_back(id, tag).second] += id;
  }
  std::string expected = "id,tag,total\n";
  for (const auto& [id, tag] : items) expected += fmt::format("{},{},{}\n", id, tag, totals[tag]);
  for (const int threads : {1, 4}) {
    Project project;
    project.configure(fmt::format("[jobs.people]\nthreads = {}", threads) + R"x(
extract = { agent = "files", path = "people.csv" }
steps = [{ type = "select", drop = "padding" },
         { name = "items", type = "explode", column = "tags", separator = ";", into = "tag" },
         { name = "totals", type = "aggregate", by = "tag", set = { total = "sum(id)" } },
         { from = "items", type = "lookup", with = "totals", on = "tag" },
         { name = "all", type = "count", min = 12000 }]
loads = [{ agent = "files", path = "out-{{run}}.csv" }]
)x");
    project.write("people.csv", text);
    EXPECT_EQ(project.run().json("/counts/all"), "12000");
    std::string written = project.read("out-1.csv");
    std::erase(written, '\r');
    EXPECT_TRUE(written == expected) << written.substr(0, 200);
  }
}

TEST(Steps, ValidationKnowsWhichInputMustHaveAColumn) {
  Project project;
  const auto validate = [&](const std::string& steps) {
    project.configure(job_with_steps(schools + ("steps = [" + steps + "]")) + into_table);
    return project.sluice("validate");
  };
  const std::string lookup = "{ type = 'lookup', with = 'schools', on = { school = 'code' }";
  EXPECT_EQ(validate(lookup + ", take = 'name', default = { name = '?' } }").exit, 0);
  EXPECT_EQ(validate(lookup + ", default = { name = '?' } }, { type = 'filter', where = 'name > city' }").exit, 0);
  EXPECT_CONTAINS(validate(lookup + " },\n{ type = 'select', keep = 'id' },\n{ type = 'count', by = 'name' }").err,
                  "jobs.toml:8: step 3: there is no column \"name\"");
  EXPECT_CONTAINS(validate("{ name = 'dated', from = 'schools', type = 'cast', types = { code = 'date' } }, "
                           "{ name = 'own', from = 'extract', type = 'cast', types = { school = 'integer' } }, "
                           "{ type = 'lookup', with = 'dated', on = { school = 'code' } }")
                      .err,
                  "can never match");
}

}  // namespace
}  // namespace sluice::test
