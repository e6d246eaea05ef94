#include "formats/cell_text.h"
#include "formats/encoder.h"
#include "formats/readers.h"
#include "formats/workbook_file.h"
#include "fuzz/target.h"
#include "support/text_bytes.h"

namespace sluice::fuzz {
namespace {

/// The records as JSON Lines.
template <class Read>
std::string records_in(Read read, const std::string& input, const formats::ReadOptions& options) {
  const auto source = read(test::file_of(input), options);
  const auto encoder = formats::jsonl_encoder({source->schema(), {}}, formats::Content::records);
  std::string records;
  uint32_t last_line = 0;
  while (const Piece piece = source->next()) {
    const Batch batch = piece();
    for (const uint32_t line : batch.lines) require(std::exchange(last_line, line) < line, "lines rise");
    records +=
        encoder->encode({.ops = std::vector(batch.rows(), Op::insert), .before = Batch(), .after = batch}).view();
  }
  require(!formats::find_invalid_utf8(records), "records are UTF-8");
  return records;
}

template <class Read>
void check_reader(Read read, const std::string& input, formats::ReadOptions options) {
  const auto outcome = [&] { return unless_refused([&] { return records_in(read, input, options); }); };
  const std::optional<std::string> whole = outcome();
  options.piece_bytes = 1 + input.size() % 67;
  require(outcome() == whole, "tiny pieces give what large ones do");
  if (accepted(whole).empty()) return;
  require(surely([&] { return records_in(formats::read_jsonl, *whole, {}); }) == whole, "records survive JSON Lines");
}

/// An input whose first byte chooses the settings.
struct Flagged {
  explicit Flagged(const std::string& input) : flags(input[0]), text(input.empty() ? "" : input.substr(1)) {}

  [[nodiscard]] bool has(int bit) const { return (flags >> bit & 1) != 0; }

  char flags;
  std::string text;
};

void read_csv(const std::string& bytes) {
  const Flagged input(bytes);
  formats::ReadOptions options{
      .header = input.has(0), .skip_rows = input.has(1) ? 1 : 0, .quoting = input.has(2), .exact = input.has(3)};
  if (!options.has_header() || input.has(4)) options.columns = {"a", "b"};
  if (input.has(5)) options.expected_columns = {"a"};
  if (input.has(6) && input.has(7)) options.encoding = "shift_jis";
  check_reader(formats::read_csv, input.text, options);
}

const Listed csv("csv", read_csv,
                 {"\005a,b\n1,\"x \"\"y\"\"\n\"\r\n 2 ,Zoë\n", "\045\xEF\xBB\xBFsep=;\nTitle\na;b\n1;2\n"});

void read_fixed(const std::string& bytes) {
  const Flagged input(bytes);
  formats::ReadOptions options{.header = input.has(0), .exact = input.has(1)};
  options.fields = {{.name = "a", .width = 3, .pad = input.has(2) ? "0" : " "},
                    {.name = "b", .width = 2, .start = 5, .pad = input.has(3) ? "*" : " "}};
  check_reader(formats::read_fixed, input.text, options);
}

const Listed fixed("fixed", read_fixed, {"\014007 é*\r\n012 ab\n"});

void read_json(const std::string& bytes) {
  const Flagged input(bytes);
  formats::ReadOptions options;
  if (input.has(1)) options.records = "/a";
  if (input.has(2)) options.columns = {"a", "b.0.c"};
  check_reader(input.has(0) ? formats::read_json : formats::read_jsonl, input.text, options);
}

const Listed json("json", read_json,
                  {"0{\"a\":1.10,\"b\":\"\\u00e9\\n\"}\n{\"a\":null}\n", R"(1[{"a":true,"b":{"c":[1e5]}}])",
                   R"(7{"z":"]","a":[{"a":1,"b":[{"c":2}]}]})"});

void read_xml(const std::string& bytes) {
  const Flagged input(bytes);
  formats::ReadOptions options;
  if (input.has(0)) options.records = input.has(1) ? "//r" : "/a/*/r";
  if (input.has(2)) options.columns = {"a", "b", "b.c", "@a"};
  if (input.has(3)) options.arrays = {"a"};
  check_reader(formats::read_xml, input.text, options);
}

const Listed xml("xml", read_xml,
                 {"3<?xml version='1.0'?><a><!-- c --><r id='1'><a>&amp;</a><b><c><![CDATA[<]]></c></b></r><r/></a>",
                  "9<a xmlns:p='u'><p:s><r><a>1</a><a>&#233;</a></r></p:s></a>"});

/// The input is the rows of a sheet, since changing the bytes of a zip file would only spoil its checksums.
void read_sheet(const std::string& input) {
  require(formats::number_cell_text("59.25", formats::NumberStyle::of(input), false).has_value(), "any style serves");
  check_reader(formats::read_xlsx, test::workbook_of(input), {});
}

const Listed xlsx("xlsx", read_sheet,
                  {"<row r='1'><c r='A1' t='s'><v>0</v></c><c t='inlineStr'><is><t>b</t></is></c></row>"
                   "<row><c s='2'><v>46000.5</v></c><c r='B2' t='b'><v>1</v></c></row>"});

}  // namespace
}  // namespace sluice::fuzz
