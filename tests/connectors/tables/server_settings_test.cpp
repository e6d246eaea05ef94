#include <thread>

#include "connectors/tables/fixture.h"

namespace sluice::connectors {
namespace {

using namespace std::chrono_literals;

/// Changes the server's global settings, and puts them back. These tests run while no other suite does.
class MysqlServerSettings : public DatabaseTest {
 protected:
  MysqlServerSettings() : DatabaseTest(sql::Dialect::mysql) {
    run("CREATE TABLE t (id INT PRIMARY KEY, name LONGTEXT)");
  }

  void set_global(const std::string& name, const std::string& value) {
    run("SET @old_" + name + " = @@GLOBAL." + name);
    changed_.push_back(name);
    run("SET GLOBAL " + name + " = " + value);
  }

  void TearDown() override {
    for (const std::string& name : changed_) run(fmt::format("SET GLOBAL {0} = @old_{0}", name));
  }

 private:
  std::vector<std::string> changed_;
};

TEST_F(MysqlServerSettings, LaxServerCutsNothing) {
  set_global("sql_mode", "'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'");
  EXPECT_CONTAINS(stored_as("VARCHAR(3) CHARSET latin1", "Ж"), "Incorrect string value");
  EXPECT_EQ(stored_as("TEXT", "a\\'b"), "a\\'b");
}

TEST_F(MysqlServerSettings, ExtractIgnoresTheServersZoneAndLimitsButAQuerySpeaksItsDialect) {
  run("CREATE TABLE u (id CHAR(3), at TIMESTAMP NULL)");
  run("INSERT INTO u VALUES ('a', FROM_UNIXTIME(60)), ('b', NULL)");
  set_global("time_zone", "'-08:00'");
  set_global("sql_select_limit", "1");
  set_global("group_concat_max_len", "4");
  set_global("sql_mode", "'PIPES_AS_CONCAT,PAD_CHAR_TO_FULL_LENGTH'");
  EXPECT_EQ(test::drain(*extract("table = 'u'")), (Table{{"a", "1970-01-01 00:01:00Z"}, {"b", null}}));
  EXPECT_EQ(test::drain(*extract("query = 'SELECT group_concat(id || id ORDER BY id) AS ids FROM u'")),
            (Table{{"aa,bb"}}));
}

TEST_F(MysqlServerSettings, StatementsAreSplitByBytesAndAnOversizedRowIsNamed) {
  set_global("max_allowed_packet", "65536");
  Table rows;
  for (int id = 0; id < 100; ++id) rows.push_back({std::to_string(id), std::string(id == 50 ? 40000 : 5000, '\'')});
  for (const Op op : {Op::insert, Op::update}) {
    const Reasons reasons = load(changes(op, rows));
    ASSERT_EQ(reasons.size(), 1);
    EXPECT_CONTAINS(reasons.at(50), "max_allowed_packet");
  }
  EXPECT_EQ(select("SELECT sum(length(name)) FROM t"), (Table{{"495000"}}));
}

TEST_F(MysqlServerSettings, ReaderThatStallsPastTheWriteTimeoutFails) {
  set_global("net_write_timeout", "1");
  Table rows;
  for (int id = 0; id < 1000; ++id) rows.push_back({std::to_string(id), "x"});
  insert(rows);
  for (const std::string tls : {"off", "required"}) {
    agent_settings = "url = '" + server->url() + "?tls=" + tls + "'";
    const auto source = extract("query = 'SELECT id, REPEAT(name, 100000) AS name FROM t'");
    const Stopwatch stopwatch;
    while (stopwatch.elapsed() < 30s &&
           select("SELECT id FROM information_schema.processlist WHERE db = DATABASE()").size() > 1) {
      std::this_thread::sleep_for(50ms);
    }
    EXPECT_FAILS(test::drain(*source), "broke off") << tls;
  }
}

}  // namespace
}  // namespace sluice::connectors
