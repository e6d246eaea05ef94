#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "connectors/tables/fixture.h"

namespace sluice::connectors {
namespace {

using namespace std::chrono_literals;

class Fence : public DatabaseTest, public ::testing::WithParamInterface<sql::Dialect> {
 protected:
  Fence() : DatabaseTest(GetParam()) {}

  void create() { run("CREATE TABLE t (id INT PRIMARY KEY, name TEXT)"); }

  /// The sessions in this database, but for the test's own.
  Table sessions() {
    return select(is_mysql()
                      ? "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
                      : "SELECT pid FROM pg_stat_activity WHERE datname = 'sluice' AND pid <> pg_backend_pid()");
  }
};

INSTANTIATE_TEST_SUITE_P(, Fence, ::testing::Values(sql::Dialect::mysql, sql::Dialect::postgres), dialect_name);

TEST_P(Fence, PredecessorFrozenBeforeItsCommitChangesNothing) {
  create();
  const LoadRequest successor = request;
  // The predecessor's last check has passed, and the successor does its whole load before the COMMIT that follows.
  request.check_lease = [&] {
    EXPECT_EQ(send(*destination()->open(successor), changes(Op::insert, {{"1", "new"}})), Reasons{});
  };
  EXPECT_THROW(insert({{"1", "stale"}, {"2", "stale"}}), sql::SqlError);
  wait_until([&] { return sessions().empty(); });
  EXPECT_THROW(update({{"1", "stale"}, {"2", "stale"}}), sql::SqlError);
  EXPECT_EQ(select("SELECT * FROM t"), (Table{{"1", "new"}}));
}

TEST_P(Fence, LargeLoadSharesItsRowsWithASecondSessionThatIsFencedToo) {
  if (is_postgres()) run("CREATE EXTENSION citext");
  run(fmt::format("CREATE TABLE t (id {} PRIMARY KEY, name TEXT)", is_postgres() ? "citext" : "VARCHAR(9)"));
  const auto numbered = [](const std::string& prefix) {
    Table rows;
    for (int id = 1000; id < 3000; ++id) rows.push_back({prefix + std::to_string(id), "x"});
    return rows;
  };
  const auto sink = open();
  send(*sink, changes(Op::insert, numbered("a")));
  Table rows = numbered("b");
  rows.back()[0] = "B1000";
  EXPECT_EQ(send(*sink, changes(Op::insert, rows)).size(), 1);
  EXPECT_EQ(select("SELECT count(*) FROM t"), (Table{{"3999"}}));
  EXPECT_EQ(sessions().size(), 2);

  const auto successor = open();
  EXPECT_THROW(send(*sink, changes(Op::insert, numbered("c"))), sql::SqlError);
  wait_until([&] { return sessions().size() == 1; });
  EXPECT_EQ(select("SELECT count(*) FROM t"), (Table{{"3999"}}));
}

TEST_P(Fence, WorkerWithoutTheLeaseEndsNobodysSession) {
  create();
  const auto owner = open();
  request.check_lease = [] { fail("the lease is lost"); };
  EXPECT_FAILS(open(), "the lease is lost");
  EXPECT_EQ(send(*owner, changes(Op::insert, {{"1", "Ann"}})), Reasons{});
}

TEST_P(Fence, LoadsOfOneTableTakeTurnsAndABusyRunKeepsItsSession) {
  create();
  request.lease = 2s;
  auto first = open();
  request.load = "other";
  auto second = std::async(std::launch::async, [&] { return open(); });
  EXPECT_EQ(second.wait_for(2500ms), std::future_status::timeout);
  EXPECT_EQ(send(*first, changes(Op::insert, {{"1", "first"}})), Reasons{});
  first.reset();
  EXPECT_EQ(send(*second.get(), changes(Op::insert, {{"1", "second"}})), Reasons{});
}

TEST_P(Fence, SessionOfAFrozenProcessEndsWithinItsLease) {
  create();
  request.lease = 1s;
  request.check_lease = [] { raise(SIGSTOP); };
  const pid_t worker = fork();
  if (worker == 0)
    _exit(test::error_of([&] { insert({{"1", "stale"}}); }).starts_with(is_mysql() ? "MySQL" : "PostgreSQL") ? 0 : 1);
  int status = 0;
  waitpid(worker, &status, WUNTRACED);
  ASSERT_TRUE(WIFSTOPPED(status));
  wait_until([&] { return sessions().empty(); });
  kill(worker, SIGCONT);
  waitpid(worker, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(select("SELECT * FROM t"), Table{});
}

}  // namespace
}  // namespace sluice::connectors
