#include <gtest/gtest.h>

#include "base/limits.h"
#include "formats/readers.h"
#include "support/expect.h"
#include "support/records.h"
#include "support/text_bytes.h"

namespace sluice::formats {
namespace {

using test::Table;

Table array(const std::string& text, const ReadOptions& options = {}) {
  return test::drain(*read_json(test::file_of(text), options));
}

Table lines(const std::string& text, const ReadOptions& options = {}) {
  return test::drain(*read_jsonl(test::file_of(text), options));
}

TEST(JsonReader, EachValueKeepsItsKindAndSpelling) {
  const auto source = read_json(test::file_of(R"([{"a": 12345678901234567890123 , "b": 1E5, "c": -1.10, "d": "1",
      "e": true, "f": null, "g": { "x y" : [1.0, "\u00e9 ]", {}, [] ] }, "\u0068": "\u00e9\n"}])"),
                                {});
  const Batch batch = source->next()();
  const std::vector<Value> expected{Value::of(Kind::number, "12345678901234567890123"),
                                    Value::of(Kind::number, "1E5"),
                                    Value::of(Kind::number, "-1.10"),
                                    Value::of(Kind::text, "1"),
                                    Value::boolean(true),
                                    Value::null(),
                                    Value::of(Kind::json, R"({"x y":[1.0,"\u00e9 ]",{},[]]})"),
                                    Value::of(Kind::text, "é\n")};
  ASSERT_EQ(batch.width(), expected.size());
  for (size_t index = 0; index < expected.size(); ++index) {
    EXPECT_EQ(batch.at(0, index), expected[index]) << batch.at(0, index).view();
    EXPECT_EQ(source->schema()[index].type, Type::any);
  }
  EXPECT_EQ(source->schema()[7].name, "h");
}

TEST(JsonReader, ColumnsAreTheUnionOverTheWholeFile) {
  const std::string file = "{\"id\":1}\r\n\n{\"ID \":2}\r{\"late\":\"x\",\"id\":3}";
  const Table expected{{"1", std::nullopt}, {"2", std::nullopt}, {"3", "x"}};
  EXPECT_EQ(lines(file), expected);
  EXPECT_EQ(lines(file, {.piece_bytes = 1}), expected);
  EXPECT_EQ(lines(file, {.columns = {"late"}}), (Table{{std::nullopt}, {std::nullopt}, {"x"}}));
  EXPECT_EQ(read_jsonl(test::file_of(file), {})->next()().lines, (std::vector<uint32_t>{1, 3, 4}));
}

TEST(JsonReader, RecordsOfAnArrayAreNumbered) {
  const auto source = read_json(test::file_of("\xEF\xBB\xBF[{\"a\":1},{\"a\":2}]"), {});
  EXPECT_EQ(source->next()().lines, (std::vector<uint32_t>{1, 2}));
  EXPECT_EQ(source->locate(2), "in, record 2");
}

TEST(JsonReader, EmptyArrayHasNoColumnsButNoBytesFails) {
  EXPECT_TRUE(read_json(test::file_of(" [ ] \n"), {})->schema().empty());
  EXPECT_FAILS(array(""), "in is empty");
  EXPECT_FAILS(lines("\n"), "in is empty");
  EXPECT_FAILS(array("[{}]"), "no record has any member");
}

const std::string nested =
    R"({"n": -1.5e3, "s": "\"]", "a\/b": [[], {"u": [{"id": 1}, {"id": "}"}], "z": {}}], "t": null})";

TEST(JsonReader, RecordsMayLieAtAPointer) {
  EXPECT_EQ(array(nested, {.records = "/a~1b/1/u"}), (Table{{"1"}, {"}"}}));
  EXPECT_FAILS(array(nested), "Point `records` at the array");
  EXPECT_FAILS(array(nested, {.records = "/users"}), "there is no \"users\"");
  EXPECT_FAILS(array(nested, {.records = "/t"}), "which is not an array");
  EXPECT_FAILS(array(R"({"u": [], "u": [{"id": 1}]})", {.records = "/u"}), "appears twice");
}

TEST(JsonReader, DocumentCutAnywhereFails) {
  for (size_t size = 0; size < nested.size(); ++size) {
    EXPECT_THROW(array(nested.substr(0, size), {.columns = {"id"}, .records = "/a~1b/1/u"}), Error) << size;
  }
}

TEST(JsonReader, MalformedRecordFailsNamingItsPlaceButNoValue) {
  for (const std::string record :
       {R"({"a":secret})", R"({"a":"secret",})", R"({"a":01})", R"({"a":1.})", R"({"a":NaN})", R"({"a":[1,]})",
        R"({"a":{"b" 1}})", R"({"a":["\q"]})", R"({"a":"secret" "b":1})", R"({"a":"secret":1})", R"({"a":[1}})",
        R"({"a":[{})", R"({"a":"secret"}{"a":2})", R"({"a":"secret"} x)", R"({"a":"secret","A":2})", R"({"a":})",
        R"("secret")", "{\"a\":\"secret\t\"}", R"({"a":"secret)"}) {
    SCOPED_TRACE(record);
    const std::string in_lines = test::error_of([&] { lines("{\"a\":1}\n" + record + "\n"); });
    const std::string in_array = test::error_of([&] { array("[{\"a\":1}," + record + "]"); });
    EXPECT_CONTAINS(in_lines, "in:2: ");
    EXPECT_CONTAINS(in_array, "in, record 2: ");
    EXPECT_LACKS(in_lines + in_array, "secret");
  }
  EXPECT_FAILS(array(R"([{"a":1},])"), "no comma after the last record");
  EXPECT_FAILS(array(R"([{"a":1}] [])"), "text follows the end");
}

TEST(JsonReader, OtherEncodingsAreDeclared) {
  EXPECT_FAILS(lines("{\"a\":\"\xE9\"}"), "in:1: the text is not valid UTF-8. Set `encoding`");
  EXPECT_EQ(lines("{\"a\":\"\xE9\"}", {.encoding = "latin1"}), (Table{{"é"}}));
}

TEST(JsonReader, InputPastALimitIsRefused) {
  const auto deep = [](size_t depth) {
    return "{\"a\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
  };
  EXPECT_EQ(lines(deep(limits::json_depth)).size(), 1U);
  EXPECT_FAILS(lines(deep(limits::json_depth + 1)), "nested more than 128 deep");
  EXPECT_FAILS(lines(deep(100000)), "nested more than 128 deep");
  EXPECT_FAILS(array(deep(100000), {.records = "/b"}), "nested more than 128 deep");

  std::string sparse;
  for (size_t column = 0; column <= limits::columns; ++column) sparse += "{\"" + std::to_string(column) + "\":1}\n";
  EXPECT_FAILS(lines(sparse), "more than 2,000 columns");
  EXPECT_FAILS(lines("{\"a\":\"" + std::string(limits::field_bytes + 1, 'x') + "\"}"), "longer than 16 MiB");
  EXPECT_FAILS(array("[{\"a\":\"" + std::string(limits::row_bytes, 'x')), "longer than 64 MiB");
}

}  // namespace
}  // namespace sluice::formats
