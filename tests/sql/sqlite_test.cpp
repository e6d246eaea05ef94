#include <gtest/gtest.h>

#include "sql/connect.h"
#include "sql/results.h"
#include "support/expect.h"
#include "support/temp_folder.h"

namespace sluice::sql {
namespace {

using enum SqliteOptions::Access;

class SqliteConnection : public ::testing::Test {
 protected:
  SqliteConnection() { db->execute("CREATE TABLE t (name)"); }

  test::TempFolder folder;
  std::unique_ptr<Connection> db = open_sqlite(folder / "a.db", {.access = create});
};

TEST_F(SqliteConnection, AccessLimitsWhatItDoesAndErrorsNameTheFile) {
  EXPECT_FAILS(open_sqlite(folder / "b.db", {.access = write}), "b.db: unable to open");
  EXPECT_FALSE(folder.has("b.db"));
  EXPECT_FAILS(open_sqlite(folder / "a.db", {.access = read})->execute("DELETE FROM t"), "a.db: attempt to write");
}

TEST_F(SqliteConnection, MisspeltNameIsNotAString) {
  EXPECT_FAILS(db->query("SELECT \"nmae\" FROM t"), "no such column");
}

TEST_F(SqliteConnection, HeldLockIsAConflict) {
  db->begin();
  const auto rival = open_sqlite(folder / "a.db", {.lock_wait = std::chrono::milliseconds(10)});
  EXPECT_EQ(cause_of([&] { rival->begin(); }), SqlError::Cause::conflict);
}

TEST_F(SqliteConnection, FullDiskIsNotBadData) {
  db->execute("PRAGMA max_page_count = 3");
  EXPECT_EQ(cause_of([&] { db->execute("INSERT INTO t VALUES (zeroblob(100000))"); }), SqlError::Cause::other);
}

TEST_F(SqliteConnection, UnfinishedResultHoldsNoLockAndItsStatementRunsAfresh) {
  db->execute("INSERT INTO t VALUES ('a'), ('b')");
  EXPECT_EQ(first_value(*db, "SELECT name FROM t"), "a");
  open_sqlite(folder / "a.db", {.lock_wait = {}})->execute("UPDATE t SET name = upper(name)");
  EXPECT_EQ(first_value(*db, "SELECT name FROM t"), "A");
}

}  // namespace
}  // namespace sluice::sql
