#include <gtest/gtest.h>

#include <cstdlib>

#include "base/clock.h"
#include "base/text.h"
#include "sql/results.h"
#include "support/expect.h"
#include "support/mysql/mysql_database.h"
#include "support/temp_folder.h"

namespace sluice::sql {
namespace {

using namespace std::chrono_literals;
using enum SqlError::Cause;

MysqlUrl parse(const std::string& url) { return MysqlUrl::parse(Secret(url)); }

TEST(MysqlUrl, DecodesEachPart) {
  const MysqlUrl url = parse("mysql://a%40b:p@ss:%2F%23word@DB.example.org:3307/my%20db?ca=%2Fca.pem\n");
  EXPECT_EQ(url.user, "a@b");
  EXPECT_EQ(url.password.reveal(), "p@ss:/#word");
  EXPECT_EQ(url.place(), "db.example.org:3307/my db");
  EXPECT_EQ(url.ca, "/ca.pem");
  EXPECT_EQ(scrub("p@ss:/#word and p@ss:%2F%23word"), "[hidden] and [hidden]");
  EXPECT_EQ(parse("mysql://u@[2001:db8::1]/d").place(), "[2001:db8::1]:3306/d");
}

TEST(MysqlUrl, VerifiesTlsUnlessTheServerIsOnThisMachine) {
  for (const std::string host : {"localhost", "127.0.0.1:3306", "[::1]"}) {
    EXPECT_EQ(parse("mysql://u@" + host + "/d").tls, MysqlUrl::Tls::off);
    EXPECT_EQ(parse("mysql://u@" + host + "/d").place(), "localhost:3306/d");
  }
  EXPECT_EQ(parse("mysql://u@/d?socket=/run/my.sock").tls, MysqlUrl::Tls::off);
  EXPECT_EQ(parse("mysql://u@127.0.0.1.example.org/d").tls, MysqlUrl::Tls::verify);
  EXPECT_EQ(parse("mysql://u@localhost/d?ca=ca.pem").tls, MysqlUrl::Tls::verify);
  EXPECT_EQ(parse("mysql://u@db/d?tls=required").tls, MysqlUrl::Tls::required);
}

TEST(MysqlUrl, RefusesMistakesWithoutQuotingThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"postgres://u:pw9@h/d", "start with mysql://"},
      {"mysql://u:pw9/x@h/d", "%2F"},
      {"mysql://u:pw9?x@h/d", "%3F"},
      {"mysql://u:pw9%@h/d", "hexadecimal"},
      {"mysql://u:pw9@h:99999/d", "port"},
      {"mysql://u:pw9@/d", "no host"},
      {"mysql://u:pw9@[::1/d", "lacks the ]"},
      {"mysql://u:pw9@h/d?sockt=x", "Did you mean \"socket\""},
      {"mysql://u@h/d?password=pw9", "unknown option"},
      {"mysql://u:pw9@h/d?tls=yes", "off, required or verify"},
      {"mysql://u:pw9@h/d?tls=verify&tls=off", "twice"},
      {"mysql://u:pw9@h/d?tls=off&ca=x", "only tls=verify"},
  };
  for (const auto& [url, advice] : cases) {
    const std::string error = test::error_of([written = url] { parse(written); });
    EXPECT_CONTAINS(error, advice);
    EXPECT_LACKS(error, "pw9");
  }
}

class MysqlConnection : public ::testing::Test {
 protected:
  MysqlConnection() {
    db->execute("CREATE TABLE n (i INT PRIMARY KEY)");
    db->execute(
        "INSERT INTO n WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 1000) SELECT i FROM "
        "s");
  }

  std::unique_ptr<Connection> connect(const std::string& options) {
    return open_mysql(parse(database.url() + options), {});
  }

  static std::string cipher_of(Connection& connection) {
    const auto rows = connection.query("SHOW SESSION STATUS LIKE 'Ssl_cipher'");
    return rows->next() ? std::string(rows->bytes(1)) : "";
  }

  static std::string authority() {
    const char* path = std::getenv("SLUICE_TEST_MYSQL_CA");
    if (path == nullptr) fail("SLUICE_TEST_MYSQL_CA is not set. Run scripts/test, which starts a server");
    return path;
  }

  // The hint keeps MySQL from building a vast hash table before its first row.
  static constexpr std::string_view endless = "SELECT /*+ NO_BNL() */ a.i FROM n a, n b, n c, n d";

  test::MysqlDatabase database;
  std::unique_ptr<Connection> db = database.connect();
};

TEST_F(MysqlConnection, KilledStreamIsAnErrorWithOrWithoutTls) {
  for (const std::string tls : {"?tls=off", "?tls=required"}) {
    for (const std::string kill : {"KILL QUERY ", "KILL "}) {
      const auto reader = connect(tls);
      const std::string id = first_value(*reader, "SELECT CONNECTION_ID()");
      const auto rows = reader->query(endless);
      db->execute(kill + id);
      EXPECT_THROW(count_rows(*rows), SqlError) << tls << kill;
    }
  }
}

TEST_F(MysqlConnection, ErrorInTheMiddleOfAResultIsReportedOnce) {
  EXPECT_FAILS(
      count_rows(*db->query("SELECT REPEAT('x', 999), IF(i = 980, (SELECT m.i FROM n m WHERE m.i < n.i), 0) FROM n")),
      "more than 1 row");
  EXPECT_EQ(count_rows(*db->query("SELECT 1")), 1);
}

TEST_F(MysqlConnection, StatementTimeoutIsAnError) {
  const bool is_mariadb = test::contains(first_value(*db, "SELECT VERSION()"), "MariaDB");
  db->execute(is_mariadb ? "SET max_statement_time = 0.1" : "SET max_execution_time = 100");
  EXPECT_FAILS(count_rows(*db->query(endless)), "interrupted");
}

TEST_F(MysqlConnection, AbandonedStreamIsNotReadToItsEnd) {
  const Stopwatch stopwatch;
  EXPECT_TRUE(db->query(endless)->next());
  EXPECT_LT(stopwatch.elapsed(), 20s);
  EXPECT_EQ(count_rows(*db->query("SELECT 1")), 1);
}

TEST_F(MysqlConnection, LostConnectionFailsItsCommitAndNeverReturns) {
  const auto writer = database.connect();
  writer->begin();
  writer->execute("DELETE FROM n");
  db->execute("KILL " + first_value(*writer, "SELECT CONNECTION_ID()"));
  EXPECT_EQ(cause_of([&] { writer->commit(); }), disconnected);
  EXPECT_EQ(cause_of([&] { writer->rollback(); }), disconnected);
  EXPECT_EQ(cause_of([&] { writer->execute("DELETE FROM n"); }), disconnected);
  EXPECT_EQ(first_value(*db, "SELECT count(*) FROM n"), "1000");
}

TEST_F(MysqlConnection, ReplyThatIsOverdueCountsAsALostConnection) {
  const auto impatient = database.connect({.reply_wait = 1s});
  EXPECT_EQ(cause_of([&] { impatient->execute("DO SLEEP(5)"); }), disconnected);
}

TEST_F(MysqlConnection, TransactionsReadCommittedAndALockWaitIsAConflict) {
  const auto rival = database.connect();
  db->begin();
  EXPECT_EQ(first_value(*db, "SELECT count(*) FROM n"), "1000");
  rival->execute("DELETE FROM n WHERE i = 1");
  EXPECT_EQ(first_value(*db, "SELECT count(*) FROM n"), "999");
  db->execute("DELETE FROM n WHERE i = 2");
  EXPECT_EQ(cause_of([&] { count_rows(*rival->query("SELECT i FROM n FOR UPDATE NOWAIT")); }), conflict);
}

TEST_F(MysqlConnection, TlsIsUsedAndVerifiedAsTheUrlSays) {
  EXPECT_EQ(cipher_of(*db), "");
  EXPECT_NE(cipher_of(*connect("?tls=required")), "");
  EXPECT_NE(cipher_of(*connect("?ca=" + authority())), "");
  EXPECT_FAILS(connect("?tls=verify"), "`ca`");
  std::string other_name = database.url() + "?ca=" + authority();
  replace_all(other_name, "127.0.0.1", "localhost");
  EXPECT_FAILS(open_mysql(parse(other_name), {}), "`ca`");
}

TEST_F(MysqlConnection, ConnectsThroughASocket) {
  const auto local = connect("?socket=" + first_value(*db, "SELECT @@socket"));
  EXPECT_EQ(first_value(*local, "SELECT host FROM information_schema.processlist WHERE id = CONNECTION_ID()"),
            "localhost");
}

TEST_F(MysqlConnection, SignsInWithAPasswordAndNeverShowsAWrongOne) {
  const std::string account = database.name() + "@'127.0.0.1'";
  db->execute("CREATE USER " + account + " IDENTIFIED BY 'r1ght/pass'");
  const auto sign_in = [&](const std::string& password) {
    const std::string port = std::to_string(parse(database.url()).port);
    return test::error_of(
        [&] { open_mysql(parse("mysql://" + database.name() + ":" + password + "@127.0.0.1:" + port), {}); });
  };
  EXPECT_EQ(sign_in("r1ght%2Fpass"), "(no error)");
  EXPECT_CONTAINS(sign_in("wr0ng-pass"), "Access denied");
  EXPECT_LACKS(sign_in("wr0ng-pass"), "wr0ng");
  db->execute("DROP USER " + account);
}

TEST_F(MysqlConnection, SendsNoLocalFile) {
  const test::TempFolder folder;
  folder.write("rows.txt", "5000\n");
  EXPECT_THROW(db->execute("LOAD DATA LOCAL INFILE ? INTO TABLE n", {folder / "rows.txt"}), SqlError);
}

TEST_F(MysqlConnection, ReadsDoublesDecimalsAndJsonExactly) {
  const std::string digits = std::string(35, '1') + "." + std::string(30, '7');
  EXPECT_EQ(first_value(*db, "SELECT ?", {Param::floating(0.1 + 0.2)}), "0.30000000000000004");
  EXPECT_EQ(first_value(*db, "SELECT ?", {Param::decimal(digits)}), digits);
  EXPECT_EQ(first_value(*db, "SELECT JSON_ARRAY(?)", {1}), "[1]");
}

TEST_F(MysqlConnection, ValueStaysInsideItsLiteralInAnySqlMode) {
  db->execute("SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
  EXPECT_EQ(first_value(*db, "SELECT count(*) FROM n WHERE 'x' = ?", {"\\' OR 1 -- "}), "0");
}

TEST_F(MysqlConnection, OversizedStatementIsRefusedWithoutLosingTheConnection) {
  const std::string huge(db->statement_limit(), 'x');
  EXPECT_FAILS(db->execute("DO ?", {Param::blob(huge)}), "max_allowed_packet");
  EXPECT_EQ(first_value(*db, "SELECT 1"), "1");
}

}  // namespace
}  // namespace sluice::sql
