#include <gtest/gtest.h>

#include <optional>
#include <random>

#include "sql/quote.h"
#include "sql/results.h"
#include "support/expect.h"
#include "support/mysql/mysql_database.h"
#include "support/temp_folder.h"

namespace sluice::sql {
namespace {

class AnyConnection : public ::testing::TestWithParam<Dialect> {
 protected:
  void SetUp() override {
    db = GetParam() == Dialect::mysql ? mysql_.emplace().connect()
                                      : open_sqlite(folder_ / "a.db", {.access = SqliteOptions::Access::create});
    const std::string charset = GetParam() == Dialect::mysql ? " CHARSET utf8mb4" : "";
    db->execute("CREATE TABLE t (id BIGINT PRIMARY KEY, name TEXT, data LONGBLOB, CHECK (id <> 13))" + charset);
  }

 private:
  test::TempFolder folder_;
  std::optional<test::MysqlDatabase> mysql_;

 protected:
  std::unique_ptr<Connection> db;
};

INSTANTIATE_TEST_SUITE_P(, AnyConnection, ::testing::Values(Dialect::sqlite, Dialect::mysql),
                         [](const auto& test) { return test.param == Dialect::mysql ? "Mysql" : "Sqlite"; });

TEST_P(AnyConnection, TextStaysText) {
  using namespace std::string_literals;
  for (const std::string& text : {""s, "NULL"s, "\\'); -- ?"s, "''\\\\'\\"s, "a\0b\n\x1a"s, "Zoë 😀 "s}) {
    db->execute("REPLACE INTO t (id, name) VALUES (?, ?)", {INT64_MIN, text});
    const auto rows = db->query("SELECT id, name, data FROM t");
    ASSERT_TRUE(rows->next());
    EXPECT_EQ(rows->integer(0), INT64_MIN);
    EXPECT_EQ(rows->bytes(1), text);
    EXPECT_FALSE(rows->is_null(1));
    EXPECT_TRUE(rows->is_null(2));
    EXPECT_EQ(rows->bytes(2), "");
    EXPECT_FALSE(rows->next());
    EXPECT_FALSE(rows->next());
  }
}

TEST_P(AnyConnection, BlobsOfAnySizeComeBackExact) {
  std::mt19937 random(1);
  for (const size_t size : {0, 1, 300, 8193, 100'000, 1 << 20}) {
    std::string blob(size, '\0');
    for (char& byte : blob) byte = static_cast<char>(random());
    EXPECT_EQ(db->execute("INSERT INTO t VALUES (?, ?, ?)", {size, "é😀", Param::blob(blob)}), 1);
    EXPECT_TRUE(first_value(*db, "SELECT data FROM t WHERE id = ?", {size}) == blob) << size;
    EXPECT_EQ(first_value(*db, "SELECT name FROM t WHERE id = ?", {size}), "é😀");
  }
}

TEST_P(AnyConnection, CountsMatchedRowsEvenIfUnchanged) {
  db->execute("INSERT INTO t (id, name) VALUES (1, 'a'), (2, 'a')");
  EXPECT_EQ(db->execute("UPDATE t SET name = 'a'"), 2);
  EXPECT_EQ(db->execute("UPDATE t SET name = 'a' WHERE id = 3"), 0);
  EXPECT_EQ(db->execute("SELECT 1"), 0);
}

TEST_P(AnyConnection, ErrorsSayTheirCauseAndLeaveTheSessionUsable) {
  using enum SqlError::Cause;
  db->execute("INSERT INTO t (id) VALUES (1)");
  EXPECT_EQ(cause_of([&] { db->execute("INSERT INTO t (id) VALUES (1)"); }), duplicate);
  EXPECT_EQ(cause_of([&] { db->execute("INSERT INTO t (id) VALUES (13)"); }), bad_data);
  EXPECT_EQ(cause_of([&] { db->query("SELECT * FROM absent"); }), missing_table);
  EXPECT_EQ(cause_of([&] { db->execute("SELEKT"); }), other);
  EXPECT_EQ(count_rows(*db->query("SELECT 1")), 1);
}

TEST_P(AnyConnection, RollbackUndoesWhatCommitKeeps) {
  db->begin();
  db->execute("INSERT INTO t (id) VALUES (1)");
  db->rollback();
  db->rollback();
  db->begin();
  db->execute("INSERT INTO t (id) VALUES (2)");
  db->commit();
  EXPECT_EQ(first_value(*db, "SELECT sum(id) FROM t"), "2");
}

TEST_P(AnyConnection, QuestionMarksInQuotesAndCommentsAreNotPlaceholders) {
  const std::string name = quote_name(GetParam(), "a?`\"b");
  const auto rows = db->query("SELECT '?''?' AS " + name + ", /* ? */ ? -- ?\n", {"x"});
  EXPECT_EQ(rows->columns().at(0).name, "a?`\"b");
  ASSERT_TRUE(rows->next());
  EXPECT_EQ(rows->bytes(0), "?'?");
  EXPECT_EQ(rows->bytes(1), "x");
}

TEST_P(AnyConnection, RefusesTheWrongCountOfValues) {
  EXPECT_FAILS(db->execute("SELECT ?, ?", {1}), "placeholders");
  EXPECT_FAILS(db->execute("SELECT ?", {1, 2}), "placeholders");
}

TEST_P(AnyConnection, RefusesASecondStatement) {
  EXPECT_THROW(db->execute("INSERT INTO t (id) VALUES (1); DROP TABLE t"), SqlError);
  EXPECT_EQ(first_value(*db, "SELECT count(*) FROM t;"), "0");
}

TEST_P(AnyConnection, GivesTheIdOfTheLastInsert) {
  const std::string automatic = GetParam() == Dialect::mysql ? " AUTO_INCREMENT" : "";
  db->execute("CREATE TABLE serials (id INTEGER PRIMARY KEY" + automatic + ")");
  db->execute("INSERT INTO serials VALUES (41)");
  db->execute("INSERT INTO serials VALUES (?)", {nullptr});
  EXPECT_EQ(db->last_insert_id(), 42);
}

}  // namespace
}  // namespace sluice::sql
