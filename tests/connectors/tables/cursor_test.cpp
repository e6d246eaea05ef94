#include <algorithm>
#include <random>

#include "base/text.h"
#include "connectors/tables/cursor_source.h"
#include "connectors/tables/cursor_window.h"
#include "connectors/tables/fixture.h"
#include "support/settings.h"

namespace sluice::connectors {
namespace {

using namespace std::chrono_literals;

class CursorTest : public DatabaseTest {
 protected:
  explicit CursorTest(sql::Dialect dialect) : DatabaseTest(dialect) {
    settings = "table = 't'\ncursor = 'at'\n";
    run("CREATE TABLE t (id INT, at DATETIME(6))");
    run("CREATE INDEX by_time ON t (at)");
  }

  void add(int id, const std::string& at) { run(fmt::format("INSERT INTO t VALUES ({}, {})", id, at)); }

  /// One run: the sorted ids that it gives. Its load refuses those that are `refused`.
  std::vector<int> read(const std::vector<int>& refused = {}) {
    const auto origin = test::read_settings(settings, folder.path(), [&](config::Section& section) {
      section.context().appends = appends;
      return agent()->read_extract(section);
    });
    const auto source = origin->open({.run = request.run, .checkpoint = checkpoint});
    std::vector<Piece> pieces;
    while (Piece piece = source->next()) pieces.push_back(std::move(piece));
    std::ranges::reverse(pieces);
    std::vector<int> ids;
    Bitmap owed;
    for (const Piece& piece : pieces) {
      const Batch batch = piece();
      for (size_t row = 0; row < batch.rows(); ++row) {
        ids.push_back(std::stoi(std::string(batch.at(row, 0).view())));
        if (std::ranges::count(refused, ids.back()) != 0) owed.add(batch.lines[row]);
      }
    }
    checkpoint = appends ? dynamic_cast<tables::CursorSource&>(*source).checkpoint_owing(owed) : source->checkpoint();
    std::ranges::sort(ids);
    return ids;
  }

  bool appends = true;
  std::string checkpoint;
};

using Ids = std::vector<int>;

struct Cursors : CursorTest, ::testing::WithParamInterface<sql::Dialect> {
  Cursors() : CursorTest(GetParam()) {}
};
INSTANTIATE_TEST_SUITE_P(, Cursors, every_dialect(), dialect_name);

struct MysqlCursors : CursorTest {
  MysqlCursors() : CursorTest(sql::Dialect::mysql) {}
};

struct SqliteCursors : CursorTest {
  SqliteCursors() : CursorTest(sql::Dialect::sqlite) {}
};

TEST_P(Cursors, JobWithAKeyReadsTheOverlapAgain) {
  appends = false;
  add(1, "'2020-01-01 09:49:59'");
  add(2, "'2020-01-01 09:50:00'");
  add(3, "'2020-01-01 10:00:00'");
  add(4, "NULL");
  EXPECT_EQ(read(), (Ids{1, 2, 3, 4}));
  EXPECT_EQ(read(), (Ids{2, 3, 4}));
  run("DELETE FROM t WHERE id = 3");
  EXPECT_EQ(read(), (Ids{2, 4}));
  EXPECT_EQ(read(), (Ids{2, 4})) << "the cursor went back";
  settings = "query = 'SELECT * FROM t'\ncursor = 'at'";
  EXPECT_EQ(read(), (Ids{1, 2, 4})) << "another source took over the checkpoint";
}

TEST_P(Cursors, RowThatIsCommittedLateArrivesOnce) {
  const auto slow = connect();
  add(2, "'2020-01-01 10:05:00'");
  slow->begin();
  slow->execute("INSERT INTO t VALUES (1, '2020-01-01 10:00:00')");
  EXPECT_EQ(read(), Ids{2});
  slow->commit();
  EXPECT_EQ(read(), Ids{1});
  EXPECT_EQ(read(), Ids{});
}

TEST_P(Cursors, TiesAndTwinsAreNeitherLostNorRepeated) {
  settings += "overlap = 0";
  for (const Ids& expected : {Ids{1}, Ids{1}, Ids{1}}) {
    add(1, "'2020-01-01 10:00:00.000001'");
    EXPECT_EQ(read(), expected);
  }
  EXPECT_EQ(read(), Ids{});
}

TEST_P(Cursors, RowsInTheFutureOrWithoutATimeArriveOnceAndHideNothing) {
  add(1, "'2020-01-01 10:00:00'");
  add(2, "'9999-12-31 23:59:59'");
  EXPECT_EQ(read(), (Ids{1, 2}));
  add(3, "'2020-01-02 10:00:00'");
  add(4, "NULL");
  add(5, is_postgres() ? "'-infinity'" : "'0000-00-00 00:00:00'");
  EXPECT_EQ(read(), (Ids{3, 4, 5}));
  EXPECT_EQ(read(), Ids{});
}

TEST_P(Cursors, RefusedRowComesAgainEvenIfItIsCorrected) {
  add(1, "'2020-01-01 10:00:00'");
  add(2, "'2020-01-01 10:00:00'");
  add(3, "'2020-02-01 10:00:00'");
  add(4, "'2020-03-01 10:00:00'");
  EXPECT_EQ(read({1}), (Ids{1, 2, 3, 4}));
  EXPECT_EQ(read({1}), Ids{1});
  run("UPDATE t SET id = 9 WHERE id = 1");
  EXPECT_EQ(read(), Ids{9});
  EXPECT_EQ(read(), Ids{});
}

TEST_P(Cursors, QueryIsNarrowedOrPlacesTheCursorItself) {
  for (const std::string query : {"SELECT * FROM t; ", "SELECT * FROM t WHERE at > :cursor -- newer"}) {
    for (const std::string column : {"at", "id"}) {
      run("DELETE FROM t");
      checkpoint.clear();
      std::string own = query;
      replace_all(own, "at >", column + " >");
      settings = fmt::format("query = '{}'\ncursor = '{}'\noverlap = 0", own, column);
      add(-1, "'2020-01-01 10:00:00'");
      EXPECT_EQ(read(), Ids{-1}) << settings;
      add(-1, "'2020-01-01 10:00:00'");
      add(2, "'2020-01-01 11:00:00'");
      EXPECT_EQ(read(), (Ids{-1, 2})) << settings;
      EXPECT_EQ(read(), Ids{}) << settings;
    }
  }
}

TEST_P(Cursors, RowIsKnownByItsKeyWhateverElseChanges) {
  run("CREATE TABLE k (id INTEGER PRIMARY KEY, state INT)");
  run("INSERT INTO k VALUES (1, 0), (3, 0)");
  for (const std::string source : {"table = 'k'", "query = 'SELECT * FROM k'\nidentify_by = ['id']"}) {
    checkpoint.clear();
    settings = source + "\ncursor = 'id'";
    EXPECT_EQ(read(), (Ids{1, 3}));
    run("UPDATE k SET state = state + 1");
    EXPECT_EQ(read(), Ids{});
  }
}

TEST_P(Cursors, NewColumnOrLongerOverlapRepeatsNothing) {
  add(1, "'2020-01-01 09:00:00'");
  add(2, "'2020-01-01 10:00:00'");
  read();
  run("ALTER TABLE t ADD note INT");
  settings += "overlap = '2h'";
  EXPECT_EQ(read(), Ids{});
  EXPECT_EQ(read(), Ids{});
  run("ALTER TABLE t DROP note");
  EXPECT_FAILS(read(), "column \"note\" has gone");
}

TEST_P(Cursors, DateLooksBackWholeDays) {
  run("CREATE TABLE d (id INT, at DATE)");
  run("INSERT INTO d VALUES (1, '2020-01-02')");
  settings = "table = 'd'\ncursor = 'at'";
  read();
  run("INSERT INTO d VALUES (2, '2020-01-01'), (3, '2020-01-02')");
  EXPECT_EQ(read(), (Ids{2, 3}));
}

TEST_P(Cursors, ColumnThatCannotBeOrderedIsRefused) {
  run("CREATE TABLE w (id INT, at TEXT)");
  run("INSERT INTO w VALUES (1, '31/01/2020')");
  settings = "table = 'w'\ncursor = 'at'";
  EXPECT_FAILS(read(), "cursor \"at\"");
  settings = "table = 'w'\ncursor = 'id'\noverlap = '5m'";
  EXPECT_FAILS(read(), "must be a count");
  settings = "table = 'w'\ncursor = 'idd'";
  EXPECT_FAILS(read(), "Did you mean \"id\"");
}

TEST_P(Cursors, SeededLateAndRefusedRowsEachArriveOnce) {
  std::mt19937 random(7);
  run("CREATE TABLE n (id INT, at INT)");
  settings = "table = 'n'\ncursor = 'at'\noverlap = 5";
  Ids written;
  Ids arrived;
  for (int round = 0; round < 25; ++round) {
    std::vector<std::string> rows(round == 3 ? 3000 : 1 + random() % 6);
    for (std::string& row : rows) {
      written.push_back(static_cast<int>(random() % 20));
      row = fmt::format("({}, {})", written.back(), 2 * round - static_cast<int>(random() % 8));
    }
    run("INSERT INTO n VALUES " + join(rows));
    const Ids refused = round < 24 ? Ids{0, static_cast<int>(random() % 20)} : Ids{};
    std::ranges::copy_if(read(refused), std::back_inserter(arrived),
                         [&](int id) { return std::ranges::count(refused, id) == 0; });
  }
  std::ranges::sort(written);
  std::ranges::sort(arrived);
  EXPECT_EQ(arrived, written);
}

TEST_P(Cursors, OverlapSpansTheHourThatClocksSkip) {
  request.run.timezone = "America/Chicago";
  add(1, "'2020-03-08 03:01:00'");
  read();
  add(2, "'2020-03-08 01:58:00'");
  EXPECT_EQ(read(), Ids{2});
}

TEST(Horizon, HourThatClocksWillShowAgainIsNotReachedYet) {
  const auto reaches = [](std::chrono::minutes utc, const char* time) {
    const tables::Horizon horizon(std::chrono::sys_days(2020y / 11 / 1) + utc, "America/Chicago");
    return horizon.has_reached(tables::Position::of(Value::of(Kind::text, time)).value_or(tables::Position()));
  };
  EXPECT_FALSE(reaches(6h + 50min, "2020-11-01 01:45:00"));
  EXPECT_TRUE(reaches(6h + 50min, "2020-11-01 06:45:00Z"));
  EXPECT_TRUE(reaches(7h + 50min, "2020-11-01 01:45:00"));
}

TEST_F(SqliteCursors, TimesCompareWhateverTheirSpelling) {
  add(1, "'2020-01-02T01:00:00Z'");
  read();
  add(2, "'2020-01-02 01:01:00'");
  add(3, "'2020-01-01T20:02:00-05:00'");
  add(4, "'2020-01-02T02:00:00+02:00'");
  EXPECT_EQ(read(), (Ids{2, 3}));
  add(5, "1577930400");
  EXPECT_FAILS(read(), "both numbers and times");
}

TEST_F(SqliteCursors, OldRowsAreNotVisited) {
  add(1, "'2020-01-01 10:00:00'");
  std::string statement;
  request.run.oversight.is_tracing = [] { return true; };
  request.run.oversight.trace = [&](const std::string& traced, auto /*time*/) { statement = traced; };
  read();
  read();
  replace_all(statement, ", ?)", ", 0.001)");
  replace_all(statement, "?", "'2020'");
  const Table plan = select("EXPLAIN QUERY PLAN " + statement);
  EXPECT_EQ(plan.at(0).at(3), "MULTI-INDEX OR") << statement;
}

TEST_F(MysqlCursors, OldRowsAreNotVisited) {
  run("CREATE TABLE s (id INT, at TIMESTAMP NULL, INDEX (at))");
  std::vector<std::string> rows(2000, "(1, '2019-01-01')");
  run("INSERT INTO s VALUES (2, '2020-01-01'), " + join(rows));
  run("ANALYZE TABLE s");
  // It fails the query on any old row that it is asked about.
  run("CREATE TABLE guard (is_on INT)");
  run("CREATE FUNCTION visit(id INT) RETURNS INT READS SQL DATA BEGIN "
      "IF id = 1 AND EXISTS (SELECT 1 FROM guard) THEN SIGNAL SQLSTATE '45000'; END IF; RETURN 1; END");
  settings = "query = 'SELECT * FROM s WHERE visit(id)'\ncursor = 'at'";
  EXPECT_EQ(read().size(), 2001U);
  run("INSERT INTO guard VALUES (1)");
  run("INSERT INTO s VALUES (3, '2020-01-01'), (4, 0)");
  EXPECT_EQ(read(), (Ids{3, 4}));
}

}  // namespace
}  // namespace sluice::connectors
