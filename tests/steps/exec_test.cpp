#include "steps/exec.h"

#include <random>

#include "support/expect.h"
#include "support/records.h"
#include "support/steps.h"

namespace sluice::test {
namespace {

struct Given {
  Schema schema;
  Batch records;
};

Given execute(const std::string& toml, const Schema& schema, const std::vector<Batch>& batches,
              const steps::Context& context = {}) {
  const auto step = make_step(steps::exec_type(), toml, {schema}, context);
  for (const Batch& batch : batches) step->gather(0, batch, 0)();
  const auto source = step->end_gathering();
  std::vector<Batch> parts;
  uint32_t line = 0;
  while (const Piece piece = source->next()) {
    for (const uint32_t next : parts.emplace_back(piece()).lines) EXPECT_LT(std::exchange(line, next), next);
  }
  return {source->schema(), Batch::joined(parts)};
}

std::string shell(const std::string& script) { return fmt::format("command = ['sh', '-c', '''{} ''']\n", script); }

const Schema ids({{"id", Type::integer}});

Given from_ids(const std::string& toml, const steps::Context& context = {}) {
  return execute(toml, ids, {make_batch(ids, {{"1"}, {"2"}})}, context);
}

TEST(Exec, AnIdentityProgramChangesNothing) {
  Schema schema;
  for (size_t type = 0; type < type_names.size(); ++type)
    schema.add({std::string(type_names.at(type)), static_cast<Type>(type)});
  const Batch input = make_batch(schema, {{" 007\n\"é", "12345678901234567890123", "1.50", "true", "2027-01-31",
                                           "2027-01-31 14:05:00.5Z", "1e-7", std::string("\0\xff\xfe\n", 4), "x"},
                                          Row(schema.size())});
  for (const char* columns : {"",
                              "columns = ['text', 'integer', 'decimal', 'boolean', 'date', 'timestamp', 'real', "
                              "'binary', 'any']"}) {
    const Given given = execute(std::string("command = ['cat']\n") + columns, schema, {input});
    ASSERT_EQ(given.schema.names(), schema.names());
    for (size_t index = 0; index < schema.size(); ++index) {
      EXPECT_EQ(given.schema[index].type, schema[index].type);
      EXPECT_TRUE(std::ranges::equal(given.records.column(index), input.column(index))) << schema[index].name;
    }
  }
}

TEST(Exec, AValueOfAnotherTypeLoosensAFoundColumnAndFailsADeclaredOne) {
  const std::string program = "command = ['sed', 's/2/2.5/']\n";
  const Given given = from_ids(program);
  EXPECT_EQ(given.schema[0].type, Type::any);
  EXPECT_EQ(rows_of(given.records), (Table{{"1"}, {"2.5"}}));
  EXPECT_FAILS(from_ids(program + "columns = ['id']"), "the output of sed:2: column \"id\" is declared integer");
}

TEST(Exec, AnyDoubtAboutTheOutputFails) {
  EXPECT_FAILS(from_ids(shell("cat; echo no disk >&2; exit 2")), "sh exited with code 2: no disk");
  EXPECT_FAILS(from_ids(shell("cat; kill -KILL $$")), "signal 9");
  EXPECT_FAILS(from_ids(shell("cat; exec sleep 300") + "timeout = '100ms'"), "`timeout`");
  EXPECT_FAILS(from_ids(shell("cat; echo done")), "the output of sh, record 3: each line must be one JSON object");
  EXPECT_FAILS(from_ids("command = ['yes']"), "one JSON object");
  EXPECT_FAILS(from_ids(shell(R"(cat; printf '{"id":3')")), "cut short");
  EXPECT_FAILS(from_ids(shell("read -r line; echo \"$line\"")), "before it had read all its input");
  EXPECT_FAILS(from_ids("command = ['no-such-program']"), "not found on PATH");
}

TEST(Exec, MayGiveNothingOrGiveFromNothing) {
  EXPECT_EQ(from_ids(shell("cat > /dev/null; echo")).records.rows(), 0);
  EXPECT_EQ(rows_of(execute(shell(R"(echo "{\"a\":\"$A\"}")") + "env.A = 'b'", ids, {}).records), Table{{"b"}});
}

TEST(Exec, SendsASensitiveColumnOnlyByNameAndThenTakesNewColumnsForSensitive) {
  const Schema schema({{"id"}, {"pin", Type::text, true}});
  const std::vector input{make_batch(schema, {{"1", "4711"}})};
  EXPECT_EQ(execute("command = ['cat']", schema, input).schema.names(), std::vector<std::string>{"id"});

  const std::string send = "send = ['*', 'pin']\n";
  EXPECT_FAILS(execute("command = ['cat']\n" + send, schema, input), "`columns` must list");
  const Given given = execute("command = ['sed', 's/pin/copy/']\ncolumns = ['id', 'copy']\n" + send, schema, input);
  EXPECT_EQ(rows_of(given.records), (Table{{"1", "4711"}}));
  EXPECT_FALSE(given.schema[0].sensitive);
  EXPECT_TRUE(given.schema[1].sensitive);
  EXPECT_FAILS(execute(shell("cat >&2; exit 1") + "columns = ['id']\n" + send, schema, input),
               "code 1: (its standard error is hidden");
}

TEST(Exec, MarkedRecordsPassByInTheirPlaces) {
  std::mt19937 random(5);
  for (const unsigned percent_marked : {1, 50, 99, 100}) {
    std::vector<Batch> batches;
    Table expected;
    std::vector<Mark> marks;
    while (expected.size() < 20'000) {
      Table rows(1 + random() % 3000);
      std::vector<Mark> own;
      for (Row& row : rows) {
        row = {std::to_string(expected.size())};
        own.push_back(random() % 100 < percent_marked ? static_cast<Mark>(1 + random() % 3) : Mark::none);
        expected.push_back({own.back() == Mark::none ? Row::value_type("1") : std::nullopt, row[0]});
      }
      marks.insert(marks.end(), own.begin(), own.end());
      batches.emplace_back(make_batch(ids, rows)).marks = own;
    }
    const Given given = execute(R"(command = ['sed', 's/}/,"seen":1}/'])"
                                "\ncolumns = ['seen', 'id']",
                                ids, batches, {.withdraws = true});
    EXPECT_TRUE(rows_of(given.records) == expected) << percent_marked;
    EXPECT_TRUE(given.records.marks == marks) << percent_marked;
  }
}

TEST(Exec, AMarkedRecordIsNullInAColumnThatTheProgramRewrites) {
  const Schema schema = text_schema({"login", "name"});
  Batch batch = make_batch(schema, {{"x1", "Ann"}, {"x2", "Bob"}, {"x3", "Cy"}});
  batch.marks = {Mark::none, Mark::none, Mark::spared};
  const Given given = execute("command = ['sed', '/Bob/d; s/x/X/']", schema, {batch}, {.spares = true});
  EXPECT_EQ(rows_of(given.records), (Table{{"X1", "Ann"}, {std::nullopt, "Cy"}}));
}

TEST(Exec, MayNotChangeTheKeyThatDeletesGoBy) {
  const steps::Context delta{.spares = true, .withdraws = true, .key_of_deletes = {"id"}};
  EXPECT_EQ(from_ids("command = ['cat']\ncolumns = ['id']", delta).records.rows(), 2);
  EXPECT_FAILS(from_ids("command = ['sed', 's/1/7/']\ncolumns = ['id']", delta), "sed changes the key column \"id\"");
}

TEST(Exec, ADeltaNeedsItsColumnsAndOneRecordForEach) {
  EXPECT_FAILS(from_ids("command = ['cat']", {.withdraws = true}), "list them in `columns`");
  EXPECT_FAILS(from_ids("command = ['sed', '1s/.*//']\ncolumns = ['id']", {.withdraws = true}),
               "sed was sent 2 records and gave 1");
}

TEST(Exec, ReportsBadSettingsAtTheirLines) {
  EXPECT_FAILS(from_ids("\ncommand = ['{{tool}}']"), "test.toml:2: `command` must start with");
  EXPECT_FAILS(from_ids("\ncommand = ['cat', '{{nothing}}']"), "test.toml:2");
  EXPECT_FAILS(from_ids("command = ['cat']\ncolumns = ['a', 'A']"), "test.toml:2");
  EXPECT_FAILS(from_ids("command = ['cat']\nsend = ['di']"), "`send`");
}

}  // namespace
}  // namespace sluice::test
