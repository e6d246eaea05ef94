#include <gtest/gtest.h>

#include "base/limits.h"
#include "formats/record_writer.h"
#include "support/expect.h"
#include "support/records.h"
#include "support/text_bytes.h"

namespace sluice::formats {
namespace {

const Layout layout{Schema({{.name = "id"}, {.name = "grade", .type = Type::integer}}), {0}};

Changes upserts() {
  return {.ops = {Op::insert, Op::update},
          .before = test::make_batch(layout.schema, {{std::nullopt, std::nullopt}, {"007", "8"}}),
          .after = test::make_batch(layout.schema, {{"1", std::nullopt}, {"007", "9"}})};
}

Changes deletes() {
  return {.ops = {Op::remove}, .before = test::make_batch(layout.schema, {{"2", "3"}}), .after = Batch()};
}

struct TextOutput : ByteWriter {
  void write(std::string_view bytes) override { text += bytes; }
  std::string text;
};

std::string written(std::unique_ptr<Encoder> encoder, const std::vector<Changes>& batches, bool gzip = false) {
  TextOutput output;
  RecordWriter writer(std::move(encoder), gzip, output);
  for (const Changes& changes : batches) writer.write(writer.prepare(changes));
  writer.finish();
  return output.text;
}

std::string gzipped(std::string_view text, size_t times = 1) {
  TextOutput output;
  GzipWriter writer(output);
  const Chunk chunk = GzipWriter::compress(text);
  for (; times > 0; --times) writer.write(chunk);
  writer.finish();
  return output.text;
}

std::string inflated(const std::string& file) {
  const auto reader = gunzip(test::file_of(file));
  std::string text;
  std::string block(4096, '\0');
  while (const size_t size = reader->read(block)) text.append(block, 0, size);
  return text;
}

TEST(Encoder, JsonChangeHasItsKeyAndBothRecords) {
  EXPECT_EQ(written(jsonl_encoder(layout, Content::changes), {upserts(), deletes()}),
            R"({"op":"insert","key":{"id":"1"},"before":null,"after":{"id":"1","grade":null}}
{"op":"update","key":{"id":"007"},"before":{"id":"007","grade":8},"after":{"id":"007","grade":9}}
{"op":"delete","key":{"id":"2"},"before":{"id":"2","grade":3},"after":null}
)");
}

TEST(Encoder, CsvChangeIsItsOperationThenItsRecord) {
  EXPECT_EQ(written(csv_encoder(layout, Content::changes), {upserts(), deletes()}),
            "_op,id,grade\ninsert,1,\nupdate,007,9\ndelete,2,3\n");
  EXPECT_FAILS(csv_encoder({test::text_schema({"_op"}), {0}}, Content::changes), "a column _op of its own");
}

TEST(Encoder, JsonArraySpansBatches) {
  EXPECT_EQ(written(json_encoder(layout, Content::records), {Changes(), deletes(), deletes()}),
            "[\n{\"id\":\"2\",\"grade\":3},\n{\"id\":\"2\",\"grade\":3}\n]\n");
  EXPECT_EQ(written(json_encoder(layout, Content::records), {}), "[]\n");
}

TEST(Encoder, EveryKindOfValueIsToldApart) {
  const Layout one{Schema({{.name = "v", .type = Type::any}}), {0}};
  BatchBuilder builder(1);
  for (const Value value : {Value::null(), Value::empty_text(), Value::of(Kind::text, "NULL"), Value::boolean(false),
                            Value::of(Kind::binary, "\xFF\xFE?a"), Value::of(Kind::json, "{\"a\":\n1}")}) {
    builder.add(value);
    builder.end_row(1);
  }
  const Changes changes{.ops = std::vector(6, Op::insert), .before = Batch(), .after = builder.take()};
  EXPECT_EQ(written(csv_encoder(one, Content::records), {changes}),
            "v\n\n\"\"\nNULL\nfalse\n//4/YQ==\n\"{\"\"a\"\":\n1}\"\n");
  EXPECT_EQ(written(jsonl_encoder(one, Content::records), {changes}), R"({"v":null}
{"v":""}
{"v":"NULL"}
{"v":false}
{"v":"//4/YQ=="}
{"v":{"a":1}}
)");
}

TEST(Gzip, OutputInflatesToThePlainOne) {
  const auto write = [](bool gzip) {
    return written(json_encoder(layout, Content::changes), {upserts(), deletes()}, gzip);
  };
  EXPECT_EQ(inflated(write(true)), write(false));
}

TEST(Gzip, MembersAreJoined) { EXPECT_EQ(inflated(gzipped("ab") + gzipped("") + gzipped("cd")), "abcd"); }

TEST(Gzip, CutOrDamagedFileFails) {
  std::string file = gzipped("id,name\n1,Ann\n");
  for (size_t size = 1; size < file.size(); ++size) EXPECT_FAILS(inflated(file.substr(0, size)), "cut short");
  EXPECT_FAILS(inflated(file + "junk"), "damaged");
  EXPECT_FAILS(inflated("id,name\n"), "is not gzip");
  file[file.size() - 6] ^= 1;
  EXPECT_FAILS(inflated(file), "damaged");
}

TEST(Gzip, InflationPastTheLimitIsRefused) {
  EXPECT_FAILS(inflated(gzipped(std::string(limits::mebibyte, 'x'), 1000)), "more than 200 times its size");
}

}  // namespace
}  // namespace sluice::formats
