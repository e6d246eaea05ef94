#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "job/read_config.h"
#include "job/wiring.h"
#include "support/expect.h"

namespace sluice::job {
namespace {

/// What is reported for the job "j", whose keys start on line 4 of its file.
std::string faults(const std::string& keys) {
  return test::error_of([&] { return read("[agents.f]\ntype = 'files'\n[jobs.j]\n" + keys); });
}

const std::string none = "(no error)";
const std::string from_file = "extract = { agent = 'f', path = 'in.csv', types = { born = 'date' } }\n";
const std::string to_file = "loads = [{ agent = 'f', path = 'out.csv' }]\n";

TEST(Graph, CycleIsReportedAtItsLine) {
  EXPECT_CONTAINS(faults(from_file + to_file + R"(steps = [
    { name = 'a', from = 'b', type = 'filter', where = 'true' },
    { name = 'b', type = 'filter', where = 'true' }])"),
                  R"(:8: the steps form a cycle: step "b" reads step "a" reads step "b")");
}

TEST(Graph, StepsMayBeWrittenInAnyOrder) {
  EXPECT_EQ(faults(from_file + R"(loads = [{ agent = 'f', path = 'out.csv', from = 'late' }]
    steps = [{ name = 'late', from = 'early', type = 'filter', where = 'n > 1' },
             { name = 'early', from = 'extract', type = 'derive', set = { n = '1' } }])"),
            none);
}

TEST(Graph, UnreadOutputIsReported) {
  const std::string route = "steps = [{ name = 'r', type = 'route', routes = { a = 'x = 1', b = 'x = 2' } }]\n";
  EXPECT_CONTAINS(faults(from_file + route + "loads = [{ agent = 'f', path = 'out.csv', from = 'a' }]"),
                  R"(:5: nothing reads the output "b" of step "r")");
  EXPECT_CONTAINS(faults(from_file + route + to_file), "several outputs");
  EXPECT_CONTAINS(faults(from_file + to_file + "extracts.spare = { agent = 'f', path = 's.csv' }"),
                  R"(:6: nothing reads extract "spare")");
}

TEST(Graph, ColumnThatCannotBeThereIsReportedWhateverTheSource) {
  const auto after = [](const std::string& step) {
    return faults(from_file + to_file + "steps = [" + step + ",\n{ type = 'filter', where = 'name > other' }]");
  };
  EXPECT_EQ(after("{ type = 'select', drop = ['x'] }"), none);
  EXPECT_CONTAINS(after("{ type = 'select', drop = ['name'] }"),
                  R"(:7: step 2: in `name > other`: there is no column "name")");
  EXPECT_CONTAINS(after("{ type = 'select', keep = ['name', 'others'] }"), R"(Did you mean "others"?)");
  EXPECT_CONTAINS(after("{ type = 'aggregate', by = 'name', set = { n = 'count(*)' } }"), R"(no column "other")");
  EXPECT_CONTAINS(faults("key = ['id']\nextract = { agent = 'f', path = 'in.csv', columns = ['a'] }\n" + to_file),
                  R"(:6: load "f": `key`: there is no column "id")");
}

TEST(Graph, ColumnMayComeFromEitherSideOfALookup) {
  EXPECT_EQ(faults(from_file + to_file + R"(extracts.t = { agent = 'f', path = 't.csv' }
    steps = [{ type = 'select', keep = ['id'] }, { type = 'lookup', with = 't', on = 'id' },
             { type = 'filter', where = 'theirs > 1' }])"),
            none);
}

const std::string from_any_file = "extract = { agent = 'f', path = 'in.csv' }\n";

Job job_of(const std::string& keys) { return read("[agents.f]\ntype = 'files'\n[jobs.j]\n" + keys).job("j"); }

/// What one wiring finds missing from a source that has no columns.
std::set<std::string> found_at_once(const Job& job) {
  Wiring wiring(job, job.enabled_loads(), true, {.expressions = context_of(job, {})});
  wiring.look_past_faults();
  wiring.give(0, {});
  std::set<std::string> names;
  for (const Wiring::Fault& fault : wiring.faults())
    names.insert(fault.unknown_columns.begin(), fault.unknown_columns.end());
  return names;
}

TEST(Graph, OneWiringFindsAllThatAListOrAChainLacks) {
  const std::set<std::string> all{"a", "b", "c"};
  for (const std::string steps : {
           "{ type = 'cast', types = { a = 'date', b = 'date', c = 'date' } }",
           "{ type = 'select', keep = ['a', 'b'], rename = { c = 'd' } }",
           "{ type = 'derive', set = { x = 'a || b', y = 'x || c', c = 'y' } }",
           "{ type = 'check', rules = { one = 'a > b', two = 'c > 0' } }",
           "{ type = 'filter', where = 'a' }, { type = 'derive', set = { x = 'b' } }, { type = 'select', keep = 'c' }",
       }) {
    const Job job = job_of(fmt::format("{}{}steps = [{}]", from_any_file, to_file, steps));
    EXPECT_EQ(found_at_once(job), all) << steps;
    EXPECT_EQ(job.nodes[0].named_columns, std::vector(all.begin(), all.end())) << steps;
  }
  EXPECT_EQ(
      found_at_once(job_of(from_any_file + "loads = [{ agent = 'f', path = 'o.csv', columns = ['a', 'b', 'c'] }]")),
      all);
}

TEST(Graph, JobMayNameAsManyColumnsAsTheLimit) {
  std::vector<std::string> names;
  while (names.size() < limits::columns) names.push_back(fmt::format("c{}", names.size()));
  const auto naming_them = [&] {
    return fmt::format("{}loads = [{{ agent = 'f', path = 'o.csv', columns = ['{}'] }}]", from_any_file,
                       join(names, "', '"));
  };
  EXPECT_EQ(job_of(naming_them()).nodes[0].named_columns, names);
  names.emplace_back("one_more");
  EXPECT_CONTAINS(faults(naming_them()), ":3: there are more than 2,000 columns");
}

TEST(Graph, TypeMismatchIsReported) {
  EXPECT_CONTAINS(faults(from_file + to_file + "steps = [{ type = 'derive', set = { n = 'born * 2' } }]"),
                  ":6: step 1: in `born * 2`");
  const std::string bytes = "extract = { agent = 'f', path = 'in.bin', format = 'bytes' }\n";
  EXPECT_CONTAINS(faults(bytes + to_file + "steps = [{ type = 'filter', where = 'true' }]"), "is given bytes");
  EXPECT_CONTAINS(faults(bytes + "loads = [{ agent = 'queue', queue = 'q' }]"), "is given bytes");
  EXPECT_CONTAINS(faults(from_file + to_file + "steps = [{ type = 'decode', format = 'csv' }]"), "is given records");
}

TEST(Graph, StepThatNeedsAllRecordsIsRefusedWhereOnlySomeCome) {
  const std::string dedupe = to_file + "steps = [{ type = 'dedupe' }]\n";
  EXPECT_EQ(faults(dedupe + from_file), none);
  EXPECT_CONTAINS(faults(dedupe + "kind = 'realtime'\nextract = { agent = 'queue', queue = 'q' }"),
                  ":5: a step of type \"dedupe\"");
  EXPECT_CONTAINS(faults(dedupe + "key = ['id']\nextract = { agent = 'f', path = 'in.csv', delta = true }"),
                  "a delta has only");
}

TEST(Graph, KeysMustSuitTheKindOfJob) {
  EXPECT_CONTAINS(faults(to_file), "`extract` is missing");
  EXPECT_CONTAINS(faults(to_file + from_file + "kind = 'action'"), "does not suit an action");
  EXPECT_CONTAINS(faults(to_file + from_file + "token = 'x'"), "realtime");
  EXPECT_CONTAINS(faults(to_file + "kind = 'realtime'\ntoken = 'x'\nextract.columns = ['a']\nreply.body = '{{b}}'"),
                  R"(the reply: there is no column "b")");
}

}  // namespace
}  // namespace sluice::job
