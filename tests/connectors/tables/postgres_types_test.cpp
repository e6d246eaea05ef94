#include <array>

#include "connectors/contents.h"
#include "connectors/tables/fixture.h"
#include "expr/context.h"
#include "expr/expression.h"

namespace sluice::connectors {
namespace {

class PostgresValues : public DatabaseTest {
 protected:
  PostgresValues() : DatabaseTest(sql::Dialect::postgres) {
    run("CREATE TYPE mood AS ENUM ('ok', 'it''s')");
    run("CREATE DOMAIN code AS varchar(3) CHECK (VALUE <> 'bad')");
  }
};

struct PostgresSample {
  std::string type;
  Type extracted_as;
  std::vector<std::string> written;
  /// If they differ from what was written.
  std::vector<std::string> read;
};

std::vector<PostgresSample> postgres_samples() {
  using enum Type;
  return {
      {"smallint", integer, {"-32768", "32767", "0"}},
      {"bigint", integer, {"-9223372036854775808", "9223372036854775807", "0"}},
      {"numeric", decimal, {std::string(200, '9') + "." + std::string(200, '9'), "1.50", "-0.000"}, {"", "", "0.000"}},
      {"numeric", decimal, {"NaN", "Infinity", "-Infinity"}},
      {"numeric(6,2)", decimal, {"9999.99", "-0.50", "NaN"}},
      {"money", decimal, {"-92233720368547758.08", "1234.50", "0.00"}},
      {"real", real, {"3.4028235e+38", "1e-45", "0.1"}},
      {"float8", real, {"-1.7976931348623157e+308", "0.30000000000000004", "5e-324"}},
      {"float8", real, {"NaN", "-Infinity", "-0"}},
      {"boolean", boolean, {"true", "false", "true"}},
      {"date", date, {"4713-01-01 BC", "5874897-12-31", "infinity"}},
      {"timestamp", timestamp, {"294276-12-31 23:59:59.999999", "2027-01-31 14:05:00.5", "-infinity"}},
      {"timestamptz",
       timestamp,
       {"2027-01-31 14:05:00.000001+05:45", "0044-03-15 12:00:00+00 BC", "10000-01-01 00:00:00Z"},
       {"2027-01-31 08:20:00.000001Z", "", ""}},
      {"time", text, {"24:00:00", "00:00:00.000001", "14:05:00"}},
      {"timetz", text, {"14:05:00+05:45", "00:00:00.5-12", "00:00:00+00"}},
      {"interval", text, {"-1 years -2 mons +3 days -04:05:06.000007", "00:00:00", "-1 days -01:00:00"}},
      {"text", text, {"\\N\t\\.\r\n'\"", "", "😀 "}},
      {"char(3)", text, {"é", " a", ""}},
      {"bytea", binary, {"\\x00ff5c", "\\x", "a"}, {std::string("\0\xff\\", 3), "(empty)", ""}},
      {"json", any, {"{\"b\": 1,\n\"b\": 1e400}", "\"1\"", "null"}},
      {"jsonb", any, {"{\"a\": 12345678901234567890123.50}", "[]", "1"}},
      {"int[]", text, {"{{1,NULL},{3,4}}", "{}", "[0:1]={1,2}"}},
      {"varchar(4)[]", text, {R"({"a,\"\\","NULL",NULL,""})", "{é}", "{\" a \"}"}},
      {"timestamptz[]", text, {"{\"2027-01-31 14:05:00+00\"}", "{infinity}", "{}"}},
      {"uuid",
       text,
       {"00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff",
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}},
      {"mood", text, {"ok", "it's", "ok"}},
      {"code", text, {"007", "", "é  "}},
      {"varbit(4)", text, {"0010", "", "1"}},
      {"inet", text, {"::1", "10.0.0.1/8", "0.0.0.0"}},
      {"int4range", text, {"[1,3)", "empty", "(,)"}},
  };
}

TEST_F(PostgresValues, EveryTypeIsExactFromATableFromAQueryAndThroughACopy) {
  std::string columns;
  std::vector<std::string> places(3);
  std::vector<std::vector<sql::Param>> values(3);
  Table expected{{"0"}, {"1"}, {"2"}};
  const auto samples = postgres_samples();
  for (size_t i = 0; i < samples.size(); ++i) {
    const PostgresSample& sample = samples[i];
    columns += fmt::format(", c{} {}", i, sample.type);
    for (size_t row = 0; row < 3; ++row) {
      places[row] += ", ?";
      values[row].emplace_back(sample.written[row]);
      const std::string read = sample.read.empty() || sample.read[row].empty() ? sample.written[row] : sample.read[row];
      expected[row].emplace_back(read == "(empty)" ? "" : read);
    }
  }
  run("CREATE TABLE t (id int" + columns + ")");
  for (size_t row = 0; row < 3; ++row) {
    db->execute(fmt::format("INSERT INTO t VALUES ({}{})", row, places[row]), values[row]);
  }
  run("INSERT INTO t VALUES (3)");
  expected.emplace_back(samples.size() + 1).front() = "3";

  EXPECT_EQ(test::drain(*extract("query = 'SELECT * FROM t ORDER BY id'")), expected);
  const auto source = extract("table = 't'");
  for (size_t i = 0; i < samples.size(); ++i) EXPECT_EQ(source->schema()[i + 1].type, samples[i].extracted_as) << i;
  run("CREATE TABLE alike (LIKE t, PRIMARY KEY (id))");
  // The second load of each table is made of updates.
  for (const std::string table : {"made", "made", "alike", "alike"}) {
    EXPECT_EQ(copy(*extract("table = 't'"), table), Reasons{});
    EXPECT_EQ(select("SELECT * FROM " + table + " ORDER BY id"), select("SELECT * FROM t ORDER BY id")) << table;
  }
  const auto held = destination(settings)->read_back(request);
  EXPECT_EQ(test::rows_of(held->next()()), test::rows_of(held->as_held(source->next()())));
}

TEST_F(PostgresValues, NothingIsCutRoundedOrAltered) {
  const std::vector<std::array<std::string, 3>> cases{
      {"varchar(2)", "ab ", "too long"},
      {"code", "abcd", "too long"},
      {"code", "bad", "violates check"},
      {"char(3)", "a ", "trailing spaces"},
      {"name", std::string(64, 'x'), "too long"},
      {"text", std::string("a\0b", 3), "NUL"},
      {"numeric(4,2)", "1.005", "too many decimal places"},
      {"numeric(4,-2)", "150", "rounded"},
      {"money", "0.001", "too many decimal places"},
      {"int", "1.5", "not a whole number"},
      {"smallint", "32768", "out of range"},
      {"real", "16777217", "rounded"},
      {"boolean", "2", "neither true nor false"},
      {"date", "2027-01-31 00:00:01", "time of day"},
      {"date", "01/02/2027", "not a date"},
      {"date", "today", "not a date"},
      {"timestamp(0)", "2027-01-31 14:05:00.5", "decimals"},
      {"timestamp", "12027-01-31 14:05:00+02", "not a date"},
      {"timestamptz", "2027-01-31 14:05:00.0000001Z", "decimals"},
      {"interval(1)", "00:00:00.25", "rounded"},
      {"interval day", "1 day 03:00:00", "rounded"},
      {"interval year", "14 months", "rounded"},
      {"interval hour to minute", "01:30:15", "rounded"},
      {"numeric(4,2)[]", "{1,1.005}", "has an element that has too many"},
      {"varchar(2)[]", "{\"ab \"}", "has an element that is too long"},
      {"bit(2)", "101", "bit string length"},
      {"mood", "OK", "invalid input value"},
      {"tsvector", "a:", "syntax error"},
      {"jsonb", "{", "invalid input syntax"}};
  for (const auto& [type, text, reason] : cases) EXPECT_CONTAINS(stored_as(type, text), reason) << type;
  EXPECT_EQ(stored_as("timestamp", "2027-01-31T14:05:00+02:00"), "2027-01-31 12:05:00");
  EXPECT_EQ(stored_as("boolean", "Yes"), "t");
  EXPECT_EQ(stored_as("interval day to hour", "2 days 03:00:00"), "2 days 03:00:00");
}

TEST_F(PostgresValues, JsonArrayGoesIntoAnArray) {
  run("CREATE TABLE t (id int PRIMARY KEY, words text[], sums numeric[])");
  const std::string query = R"(SELECT 1 AS id, '["09", "", "null", null, "a,\"\\", "\u00e9"]'::json AS words,
    '[[-1.50], [12345678901234567890123]]'::json AS sums UNION ALL SELECT 2, '[{"a": 1}]', '[]')";
  const Reasons reasons = copy(*extract("query = '''" + query + " '''"), "t");
  EXPECT_CONTAINS(reasons.at(1), "is not an array");
  EXPECT_EQ(select("SELECT words, sums FROM t"),
            (Table{{R"({09,"","null",NULL,"a,\"\\",é})", "{{-1.50},{12345678901234567890123}}"}}));
}

TEST_F(PostgresValues, ExpressionTakesNoNanForDigits) {
  const auto source = extract("query = \"SELECT 'NaN'::numeric AS n\"");
  expr::Condition condition("n + 1 > 0", source->schema(), {});
  EXPECT_FAILS(condition.select(source->next()()), "NaN");
}

TEST_F(PostgresValues, KeysOfAnyTypeFindTheirRows) {
  const std::vector<std::pair<std::string, std::string>> keys{
      {"char(4)", "ab"},  {"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, {"mood", "ok"},   {"code", "007"},
      {"numeric", "1.5"}, {"timestamptz", "2027-01-31 14:05:00"},           {"bytea", "\\x"}, {"text[]", "{a, b}"}};
  for (const auto& [type, key] : keys) {
    run("CREATE TABLE t (id " + type + " PRIMARY KEY, name text)");
    EXPECT_EQ(insert({{key, "old"}}), Reasons{}) << type;
    EXPECT_EQ(update({{key, "new"}}), Reasons{}) << type;
    EXPECT_EQ(select("SELECT name FROM t"), Table{{"new"}}) << type;
    EXPECT_EQ(remove({{"no such key", ""}, {key, "new"}}), Reasons{}) << type;
    EXPECT_EQ(select("SELECT name FROM t"), Table{}) << type;
    run("DROP TABLE t");
  }
}

TEST_F(PostgresValues, CitextKeysCollideOrAreRespelt) {
  run("CREATE EXTENSION citext");
  run("CREATE TABLE t (id citext PRIMARY KEY, name text)");
  EXPECT_CONTAINS(insert({{"ab", "first"}, {"Ab", "second"}}).at(1), "collides");
  request.is_wanted = [](std::span<const Value> key) { return key[0].view() != "ab"; };
  EXPECT_EQ(insert({{"AB", "new"}}), Reasons{});
  EXPECT_EQ(remove({{"ab", "first"}}), Reasons{});
  EXPECT_EQ(select("SELECT * FROM t"), (Table{{"AB", "new"}}));
  EXPECT_TRUE(destination()->read_back(request)->ignores_case(0));
}

}  // namespace
}  // namespace sluice::connectors
