#include <gtest/gtest.h>

#include "base/limits.h"
#include "formats/readers.h"
#include "support/expect.h"
#include "support/records.h"
#include "support/text_bytes.h"

namespace sluice::formats {
namespace {

using namespace std::string_literals;
using test::Table;

/// The names of the columns, then the rows.
Table read(const std::string& text, const ReadOptions& options = {.expected_columns = {"id"}}) {
  const auto source = read_csv(test::file_of(text), options);
  Table table = test::drain(*source);
  const std::vector<std::string> names = source->schema().names();
  table.emplace(table.begin(), names.begin(), names.end());
  return table;
}

std::string utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

const Table clean{{"id", "name"}, {"1", "Zoë"}, {"2", "Bo"}};

TEST(CsvReader, FilesAsPeopleSaveThemReadLikeTheCleanOne) {
  const std::vector<std::string> files{
      "id,name\n1,Zoë\n2,Bo",
      "\xEF\xBB\xBF\"id\",\"name\"\r\n\"1\",\"Zoë\"\r\n\"2\",\"Bo\"\r\n",
      utf16(u"\uFEFFid\tname\r\n1\tZoë\r\n2\tBo\r\n", false),
      utf16(u"\uFEFFid,name\n1,Zoë\n2,Bo\n", true),
      "id;name\r1;Zoë\r2;Bo\r",
      "id|name\r\r\n1|Zoë\n2|Bo\r\n",
      "sep=;\r\nid;name\r\n1;Zoë\r\n2;Bo\r\n",
      "\n,\nid,name\n\n1,Zoë\n,\n  \n\"\",\"\"\n2,Bo\n,,,,\n",
      "Roster\nid,name\n1,Zoë\n2,Bo\n",
      "Roster;\nPrinted on Monday, at noon, by Al;\n;\nid;name\n1;Zoë\n2;Bo\n",
      "\"Roster\" of today\n\nid,name\n1,Zoë\n2,Bo\n",
      "id,name,,\n1,Zoë,,\n2,Bo\n",
      ",id,name\n,1,Zoë\n,2,Bo\n",
      "id,name\n1,Zoë\n2,Bo\x1A",
      "id,name\n1,Zoë\n2,Bo\r\n\x1A\r\n",
      "id,name\n1,Zoë\nID,Name\n\xEF\xBB\xBF\"id\",\"name\"\n2,Bo\n",
      " id , name\n 1\t, \"Zoë\" \n2,\u00A0Bo\u00A0\n",
      "id,name\n1,Zoe\u0308\n2,Bo\n",
      "id,name\n1,\"Zoe\u0308\"\n2,Bo\n",
  };
  for (const std::string& file : files) {
    SCOPED_TRACE(file);
    EXPECT_EQ(read(file), clean);
    EXPECT_EQ(read(file, {.piece_bytes = 3}), clean);
  }
}

TEST(CsvReader, TextStaysAsWritten) {
  EXPECT_EQ(read("id,v\n001,1E5\n01,12345678901234567890\n1,\n2,NULL\n3,5'10\"\n4,\" a\r\n\"\"b\"\" \"\n"),
            (Table{{"id", "v"},
                   {"001", "1E5"},
                   {"01", "12345678901234567890"},
                   {"1", ""},
                   {"2", "NULL"},
                   {"3", "5'10\""},
                   {"4", " a\r\n\"b\" "}}));
}

TEST(CsvReader, ExactKeepsSpacesAndSeparatedAccents) {
  EXPECT_EQ(read("id,v\n 1 ,e\u0308\r\n", {.exact = true})[1], (test::Row{" 1 ", "e\u0308"}));
}

TEST(CsvReader, ComposingLeavesVariantIdeographsAlone) {
  EXPECT_EQ(read("id,v\n\uFA10\u212B,\uFA10\u304B\u3099\n")[1], (test::Row{"\uFA10\u212B", "\uFA10\u304C"}));
}

TEST(CsvReader, PileOfAccentsIsLeftAsItIs) {
  std::string pile = "e";
  for (int pair = 0; pair < 1000; ++pair) pile += "\u0301\u0323";
  EXPECT_EQ(read("id\n" + pile)[1][0], pile);
}

TEST(CsvReader, QuotesCanBeOrdinaryText) {
  EXPECT_FAILS(read("id,v\n1,\"Bud\" Lee\n"), "in:2: text follows the closing quote");
  EXPECT_EQ(read("id,v\n1,\"Bud\" Lee\n2,\"\n", {.quoting = false}),
            (Table{{"id", "v"}, {"1", "\"Bud\" Lee"}, {"2", "\""}}));
}

TEST(CsvReader, OtherEncodingsAreDeclaredNotGuessed) {
  const std::string file = "id,name\n1,Zo\xEB\n2,Bo\n";
  EXPECT_FAILS(read(file), "in:2: the text is not valid UTF-8. Set `encoding`");
  EXPECT_EQ(read(file, {.encoding = "windows-1252"}), clean);
  EXPECT_FAILS(read(file, {.encoding = "us-ascii"}), "in:2: the text is not valid us-ascii");

  const std::string unmarked = utf16(u"id,name\n1,Zoë\n2,Bo\n", false);
  EXPECT_FAILS(read(unmarked), "utf-16le");
  EXPECT_EQ(read(unmarked, {.encoding = "utf-16le"}), clean);
  EXPECT_FAILS(read(unmarked + "3", {.encoding = "utf-16le"}), "in:4: the text is not valid");
  EXPECT_FAILS(read("id,name\n1,Z\0\0\n"s), "in:2: there is a NUL byte");
}

TEST(CsvReader, CharactersMaySpanTheBlocksThatAreDecoded) {
  std::u16string file = u"\uFEFFid,v\n";
  for (int row = 0; row < 30000; ++row) file += u"1,😀\n";
  Table expected(30001, {"1", "😀"});
  expected[0] = {"id", "v"};
  EXPECT_EQ(read(utf16(file, false)), expected);
}

TEST(CsvReader, BadRowFailsNamingItsLineButNoValue) {
  const std::string top = "Title\nid,name\n1,\"a\nb\"\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"2,secret,x\n", "in:5: the row has 3 cells, but the header has 2"},
      {"2,secret,\n", "in:5: the row has 3 cells"},
      {"secret\n", "in:5: the row has 1 cell"},
      {"2,\"secret\n3,c\n", "in:5: a quote opens in this row and is never closed"},
      {"name,id\nsecret,2\n", "in:5: this row is a header with the columns in another order"},
      {"Total,\n", "in:5: this row looks like a total"},
  };
  for (const auto& one : cases) {
    const std::string message = test::error_of([&] { read(top + one.first); });
    EXPECT_CONTAINS(message, one.second);
    EXPECT_LACKS(message, "secret");
  }
}

TEST(CsvReader, NoBytesFailsButOnlyAHeaderIsNoRows) {
  EXPECT_FAILS(read(""), "in is empty");
  EXPECT_FAILS(read("\r\n\r\n"), "in has no header");
  EXPECT_FAILS(read("", {.columns = {"id"}, .header = false}), "in is empty");
  EXPECT_EQ(read("id;name"), (Table{{"id", "name"}}));
}

TEST(CsvReader, OneColumnIsNotSplitAtOtherDelimiters) {
  EXPECT_EQ(read("id\na;b\nc;d\n"), (Table{{"id"}, {"a;b"}, {"c;d"}}));
  EXPECT_FAILS(read("id\na\nid\n"), "in:3: this row repeats the header");
}

TEST(CsvReader, TitleThatNamesAColumnIsNotTheHeader) {
  EXPECT_EQ(read("Sorted by,id\nid,a,b\n1,2,3\n"), (Table{{"id", "a", "b"}, {"1", "2", "3"}}));
}

TEST(CsvReader, RecordsAboveTheHeaderAreNotSkippedUnasked) {
  const std::string file = "0,Al\nid,name\n1,Zoë\n2,Bo\n";
  EXPECT_FAILS(read(file), "in:1: this row looks like a record, but the header is below it, on line 2");
  EXPECT_EQ(read(file, {.skip_rows = 1}), clean);
}

TEST(CsvReader, MisspeltKeyStillFindsTheHeaderToSuggestFrom) {
  EXPECT_EQ(read("Roster\nid,name\n1,Zoë\n2,Bo\n", {.expected_columns = {"nme"}}), clean);
  EXPECT_EQ(read("Roster\nid,name\n1,Zoë\n2,Bo\n", {.expected_columns = {"pupil"}}), clean);
}

TEST(CsvReader, RecordIsNeverTakenForTheHeader) {
  for (const std::string file : {"1,secret\n2,Bo\n", "al,secret\nbo,word\n"}) {
    const std::string message = test::error_of([&] { read(file); });
    EXPECT_CONTAINS(message, "`header = false`");
    EXPECT_LACKS(message, "secret");
  }
  EXPECT_FAILS(read("1,Zoë\n2,Bo\n", {}), "in:1: the header looks like a record");
  EXPECT_EQ(read("1;Zoë\n2;Bo\n", {.columns = {"id", "name"}, .header = false}), clean);
}

TEST(CsvReader, RepeatedOrMissingNamesNeedColumns) {
  const std::string repeated = "x,name,X,id\na,Zoë,b,1\nc,Bo,d,2\n";
  EXPECT_FAILS(read(repeated), "in:1: columns 1 and 3 have the same name, \"x\"");
  EXPECT_EQ(read(repeated, {.columns = {"id", "name"}}), clean);
  EXPECT_FAILS(read(repeated, {.columns = {"id", "nam"}}), "Did you mean \"name\"?");

  const std::string unnamed = ",id,name,\n0,1,Zoë,\n1,2,Bo,x\n";
  EXPECT_FAILS(read(unnamed), "in:2: column 1 holds a value but has no name");
  EXPECT_FAILS(read("id,name,\n1,Zoë,x\n"), "in:2: column 3 holds a value but has no name");
  EXPECT_EQ(read(unnamed, {.columns = {"id", "name"}}), clean);
}

TEST(CsvReader, InputPastALimitIsRefused) {
  std::string header = "id";
  for (size_t column = 1; column < limits::columns; ++column) header += ",c" + std::to_string(column);
  EXPECT_EQ(read(header)[0].size(), limits::columns);
  EXPECT_FAILS(read(header + ",last"), "more than 2,000 columns");
  EXPECT_FAILS(read("id,v\n1," + std::string(limits::field_bytes + 1, 'x')), "in:2: cell 2 is longer than 16 MiB");
  EXPECT_FAILS(read("id,v\n1,\"" + std::string(limits::row_bytes + limits::mebibyte, 'x')),
               "in:2: the row is longer than 64 MiB");
}

}  // namespace
}  // namespace sluice::formats
