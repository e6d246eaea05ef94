#include <random>

#include "connectors/tables/fixture.h"
#include "connectors/tables/isolate.h"

namespace sluice::connectors {
namespace {

const Reasons none;

class AnyTable : public DatabaseTest, public ::testing::WithParamInterface<sql::Dialect> {
 protected:
  AnyTable() : DatabaseTest(GetParam()) {}

  void create(const std::string& more = "") {
    run("CREATE TABLE t (id VARCHAR(20) PRIMARY KEY, name VARCHAR(20)" + more + ")");
  }
  void create_case_blind(const std::string& more = "") {
    if (is_postgres()) {
      run("CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
    }
    const std::string collation = is_mysql() ? "utf8mb4_general_ci" : "NOCASE";
    run("CREATE TABLE t (id VARCHAR(20) COLLATE " + collation + " PRIMARY KEY, name VARCHAR(20)" + more + ")");
  }
  Table all() { return select("SELECT * FROM t ORDER BY 1, 2"); }
};

INSTANTIATE_TEST_SUITE_P(, AnyTable, every_dialect(), dialect_name);

TEST_P(AnyTable, ExtractKeepsNullEmptyAndTheWordApart) {
  create();
  run("INSERT INTO t VALUES ('001', NULL), ('01', ''), ('1', 'NULL')");
  const Table expected{{"001", null}, {"01", ""}, {"1", "NULL"}};
  EXPECT_EQ(test::drain(*extract("table = 't'")), expected);
  EXPECT_EQ(test::drain(*extract("query = 'SELECT * FROM t ORDER BY id; '")), expected);
  EXPECT_EQ(extract("table = 't'")->locate(97), "table t, row 97");
}

TEST_P(AnyTable, EmptyExtractStillNamesItsColumns) {
  create();
  const auto source = extract("query = 'SELECT name AS who FROM t -- everyone'");
  EXPECT_EQ(source->schema().names(), std::vector<std::string>{"who"});
  EXPECT_FALSE(source->next());
}

TEST_P(AnyTable, ExtractNeedsExactlyOneOfTableAndQuery) {
  EXPECT_FAILS(extract(""), "exactly one");
  EXPECT_FAILS(extract("table = 't'\nquery = 'SELECT 1'"), "exactly one");
  EXPECT_FAILS(extract("table = 'absent'"), "absent");
}

TEST_P(AnyTable, QueryCannotWrite) {
  create();
  run("INSERT INTO t VALUES ('1', 'Ann')");
  for (const std::string query :
       {"DELETE FROM t", "DELETE FROM t RETURNING id", "DROP TABLE t", "SELECT 1; DELETE FROM t"}) {
    EXPECT_THROW((void)extract("query = '" + query + "'"), Error) << query;
  }
  EXPECT_EQ(all(), (Table{{"1", "Ann"}}));
}

TEST_P(AnyTable, ExtractReadsOneSnapshot) {
  if (is_sqlite()) run("PRAGMA journal_mode = WAL");
  create();
  Table rows;
  for (int id = 10000; id < 15000; ++id) rows.push_back({std::to_string(id), "old"});
  insert(rows);
  const auto source = extract("table = 't'");
  run("UPDATE t SET name = 'new'");
  EXPECT_TRUE(test::drain(*source) == rows);
}

TEST_P(AnyTable, InsertsAndUpdatesAreTheSameIdempotentUpsert) {
  create();
  EXPECT_EQ(update({{"1", "Ann"}}), none);
  EXPECT_EQ(insert({{"1", "Anne"}, {"2", "O'Bri\\en"}}), none);
  EXPECT_EQ(insert({{"1", "Anne"}, {"2", "O'Bri\\en"}}), none);
  EXPECT_EQ(all(), (Table{{"1", "Anne"}, {"2", "O'Bri\\en"}}));
  EXPECT_EQ(remove({{"1", "Anne"}, {"3", "never there"}}), none);
  EXPECT_EQ(all(), (Table{{"2", "O'Bri\\en"}}));
}

TEST_P(AnyTable, WritesOnlyTheLoadedColumnsEvenBesideARequiredOne) {
  create(", note VARCHAR(20) NOT NULL");
  run("INSERT INTO t VALUES ('1', 'Ann', 'theirs')");
  const Reasons reasons = insert({{"1", "Anne"}, {"2", "Bob"}});
  ASSERT_EQ(reasons.size(), 1);
  EXPECT_CONTAINS(reasons.at(1), "note");
  EXPECT_EQ(all(), (Table{{"1", "Anne", "theirs"}}));
}

TEST_P(AnyTable, NeverTouchesAnotherRowThroughASecondUniqueIndex) {
  run("CREATE TABLE t (name VARCHAR(20) PRIMARY KEY, id VARCHAR(20) UNIQUE)");
  insert({{"1", "ann@x"}, {"2", "bob@x"}});
  const Reasons reasons = insert({{"2", "ann@x"}, {"3", "ann@x"}, {"4", "cy@x"}});
  EXPECT_TRUE(reasons.size() == 2 && reasons.contains(0) && reasons.contains(1));
  EXPECT_EQ(all(), (Table{{"ann@x", "1"}, {"bob@x", "2"}, {"cy@x", "4"}}));
}

TEST_P(AnyTable, RefusesATableThatCannotHoldTheRecordsSayingWhatToAdd) {
  EXPECT_FAILS(open(), "create = true");
  run("CREATE TABLE t (id VARCHAR(20), nmae VARCHAR(20), UNIQUE (id, nmae))");
  EXPECT_FAILS(open(), "Did you mean \"nmae\"");
  use_columns({"id", "nmae"});
  run("CREATE INDEX plain ON t (id)");
  run(is_mysql() ? "CREATE UNIQUE INDEX part ON t (id(5))" : "CREATE UNIQUE INDEX part ON t (id) WHERE id > '5'");
  EXPECT_FAILS(open(), "CREATE UNIQUE INDEX");
}

TEST_P(AnyTable, RefusesAViewAndAGeneratedColumn) {
  run("CREATE TABLE t (id VARCHAR(20) PRIMARY KEY, name VARCHAR(20) GENERATED ALWAYS AS (upper(id)) STORED)");
  EXPECT_FAILS(open(), "is generated");
  run("CREATE VIEW v AS SELECT * FROM t");
  settings = "table = 'v'";
  EXPECT_FAILS(open(), "is a view");
}

TEST_P(AnyTable, AnIndexOnPartOfTheKeyWillDo) {
  create();
  request.layout.key = {1, 0};
  EXPECT_EQ(insert({{"1", "a"}}), none);
  EXPECT_EQ(update({{"1", "a"}}), none);
  EXPECT_EQ(insert({{"1", "b"}}).size(), 1);
  EXPECT_EQ(remove({{"1", "b"}}), none);
  EXPECT_EQ(all(), (Table{{"1", "a"}}));
}

TEST_P(AnyTable, IsolatesRefusedRecordsHoweverManyThereAre) {
  create(", CHECK (name <> 'bad')");
  std::mt19937 random(3);
  for (const unsigned percent : {100, 30, 1, 30, 100}) {
    Table rows;
    std::vector<uint32_t> bad;
    for (uint32_t row = 0; row < 300; ++row) {
      const bool is_bad = random() % 100 < percent;
      rows.push_back({std::to_string(1000 + row), is_bad ? "bad" : std::to_string(percent)});
      if (is_bad) bad.push_back(row);
    }
    std::vector<uint32_t> refused;
    for (const auto& entry : insert(rows)) refused.push_back(entry.first);
    EXPECT_EQ(refused, bad);
    EXPECT_GE(select("SELECT id FROM t WHERE name = '" + std::to_string(percent) + "'").size(), 300 - bad.size());
  }
}

TEST(Isolation, CostsLittleForOneBadRowAndAboutOneOfferARowAtWorst) {
  const auto offers_for = [](const std::function<bool(size_t)>& is_bad) {
    size_t offers = 0;
    tables::isolate_refusals(4000, [&](size_t first, size_t& size) {
      ++offers;
      for (size_t row = first; row < first + size; ++row) {
        if (is_bad(row)) return false;
      }
      return true;
    });
    return offers;
  };
  EXPECT_EQ(offers_for([](size_t) { return false; }), 1);
  EXPECT_LT(offers_for([](size_t row) { return row == 2345; }), 50);
  EXPECT_LT(offers_for([](size_t row) { return row * 7919 % 100 < 30; }), 4800);
  EXPECT_LT(offers_for([](size_t) { return true; }), 4010);
}

TEST_P(AnyTable, ForeignKeysRefuseSingleInsertsAndDeletes) {
  run("CREATE TABLE t (id VARCHAR(20) PRIMARY KEY, name VARCHAR(20), FOREIGN KEY (name) REFERENCES t (id))");
  EXPECT_TRUE(insert({{"1", null}, {"2", "1"}, {"3", "9"}, {"4", null}}).contains(2));
  const Reasons reasons = remove({{"1", null}, {"4", null}});
  EXPECT_TRUE(reasons.size() == 1 && reasons.contains(0));
  EXPECT_EQ(all(), (Table{{"1", null}, {"2", "1"}}));
}

TEST_P(AnyTable, KeysThatTheTableTakesForOneCollide) {
  create_case_blind();
  EXPECT_CONTAINS(insert({{"Ab", "first"}, {"ab", "second"}}).at(1), "collides with that of another record, \"Ab\"");
  EXPECT_CONTAINS(insert({{"ab", "second"}}).at(0), "collides");
  EXPECT_EQ(all(), (Table{{"Ab", "first"}}));
}

TEST_P(AnyTable, RespeltKeyKeepsItsRow) {
  create_case_blind(", note VARCHAR(20)");
  run("INSERT INTO t VALUES ('ab', 'old', 'theirs')");
  request.is_wanted = [](std::span<const Value> key) { return key[0].view() != "ab"; };
  EXPECT_CONTAINS(insert({{"AB", "new"}, {"Ab", "other"}}).at(1), "collides");
  EXPECT_EQ(remove({{"ab", "old"}}), none);
  EXPECT_EQ(all(), (Table{{"AB", "new", "theirs"}}));
}

TEST_P(AnyTable, NumberThatIsRespeltKeepsItsRow) {
  run("CREATE TABLE t (id DECIMAL(5,2) PRIMARY KEY, name TEXT)");
  request.layout.schema[0].type = Type::decimal;
  insert({{"1.5", "old"}, {"2", "gone"}});
  const auto sink = open();
  EXPECT_EQ(send(*sink, changes(Op::insert, {{"1.50", "new"}})), none);
  EXPECT_EQ(send(*sink, changes(Op::remove, {{"1.5", "old"}, {"2", "gone"}})), none);
  sink->commit();
  EXPECT_EQ(select("SELECT name FROM t"), (Table{{"new"}}));
}

TEST_P(AnyTable, TextKeyMustSurviveANumericColumn) {
  run("CREATE TABLE t (id INT PRIMARY KEY, name INT)");
  const Reasons reasons = insert({{"007", "1"}, {"7", "007"}});
  ASSERT_EQ(reasons.size(), 1);
  EXPECT_CONTAINS(reasons.at(0), "under `types`");
  EXPECT_EQ(remove({{"007", "1"}}), none);
  EXPECT_EQ(all(), (Table{{"7", "7"}}));
}

TEST_P(AnyTable, EmptyTextIsNullOnlyInColumnsThatAreNotText) {
  for (const std::string type : {"INT", "DATE", "DECIMAL(5,2)", "DOUBLE"}) EXPECT_EQ(stored_as(type, ""), "(null)");
  EXPECT_EQ(stored_as("TEXT", ""), "");
}

TEST_P(AnyTable, LongIdIsNeverRounded) {
  for (const std::string type : {"BIGINT", "DOUBLE", is_postgres() ? "NUMERIC(19)" : "NUMERIC"}) {
    EXPECT_CONTAINS(stored_as(type, "12345678901234567891"), "column \"name\"");
  }
}

TEST_P(AnyTable, BooleansBecomeNumbersInNumericColumns) {
  run("CREATE TABLE t (id INT PRIMARY KEY, a SMALLINT, b TEXT)");
  request.layout.schema = Schema({{"id"}, {"a", Type::boolean}, {"b", Type::boolean}});
  EXPECT_EQ(insert({{"1", "true", "true"}, {"2", "false", "false"}}), none);
  EXPECT_EQ(all(), (Table{{"1", "1", "true"}, {"2", "0", "false"}}));
}

TEST_P(AnyTable, SoftDeleteIsReversedWhenTheRecordReturns) {
  create_case_blind(", active INT, left_at DATETIME");
  settings += R"(
      on_delete = { set = { active = false, left_at = "{{timestamp}}" }, restore = { active = true, left_at = { null = true } } })";
  insert({{"a", "Ann"}, {"b", "Bob"}});
  EXPECT_EQ(remove({{"a", "Ann"}, {"B", "other"}, {"c", "absent"}}), none);
  EXPECT_EQ(all(), (Table{{"a", "Ann", "0", "1971-01-01 12:00:00"}, {"b", "Bob", "1", null}}));
  insert({{"a", "Anne"}});
  EXPECT_EQ(all(), (Table{{"a", "Anne", "1", null}, {"b", "Bob", "1", null}}));
}

TEST_P(AnyTable, RestoreAppliesToAnUpdateOnlyInDoubt) {
  create(", active INT");
  run("INSERT INTO t VALUES ('1', 'Ann', 0), ('2', 'Bob', 0)");
  settings += "\non_delete = { set = { active = 0 }, restore = { active = 1, name = 'overruled' } }";
  Changes updates = changes(Op::update, {{"1", "Anne"}, {"2", "Rob"}});
  updates.in_doubt[1] = 1;
  EXPECT_EQ(load(updates), none);
  EXPECT_EQ(all(), (Table{{"1", "Anne", "0"}, {"2", "Rob", "1"}}));
}

TEST_P(AnyTable, RefusesASoftDeleteThatCouldNotBeReversed) {
  create(", active INT");
  settings += "\non_delete = { set = { active = 0 } }";
  EXPECT_FAILS(open(), "Add the column to `restore`");
  EXPECT_FAILS(destination(settings + "\ncolumns = ['id']"), "test.toml:2");
  settings = "table = 't'\non_delete = { set = { ID = 'x' } }";
  EXPECT_FAILS(open(), "part of the key");
  EXPECT_FAILS(destination("table = 't'\non_delete = { set = { a = '{{timestmap}}' } }"), "timestamp");
  EXPECT_FAILS(destination("table = 't'\non_delete = { set = {} }"), "`set`");
  EXPECT_FAILS(destination("table = 't'\non_delete = 'ingore'"), "ignore");
}

TEST_P(AnyTable, DescribesItself) {
  const Traits traits = destination("table = 't'\non_delete = 'ignore'")->traits();
  EXPECT_TRUE(traits.table && traits.ignores_deletes && !traits.whole);
  EXPECT_EQ(traits.atomic, is_sqlite());
  EXPECT_FALSE(destination()->traits().ignores_deletes);
  const std::string database = is_mysql() ? server->name() : "sluice";
  EXPECT_CONTAINS(destination()->place(), is_sqlite() ? "sqlite:a.db/t" : "/" + database + "/t");
  EXPECT_CONTAINS(agent()->check(), is_sqlite() ? "0 tables" : database);
}

TEST_P(AnyTable, CreatedTableKeepsKeysApartAndValuesExact) {
  settings += "\ncreate = true\non_delete = { set = { gone = true }, restore = { gone = false } }";
  request.layout = {
      .schema =
          Schema({{"id"}, {"school"}, {"n", Type::integer}, {"day", Type::date}, {"bytes", Type::binary}, {"text"}}),
      .key = {1, 0}};
  Table rows{{"Ab", "1", "12345678901234567891", "0001-01-01", std::string("\0\xff'\\", 4), "1E5"},
             {"ab", "1", "-1", null, "", std::string(70000, 'x') + "😀 "},
             {"ab ", "1", null, "2027-01-31", null, ""}};
  EXPECT_EQ(insert(rows), none);
  EXPECT_EQ(update(rows), none);
  for (Row& row : rows) row.emplace_back(is_postgres() ? "false" : "0");
  EXPECT_TRUE(test::drain(*extract("query = 'SELECT * FROM t ORDER BY 1'")) == rows);
}

TEST_P(AnyTable, CreatesATableOf200Columns) {
  std::vector<std::string> names;
  Row row;
  for (int i = 0; i < 200; ++i) {
    names.push_back("c" + std::to_string(i));
    row.emplace_back(i % 2 == 0 ? "short" : std::string(500, 'x'));
  }
  use_columns(names);
  request.layout.key = {0, 2, 4, 6};
  settings += "\ncreate = true";
  EXPECT_EQ(insert({row}), none);
  EXPECT_EQ(update({row}), none);
  EXPECT_TRUE(all() == Table{row});
}

TEST_P(AnyTable, AnyTextCanBeANameAndMatchesWhateverItsCase) {
  const std::string table = R"(table = 'a `b` "c" ?')";
  settings = "create = true\n" + table;
  use_columns({"SIS ID", "x`y\"z?", "Élève"});
  EXPECT_EQ(insert({{"1", "a", "b"}, {"2", "c", "d"}}), none);
  use_columns({"sis id ", "X`Y\"Z?", "éLÈVE"});
  EXPECT_EQ(update({{"1", "?", "e"}}), none);
  EXPECT_EQ(remove({{"2", "c", "d"}}), none);
  EXPECT_EQ(test::drain(*extract(table)), (Table{{"1", "?", "e"}}));
}

TEST_P(AnyTable, TableCanBeNamedWithItsDatabase) {
  create();
  settings = "table = '" + own_schema() + ".t'";
  insert({{"1", "Ann"}});
  EXPECT_EQ(test::drain(*extract(settings)), (Table{{"1", "Ann"}}));
  EXPECT_EQ(destination(settings)->place(), destination()->place());
}

TEST_P(AnyTable, RecordsWithoutAKeyAreAppended) {
  settings += "\ncreate = true";
  request.layout.key = {};
  insert({{"1", "Ann"}});
  insert({{"1", "Ann"}});
  EXPECT_EQ(all().size(), 2);
}

TEST_P(AnyTable, ParameterNamesATableAndCannotLeaveItsName) {
  settings = "table = 't_{{year}}'\ncreate = true";
  arguments["year"].text = "`\"${HOME}{{year}}";
  insert({{"1", "Ann"}});
  EXPECT_EQ(test::drain(*extract("table = 't_{{year}}'")), (Table{{"1", "Ann"}}));
  EXPECT_CONTAINS(destination(settings)->place(), "}{{year}}");
  EXPECT_FAILS(destination("table = '{{yaer}}'"), "Did you mean \"year\"");
  arguments["year"].text = "other.users";
  EXPECT_FAILS(destination(settings), "could name another database");
  arguments["year"].text = "";
  EXPECT_FAILS(extract("table = '{{year}}'"), "empty name");
}

TEST_P(AnyTable, QueryTakesParametersAsTypedValues) {
  create(", day DATE");
  const std::string hostile = "\\' OR :n ?é${X}";
  db->execute("INSERT INTO t VALUES ('1', ?, '2027-01-31'), ('2', 'Bo', '2027-01-31')", {hostile});
  arguments = {{"who", {.text = hostile}},
               {"blank", {}},
               {"day", {.text = "2027-01-31"}},
               {"n", {Argument::Type::number, "9"}},
               {"low", {Argument::Type::number, "-1.5"}},
               {"on", {Argument::Type::boolean, "true"}}};
  const auto select_with = [&](const std::string& query) {
    return test::drain(*extract("query = '''" + query + "\n'''"));
  };
  EXPECT_EQ(select_with("SELECT id FROM t WHERE name = :who AND day = :day AND :on AND :n < 10 LIMIT:n"), Table{{"1"}});
  const std::string name = is_postgres() ? "\":y\"" : "`:y`";
  EXPECT_EQ(select_with("SELECT 1-:low AS a, :blank AS b, ':x ?' AS " + name + " /* :z */ -- :z ?"),
            (Table{{"2.5", "", ":x ?"}}));
  EXPECT_FAILS(select_with("SELECT :whoo"), "test.toml:1");
  EXPECT_FAILS(select_with("SELECT :whoo"), "Did you mean \"who\"");
  EXPECT_FAILS(select_with("SELECT :n, ?1"), "stands for no value");
  if (is_mysql()) {
    EXPECT_EQ(select_with("SELECT @a:=:n AS a"), Table{{"9"}});
  }
}

TEST_P(AnyTable, WorkerThatLostItsLeaseCommitsNothing) {
  create();
  request.check_lease = [] { fail("the lease is lost"); };
  EXPECT_FAILS(insert({{"1", "Ann"}}), "the lease is lost");
  EXPECT_EQ(all(), Table{});
}

TEST_P(AnyTable, RandomChangesLeaveWhatAModelDoes) {
  settings += "\ncreate = true";
  const std::vector<std::string> pieces{"a", "A", " ", "'", "\\", "0", "é", "😀"};
  std::mt19937 random(11);
  const auto word = [&] { return pieces[random() % pieces.size()] + pieces[random() % pieces.size()]; };
  std::map<std::string, Row> model;
  for (int day = 0; day < 20; ++day) {
    const auto op = static_cast<Op>(random() % 3);
    std::map<std::string, Row> changed;
    for (int i = 0; i < 25; ++i) {
      const std::string key = word();
      changed[key] = {key, random() % 5 == 0 ? null : std::optional(word())};
    }
    Table rows;
    for (const auto& [key, row] : changed) {
      rows.push_back(row);
      model[key] = row;
      if (op == Op::remove) model.erase(key);
    }
    ASSERT_EQ(load(changes(op, rows)), none);
    Table expected;
    for (const auto& entry : model) expected.push_back(entry.second);
    ASSERT_EQ(all(), expected) << "day " << day;
  }
}

}  // namespace
}  // namespace sluice::connectors
