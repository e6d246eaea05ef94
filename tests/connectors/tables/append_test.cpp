#include <future>
#include <thread>

#include "base/random.h"
#include "connectors/tables/fixture.h"
#include "connectors/tables/ledger.h"

namespace sluice::connectors {
namespace {

using namespace std::chrono_literals;

class AppendTest : public DatabaseTest {
 protected:
  explicit AppendTest(sql::Dialect dialect) : DatabaseTest(dialect) {
    request.layout.key = {};
    request.delivery = "d-1";
    run("CREATE TABLE t (id VARCHAR(20), name VARCHAR(20), CHECK (name <> 'bad'))");
  }

  std::unique_ptr<Sink> start(const std::string& delivery, const Table& rows) const {
    LoadRequest own = request;
    own.delivery = delivery;
    auto sink = destination(settings)->open(own);
    send(*sink, changes(Op::insert, rows));
    return sink;
  }

  void deliver(const std::string& delivery, const Table& rows) const {
    const auto sink = start(delivery, rows);
    sink->seal();
    sink->commit();
  }

  [[nodiscard]] bool settle(const std::string& ticket) const { return destination(settings)->settle(request, ticket); }
  Table all() { return select("SELECT * FROM t ORDER BY 1"); }

  const Table ann{{"1", "Ann"}};
};

class AnyAppend : public AppendTest, public ::testing::WithParamInterface<sql::Dialect> {
 protected:
  AnyAppend() : AppendTest(GetParam()) {}
};

INSTANTIATE_TEST_SUITE_P(, AnyAppend, every_dialect(), dialect_name);

TEST_P(AnyAppend, AcceptedRecordsArriveTogetherAtCommit) {
  const auto sink = start("d-1", ann);
  EXPECT_EQ(send(*sink, changes(Op::insert, {{"2", "bad"}, {"3", "Cy"}})).size(), 1);
  const std::string ticket = sink->seal();
  EXPECT_EQ(all(), Table{});
  sink->commit();
  EXPECT_EQ(all(), (Table{{"1", "Ann"}, {"3", "Cy"}}));
  EXPECT_TRUE(settle(ticket));
  EXPECT_TRUE(destination()->traits().atomic);
}

TEST_P(AnyAppend, DeliveryThatDiesAfterSealHasNotArrived) {
  const std::string first = start("d-1", ann)->seal();
  EXPECT_FALSE(settle(first));
  deliver("d-2", ann);
  const std::string third = start("d-3", ann)->seal();
  EXPECT_FALSE(settle(third));
  EXPECT_FALSE(settle(first));
  EXPECT_EQ(all(), ann);
}

TEST_P(AnyAppend, SettleWaitsForAWriterThatMayStillCommit) {
  for (const bool commits : {false, true}) {
    auto sink = start("d-1", ann);
    auto settled = std::async(std::launch::async, [&, ticket = sink->seal()] { return settle(ticket); });
    EXPECT_EQ(settled.wait_for(200ms), std::future_status::timeout);
    if (commits) sink->commit();
    sink.reset();
    EXPECT_EQ(settled.get(), commits);
  }
}

TEST_P(AnyAppend, StopEndsTheWaitForALock) {
  const auto sink = start("d-1", ann);
  const std::stop_source stop;
  request.run.oversight.stop = stop.get_token();
  auto settled = std::async(std::launch::async, [&, ticket = sink->seal()] { return settle(ticket); });
  EXPECT_EQ(settled.wait_for(100ms), std::future_status::timeout);
  stop.request_stop();
  ASSERT_EQ(settled.wait_for(request.lease), std::future_status::ready);
  EXPECT_FAILS(settled.get(), "told to stop");
}

TEST_P(AnyAppend, DeliveryWithNoAcceptedRecordLeavesNothing) {
  deliver("d-1", ann);
  deliver("d-2", {{"2", "bad"}});
  EXPECT_FALSE(settle(start("d-3", {{"2", "bad"}})->seal()));
  EXPECT_EQ(select("SELECT delivery FROM sluice_ledger"), Table{{"d-1"}});
}

TEST_P(AnyAppend, DeliveriesRaceToCreateTheTableAndLedger) {
  run("DROP TABLE t");
  settings += "\ncreate = true";
  for (size_t i = 0; i < 2; ++i) request.layout.schema[i].type = Type::any;
  std::vector<std::future<void>> deliveries(8);
  for (auto& one : deliveries) one = std::async(std::launch::async, [&] { deliver(random_suffix(), ann); });
  for (auto& one : deliveries) one.get();
  EXPECT_EQ(all(), Table(8, ann[0]));
}

TEST_P(AnyAppend, OnlyRowsOlderThanThirtyDaysLeaveTheLedger) {
  deliver("old", ann);
  deliver("recent", ann);
  run("UPDATE sluice_ledger SET written_at = written_at - 86400 * CASE delivery WHEN 'old' THEN 31 ELSE 29 END");
  const auto open_beside = is_sqlite() ? nullptr : start("open", ann);
  if (open_beside) open_beside->seal();
  std::string purger = "z";
  for (int i = 0; !tables::has_turn_to_purge(purger); ++i) purger = "z" + std::to_string(i);
  deliver(purger, ann);
  EXPECT_EQ(select("SELECT delivery FROM sluice_ledger ORDER BY 1"), (Table{{"recent"}, {purger}}));
}

TEST_P(AnyAppend, OnDeleteIsAConfigError) {
  EXPECT_FAILS(destination("table = 't'\non_delete = 'ignore'"), "only appends");
}

TEST_P(AnyAppend, TraceShowsStatementsWithoutValues) {
  std::string traced;
  request.run.oversight = {.is_tracing = [] { return true; },
                           .trace = [&](const std::string& statement, auto) { traced += statement + "\n"; }};
  deliver("d-1", {{"hush", "it's hush"}, {"bad", "bad"}, {"\\", "hush"}});
  EXPECT_EQ(test::drain(*extract("query = \"SELECT id FROM t WHERE id = 'hush'\"")).size(), 1);
  EXPECT_CONTAINS(traced, "INSERT INTO");
  EXPECT_CONTAINS(traced, "SELECT id FROM t WHERE id = ?");
  EXPECT_LACKS(traced, "hush");
}

class ServerAppend : public AnyAppend {};

INSTANTIATE_TEST_SUITE_P(, ServerAppend, ::testing::Values(sql::Dialect::mysql, sql::Dialect::postgres), dialect_name);

class MysqlAppend : public AppendTest {
 protected:
  MysqlAppend() : AppendTest(sql::Dialect::mysql) {}
};

TEST_P(ServerAppend, DeliveriesOfOneLoadOverlap) {
  const auto first = start("d-1", ann);
  first->seal();
  deliver("d-2", {{"2", "Bo"}});
  EXPECT_EQ(all(), (Table{{"2", "Bo"}}));
  first->commit();
  EXPECT_EQ(all().size(), 2);
}

TEST_P(ServerAppend, SealedDeliveryOutlastsASlowStore) {
  request.lease = 1s;
  const auto sink = start("d-1", ann);
  sink->seal();
  std::this_thread::sleep_for(request.lease * 1.5);
  sink->commit();
  EXPECT_EQ(all(), ann);
}

TEST_F(MysqlAppend, DeadlockFailsTheWholeDelivery) {
  run("CREATE UNIQUE INDEX one ON t (id)");
  const auto light = start("d-1", ann);
  const auto heavy = start("d-2", {{"2", "Bo"}, {"3", "Cy"}, {"4", "Di"}, {"5", "Ed"}});
  auto waiting = std::async(std::launch::async, [&] { return send(*heavy, changes(Op::insert, {{"1", "Al"}})); });
  EXPECT_FAILS(send(*light, changes(Op::insert, {{"2", "Bea"}})), "Deadlock");
  EXPECT_FAILS(send(*light, changes(Op::insert, {{"9", "Zed"}})), "cannot go on");
  EXPECT_FAILS(light->seal(), "cannot go on");
  EXPECT_TRUE(waiting.get().empty());
  EXPECT_EQ(all(), Table{});
}

TEST_F(MysqlAppend, TableAndLedgerMustHaveTransactions) {
  run("CREATE TABLE sluice_ledger (delivery VARCHAR(40), written_at BIGINT) ENGINE = MyISAM");
  EXPECT_FAILS(open(), "`sluice_ledger` uses the MyISAM engine");
  run("ALTER TABLE t ENGINE = MyISAM");
  EXPECT_FAILS(open(), "`t` uses the MyISAM engine");
}

TEST_F(MysqlAppend, AccountThatCannotCreateIsToldWhatToRun) {
  const std::string user = "u" + random_suffix();
  const std::string url = server->url();
  run("CREATE USER " + user);
  run("GRANT SELECT, INSERT ON t TO " + user);
  agent_settings = "url = 'mysql://" + user + url.substr(url.find('@')) + "'";
  const std::string message = test::error_of([&] { std::ignore = open(); });
  run(message.substr(message.find("CREATE TABLE IF")));
  run("GRANT SELECT, INSERT, DELETE ON sluice_ledger TO " + user);
  const auto sink = start("d-1", ann);
  const std::string ticket = sink->seal();
  sink->commit();
  EXPECT_TRUE(settle(ticket));
  run("DROP USER " + user);
}

}  // namespace
}  // namespace sluice::connectors
