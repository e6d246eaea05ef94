#include "connectors/queue/payloads.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "support/expect.h"
#include "support/records.h"

namespace sluice::connectors {
namespace {

using Lines = std::vector<uint32_t>;
using Texts = std::vector<std::string>;
using test::Table;
using namespace std::chrono_literals;

DecodedTasks decode(const Texts& payloads, const Texts& columns = {}, bool in_order = false) {
  std::vector<store::Task> tasks;
  for (const std::string& payload : payloads) tasks.push_back({.payload = payload});
  return decode_tasks(tasks, columns, in_order);
}

std::vector<Lines> lines_of(const DecodedTasks& decoded) {
  std::vector<Lines> lines;
  lines.reserve(decoded.groups.size());
  for (const TaskGroup& group : decoded.groups) lines.push_back(group.records.lines);
  return lines;
}

Texts payloads_in(std::string_view json) {
  Texts payloads;
  for (const store::NewTask& task : read_tasks(json, "in", {})) payloads.push_back(task.payload);
  return payloads;
}

TEST(DecodeTasks, ValuesAreExactAndOutliveTheirTasks) {
  const auto decoded = decode({" {\r\n \"a\": 1.10, \"b\": \"x\\ny\",\n \"c\": [1, {\"d\": null}], \"e\": null }\n"});
  const TaskGroup& group = decoded.groups.at(0);
  EXPECT_EQ(test::rows_of(group.records), (Table{{"1.10", "x\ny", R"([1,{"d":null}])", std::nullopt}}));
  EXPECT_EQ(group.records.at(0, 0).kind, Kind::number);
  EXPECT_EQ(group.schema[0].type, Type::any);
}

TEST(DecodeTasks, GroupsHaveTheSameMembersInAnyOrderOrCase) {
  const Texts payloads{R"({"a":1,"b":2})", R"({"B":4,"A":3})", R"({"a":5})", R"({"a":6,"b":7})"};
  const auto decoded = decode(payloads);
  EXPECT_EQ(lines_of(decoded), (std::vector<Lines>{{1, 2, 4}, {3}}));
  EXPECT_EQ(test::rows_of(decoded.groups.at(0).records), (Table{{"1", "2"}, {"3", "4"}, {"6", "7"}}));
  EXPECT_EQ(lines_of(decode(payloads, {}, true)), (std::vector<Lines>{{1, 2}, {3}, {4}}));
}

TEST(DecodeTasks, ColumnsGiveEveryRecordOneShape) {
  const auto decoded = decode({R"({"A":1,"x":2})", R"({"b":3})"}, {"b", "a"});
  ASSERT_EQ(decoded.groups.size(), 1);
  EXPECT_EQ(test::rows_of(decoded.groups[0].records), (Table{{std::nullopt, "1"}, {"3", std::nullopt}}));
}

TEST(DecodeTasks, BadPayloadSparesItsNeighboursAndIsNotQuoted) {
  using namespace std::string_literals;
  for (const std::string& bad :
       {""s, "{}"s, R"(["hush"])"s, "hush"s, R"({"a":"hush","A":2})"s, R"({"a":"hush")"s, R"({"a":"hush})"s,
        R"({"a":{"b":"hush"})"s, "{\"a\":\"hush\xFF\"}"s, R"({"a":1}{"a":"hush"})"s, "{\"a\":\"hush\0\"}"s}) {
    SCOPED_TRACE(bad);
    const auto decoded = decode({R"({"a":1})", bad, R"({"a":3})"});
    ASSERT_EQ(decoded.faults.size(), 1);
    EXPECT_EQ(decoded.faults[0].task, 1);
    EXPECT_LACKS(decoded.faults[0].reason, "hush");
    EXPECT_EQ(test::rows_of(decoded.groups.at(0).records), (Table{{"1"}, {"3"}}));
  }
}

TEST(ReadTasks, TakesLinesAnObjectOrAnArray) {
  const Texts two{R"({"a":1})", R"({"b":2})"};
  EXPECT_EQ(payloads_in("\xEF\xBB\xBF{\"a\":1}\r\n\r\n{\"b\":2}"), two);
  EXPECT_EQ(payloads_in("\n[ {\"a\":1},\n {\"b\":2} ]\n"), two);
  EXPECT_EQ(payloads_in("\n{\n  \"a\": 1\n}\n"), Texts{"{\n  \"a\": 1\n}"});
  for (const char* nothing : {"", " \r\n", "\xEF\xBB\xBF", "[]"}) EXPECT_EQ(payloads_in(nothing), Texts{});
}

TEST(ReadTasks, FirstFaultIsAUsageErrorThatNamesItsLine) {
  EXPECT_THROW(payloads_in("[1]"), UsageError);
  EXPECT_FAILS(payloads_in("{\"a\":1}\n\n{}\nnonsense"), "in:3: the payload has no members");
  EXPECT_FAILS(payloads_in(R"([{"a":1},{"a":}])"), "in, record 2");
  EXPECT_FAILS(payloads_in(R"({"a":")" + std::string(store::most_payload_bytes, 'x') + "\"}"), "1 MiB");
  EXPECT_FAILS(read_tasks("{\"id\":1}\n{\"x\":1}\n{\"id\":null}", "in", {.unique = {"id"}}), "in:2: the record lacks");
}

TEST(ReadTasks, ManyKeepTheirOrderAndTheirLines) {
  Texts payloads;
  for (int id = 0; id < 2 * 8192; ++id) payloads.push_back(fmt::format(R"({{"id":{}}})", id));
  const std::string lines = join(payloads, "\n");
  EXPECT_TRUE(payloads_in(lines) == payloads);
  EXPECT_FAILS(read_tasks(lines + "\n{}", "in", {}), "in:16385: ");
}

TEST(ReadTasks, UniqueKeyIsTheTextOfItsValues) {
  const auto key = [](const char* json, const Texts& unique) {
    return read_tasks(json, "in", {.unique = unique}).at(0).unique;
  };
  EXPECT_EQ(key(R"({"id":7})", {"id"}), "7");
  EXPECT_EQ(key(R"({"ID":"7"})", {"id"}), "7");
  EXPECT_EQ(key(R"({"a":"x\",","b":7})", {"b", "a"}), R"(["7","x\","])");
  EXPECT_FAILS(key(R"({"a":1,"b":null})", {"a", "b"}), "\"b\" is NULL");
  EXPECT_FAILS(key(R"({"a":""})", {"a"}), "\"a\" is empty");
}

TEST(ReadTasks, TimeWithoutAnOffsetIsInTheGivenZone) {
  const auto from = [](const std::string& value) {
    return read_tasks("{\"t\":" + value + "}", "in", {.at = "t", .timezone = "America/Chicago"}).at(0).from;
  };
  const Instant day = std::chrono::sys_days(2027y / 1 / 31);
  EXPECT_EQ(from(R"("2027-01-31T14:05:00.25Z")"), day + 14h + 5min + 250ms);
  EXPECT_EQ(from(R"("2027-01-31T14:05:00+01:00")"), day + 13h + 5min);
  EXPECT_EQ(from(R"("2027-01-31")"), day + 6h);
  EXPECT_EQ(from("null"), Instant());
  EXPECT_FAILS(from(R"("soon")"), "is not a time");
  EXPECT_FAILS(from("20270131"), "is not a time");
}

}  // namespace
}  // namespace sluice::connectors
