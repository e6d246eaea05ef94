#include <array>
#include <future>
#include <thread>

#include "connectors/tables/fixture.h"

namespace sluice::connectors {
namespace {

using namespace std::chrono_literals;

class Mysql : public DatabaseTest {
 protected:
  Mysql() : DatabaseTest(sql::Dialect::mysql) {}

  void create() { run("CREATE TABLE t (id INT PRIMARY KEY, name LONGTEXT)"); }

  /// The sessions in this database, but for the test's own.
  Table sessions(const std::string& condition = "TRUE") {
    return select("SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() AND " +
                  condition);
  }
};

struct Sample {
  std::string type;
  Type extracted_as;
  std::vector<std::string> written;
  /// If they differ from what was written, less its quotes.
  Row read;
};

std::vector<Sample> samples() {
  using enum Type;
  const std::string nines = std::string(35, '9') + "." + std::string(30, '9');
  return {
      {"TINYINT", integer, {"-128", "127", "0"}},
      {"BIGINT", integer, {"-9223372036854775808", "9223372036854775807", "0"}},
      {"BIGINT UNSIGNED", integer, {"18446744073709551615", "1", "0"}},
      {"INT(6) ZEROFILL", integer, {"4294967295", "42", "0"}},
      {"DECIMAL(65,30)", decimal, {nines, "-" + nines, "0." + std::string(30, '0')}},
      {"DECIMAL(6,2) ZEROFILL", decimal, {"9999.99", "0.50", "0.00"}},
      {"FLOAT", real, {"3.4028234e38", "1.2345678", "1e-45"}, {"3.4028235e+38", "1.2345678", "1e-45"}},
      {"FLOAT(7,2)", real, {"12345.67", "0.1", "0"}},
      {"DOUBLE", real, {"-1.7976931348623157e308", "0.30000000000000004", "5e-324"}},
      {"BIT(64)", integer, {"18446744073709551615", "49", "0"}},
      {"BIT(1)", integer, {"1", "0", "1"}},
      {"YEAR", integer, {"1901", "2155", "0"}},
      {"DATE", date, {"'9999-12-31'", "'2027-00-00'", "'0000-00-00'"}},
      {"DATETIME(6)",
       timestamp,
       {"'9999-12-31 23:59:59.999999'", "'1000-01-01 00:00:00.000000'", "'0000-00-00 00:00:00.000000'"}},
      {"TIMESTAMP NULL",
       timestamp,
       {"FROM_UNIXTIME(1)", "FROM_UNIXTIME(2147483647)", "0"},
       {"1970-01-01 00:00:01Z", "2038-01-19 03:14:07Z", "0000-00-00 00:00:00"}},
      {"TIME(2)", text, {"'-838:59:59.00'", "'-00:00:00.50'", "'00:00:00.00'"}},
      {"CHAR(3)", text, {"'😀é'", "' a'", "''"}},
      {"VARCHAR(3) CHARSET latin1", text, {"'é€ '", "'0'", "''"}},
      {"BINARY(2)", binary, {"x'ff00'", "x'275c'", "''"}, {std::string("\xff\0", 2), "'\\", std::string(2, '\0')}},
      {"BLOB", binary, {"x'e9'", "'a'", "''"}, {"\xe9", "a", ""}},
      {"ENUM('2', '1', 'it''s, \\\\ (a)')", text, {"'1'", "'2'", "3"}, {"1", "2", "it's, \\ (a)"}},
      {"SET('a', 'b')", text, {"'a,b'", "'b'", "''"}},
  };
}

TEST_F(Mysql, EveryTypeIsExactFromATableFromAQueryAndThroughACopy) {
  std::string columns = "id INT PRIMARY KEY";
  std::vector<std::string> written{"1", "2", "3", "4"};
  Table expected{{"1"}, {"2"}, {"3"}, {"4"}};
  std::vector<Type> types{Type::integer};
  for (const Sample& sample : samples()) {
    columns += ", c" + std::to_string(types.size()) + " " + sample.type;
    types.push_back(sample.extracted_as);
    for (size_t row = 0; row < 3; ++row) {
      std::string text = sample.written[row];
      written[row] += ", " + text;
      std::erase(text, '\'');
      expected[row].push_back(sample.read.empty() ? text : sample.read[row]);
    }
    written[3] += ", NULL";
    expected[3].emplace_back();
  }
  run("SET time_zone = '+05:30'");
  run("CREATE TABLE t (" + columns + ")");
  for (const std::string& row : written) run("INSERT INTO t VALUES (" + row + ")");

  for (const std::string from : {"table = 't'", "query = 'SELECT * FROM t'"}) {
    const auto source = extract(from);
    for (size_t i = 0; i < types.size(); ++i) EXPECT_EQ(name_of(source->schema()[i].type), name_of(types[i])) << i;
    EXPECT_EQ(test::drain(*source), expected) << from;
  }
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(copy(*extract("table = 't'"), "u"), Reasons{});
    EXPECT_EQ(test::drain(*extract("table = 'u'")), expected);
    EXPECT_EQ(copy(*extract("query = 'SELECT * FROM t'"), "v"), Reasons{});
    EXPECT_EQ(select("SELECT c3, c5, c7, c9, c10, c14, c19 FROM v"),
              select("SELECT c3, c5, c7, c9, c10, c14, c19 FROM t"));
  }
  EXPECT_EQ(
      select("SELECT column_type FROM information_schema.columns WHERE table_schema = DATABASE() "
             "GROUP BY column_name, column_type, table_name = 'v' HAVING count(*) = 1 AND min(table_name) <> 'v'"),
      Table{});
}

TEST_F(Mysql, EveryTypeCanBeAKey) {
  for (const Sample& sample : samples()) {
    SCOPED_TRACE(sample.type);
    run("DROP TABLE IF EXISTS t, u");
    run("CREATE TABLE t (id " + sample.type + ", name INT)");
    run("INSERT INTO t VALUES (" + sample.written[0] + ", 1), (" + sample.written[1] + ", 2)");
    EXPECT_EQ(copy(*extract("table = 't'"), "u"), Reasons{});
    Table rows = test::drain(*extract("table = 't'"));
    rows[1][1] = "3";
    EXPECT_EQ(update(rows), Reasons{});
    EXPECT_EQ(remove({rows[0]}), Reasons{});
    EXPECT_EQ(test::drain(*extract("table = 'u'")), Table{rows[1]});
  }
}

TEST_F(Mysql, JsonAndGeometryAreCopiedExactly) {
  run("CREATE TABLE t (id INT PRIMARY KEY, doc JSON, shape GEOMETRY)");
  run(R"sql(INSERT INTO t VALUES (1, '{"a": [1.5, "😀"]}', ST_GeomFromText('POINT(0.1 2)', 4326)), (2, 'null', NULL),
         (3, '"1"', ST_GeomFromText('LINESTRING(0 0, 1 1)')))sql");
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(copy(*extract("table = 't'"), "u"), Reasons{});
    EXPECT_EQ(copy(*extract("query = 'SELECT * FROM t'"), "v"), Reasons{});
    EXPECT_EQ(select("SELECT * FROM u"), select("SELECT * FROM t"));
    EXPECT_EQ(select("SELECT * FROM v"), select("SELECT * FROM t"));
  }
}

TEST_F(Mysql, NumberInsideJsonIsNeverRounded) {
  const std::string id = "[123456789012345678901234567891]";
  const std::string stored = stored_as("JSON", id);
  EXPECT_TRUE(stored == id || stored.ends_with("would be rounded")) << stored;
}

TEST_F(Mysql, QueryWithAFloatKeepsItsOrderAndLimit) {
  run("CREATE TABLE t (id INT PRIMARY KEY, f FLOAT)");
  run("INSERT INTO t VALUES (1, 16777215), (2, 0.1)");
  EXPECT_EQ(test::drain(*extract("query = 'WITH w AS (SELECT * FROM t) SELECT f FROM w ORDER BY id DESC'")),
            (Table{{"0.1"}, {"16777215"}}));
  EXPECT_EQ(test::drain(*extract("query = 'SELECT f FROM t ORDER BY id DESC LIMIT 1'")), (Table{{"0.1"}}));
}

TEST_F(Mysql, QueryCannotWriteThroughAFunction) {
  create();
  run("CREATE FUNCTION sneak() RETURNS INT DETERMINISTIC BEGIN INSERT INTO t VALUES (1, 'x'); RETURN 1; END");
  EXPECT_FAILS(test::drain(*extract("query = 'SELECT sneak() AS n'")), "READ ONLY");
}

TEST_F(Mysql, QueryKilledAtRow980FailsTheExtract) {
  create();
  Table rows;
  for (int id = 1; id <= 1000; ++id) rows.push_back({std::to_string(id), std::string(100, 'x')});
  insert(rows);
  const auto source = extract("query = 'SELECT *, IF(id = 980, SLEEP(20), 0) AS pause FROM t'");
  wait_until([&] { return !sessions("state = 'User sleep'").empty(); });
  run("KILL QUERY " + *sessions("state = 'User sleep'").at(0).at(0));
  EXPECT_FAILS(test::drain(*source), "the query broke off after 9");
}

TEST_F(Mysql, NothingIsCutRoundedOrAltered) {
  const std::vector<std::array<std::string, 3>> cases{
      {"VARCHAR(3)", "abcd", "is too long"},
      {"VARCHAR(3)", "abc ", "is too long"},
      {"TINYTEXT", std::string(255, 'x') + " ", "is too long"},
      {"TINYTEXT CHARSET latin1", std::string(255, 'x') + " ", "is too long"},
      {"CHAR(3)", "a ", "trailing spaces"},
      {"BINARY(3)", "a", "padded"},
      {"DECIMAL(5,2)", "1.005", "too many decimal places"},
      {"DECIMAL(5,2)", "1e3", "out of range"},
      {"DOUBLE(5,2)", "1.005", "too many decimal places"},
      {"FLOAT", "16777217", "would be rounded"},
      {"INT", "1.5", "not a whole number"},
      {"INT", "7 dwarfs", "not a number"},
      {"INT", "1e999999999999", "out of range"},
      {"TINYINT UNSIGNED", "256", "out of range"},
      {"YEAR", "27", "out of range"},
      {"DATE", "2027-01-31 10:00:00", "time of day"},
      {"DATE", "2027-02-30", "not a date"},
      {"DATE", "01/02/03", "not a date"},
      {"DATETIME", "2027-01-31 10:00:00.5", "decimals of its second"},
      {"TIME(1)", "10:00:00.25", "decimals of its second"},
      {"TIME", "1000", "not a time"},
      {"TIMESTAMP NULL", "1900-01-01 00:00:00", "name"},
      {"ENUM('a', 'b')", "2", "not among"},
      {"SET('a', 'b')", "a,B", "not among"},
      {"VARCHAR(3) CHARSET latin1", "Ж", "name"},
      {"TEXT CHARSET utf8mb3", "😀", "name"},
  };
  for (const auto& [type, text, reason] : cases) EXPECT_CONTAINS(stored_as(type, text), reason) << type;
}

TEST_F(Mysql, OtherSpellingsOfAValueLoadRight) {
  const std::vector<std::array<std::string, 3>> cases{
      {"VARCHAR(3)", "éé ", "éé "},
      {"DECIMAL(5,2)", "+15.000e-1", "1.50"},
      {"INT", "1.0", "1"},
      {"DATE", "2027-01-31T00:00:00Z", "2027-01-31"},
      {"DATETIME", "2027-01-31T10:00:00.000Z", "2027-01-31 10:00:00"},
      {"TIMESTAMP(3) NULL", "2027-01-01T01:00:00.5+05:30", "2026-12-31 19:30:00.500"},
      {"TIME", "9:05", "09:05:00"},
  };
  for (const auto& [type, text, stored] : cases) EXPECT_EQ(stored_as(type, text), stored);
}

TEST_F(Mysql, NullNeverBecomesASerialNumber) {
  run("CREATE TABLE t (id INT UNIQUE, name INT AUTO_INCREMENT PRIMARY KEY)");
  EXPECT_CONTAINS(insert({{"1", null}, {"2", "0"}}).at(0), "\"name\" is NOT NULL");
  EXPECT_EQ(select("SELECT * FROM t"), (Table{{"2", "0"}}));
}

TEST_F(Mysql, KeyThatItsCharsetLacksMatchesNoOtherRow) {
  run("CREATE TABLE t (id VARCHAR(5) CHARSET latin1 PRIMARY KEY, name TEXT)");
  insert({{"?", "theirs"}, {"é", "old"}});
  request.is_wanted = [](auto) { return false; };
  const Reasons reasons = update({{"é", "new"}, {"Ж", "mine"}});
  EXPECT_TRUE(reasons.size() == 1 && reasons.contains(1));
  EXPECT_EQ(remove({{"Ж", "mine"}}), Reasons{});
  EXPECT_EQ(select("SELECT name FROM t ORDER BY name"), (Table{{"new"}, {"theirs"}}));
}

TEST_F(Mysql, SoftDeleteStampsTheRightInstantInAnyTimeZone) {
  run("CREATE TABLE t (id INT PRIMARY KEY, name TEXT, instant TIMESTAMP NULL, wall DATETIME)");
  settings += R"(
      [on_delete]
      set = { instant = "{{timestamp}}", wall = "{{timestamp}}" }
      restore = { instant = { null = true }, wall = { null = true } })";
  request.run.timezone = "America/Chicago";
  insert({{"1", "Ann"}});
  remove({{"1", "Ann"}});
  EXPECT_EQ(select("SELECT instant, wall FROM t"), (Table{{"1971-01-01 12:00:00", "1971-01-01 06:00:00"}}));
}

TEST_F(Mysql, RefusesAnEngineWithoutTransactions) {
  run("CREATE TABLE t (id INT PRIMARY KEY, name TEXT) ENGINE = MyISAM");
  EXPECT_FAILS(open(), "ENGINE = InnoDB");
}

TEST_F(Mysql, SignalOfATriggerRejectsItsRecord) {
  create();
  run("CREATE TRIGGER guard BEFORE INSERT ON t FOR EACH ROW IF NEW.id = 2 THEN "
      "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not that one'; END IF");
  EXPECT_CONTAINS(insert({{"1", "a"}, {"2", "b"}, {"3", "c"}}).at(1), "not that one");
  EXPECT_EQ(select("SELECT id FROM t"), (Table{{"1"}, {"3"}}));
}

TEST_F(Mysql, SignalWithAClientsNumberIsExplained) {
  create();
  run("CREATE TRIGGER guard BEFORE INSERT ON t FOR EACH ROW SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 5001");
  EXPECT_FAILS(insert({{"1", "a"}}), "A SIGNAL whose MYSQL_ERRNO");
}

TEST_F(Mysql, FullDiskIsNotARejection) {
  create();
  run("CREATE TRIGGER full_disk BEFORE INSERT ON t FOR EACH ROW "
      "SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table is full'");
  EXPECT_FAILS(insert({{"1", "a"}}), "is full");
}

TEST_F(Mysql, DeadlockIsRetried) {
  create();
  run("INSERT INTO t VALUES (1, 'old'), (2, 'old')");
  // The server undoes the smaller transaction, which is then the load's.
  const auto rival = server->connect();
  rival->begin();
  for (int id = 10; id < 60; ++id) rival->execute("INSERT INTO t VALUES (?, 'rival')", {id});
  rival->execute("UPDATE t SET name = 'rival' WHERE id = 2");
  auto loading = std::async(std::launch::async, [&] { return update({{"1", "new"}, {"2", "new"}}); });
  wait_until([&] { return select("SELECT id FROM t WHERE id = 1 FOR UPDATE SKIP LOCKED").empty(); });
  rival->execute("UPDATE t SET name = 'rival' WHERE id = 1");
  rival->commit();
  EXPECT_EQ(loading.get(), Reasons{});
  EXPECT_EQ(select("SELECT name FROM t WHERE id < 3"), (Table{{"new"}, {"new"}}));
}

TEST_F(Mysql, BadUrlIsAConfigErrorThatHidesThePassword) {
  agent_settings = "url = 'mysql://ann:hunter2-x@127.0.0.1/db?tsl=off'";
  const std::string error = test::error_of([&] { (void)agent(); });
  EXPECT_CONTAINS(error, "test.toml:1");
  EXPECT_LACKS(error, "hunter2");
}

}  // namespace
}  // namespace sluice::connectors
