#include <atomic>
#include <future>

#include "store/fleet.h"
#include "store/open.h"
#include "store_fixture.h"

namespace sluice::store {
namespace {

using namespace std::chrono_literals;

/// What goes wrong between a process and its store.
struct Link {
  std::atomic<bool> is_down = false;
  /// Each ends the connections made before it.
  std::atomic<int> restarts = 0;
  std::atomic<int> lost_commits = 0;
  std::atomic<int> lost_replies = 0;
  size_t statement_limit = SIZE_MAX;
};

class LinkedConnection final : public sql::Connection {
 public:
  LinkedConnection(std::unique_ptr<sql::Connection> inner, Link& link)
      : inner_(std::move(inner)), link_(link), restarts_(link.restarts) {
    reach();
  }

  [[nodiscard]] sql::Dialect dialect() const override { return inner_->dialect(); }
  uint64_t execute(std::string_view statement, sql::Params params) override {
    size_t bytes = statement.size();
    for (const sql::Param& param : params) bytes += param.bytes.size();
    EXPECT_LE(bytes, statement_limit());
    return reach().execute(statement, params);
  }
  std::unique_ptr<sql::Rows> query(std::string_view statement, sql::Params params) override {
    return reach().query(statement, params);
  }
  int64_t last_insert_id() override { return reach().last_insert_id(); }
  void begin() override { reach().begin(); }
  void commit() override {
    if (link_.lost_commits-- > 0) cut();
    reach().commit();
    if (link_.lost_replies-- > 0) cut();
  }
  void rollback() override { reach().rollback(); }
  [[nodiscard]] size_t statement_limit() const override {
    return std::min(link_.statement_limit, inner_->statement_limit());
  }

 private:
  [[noreturn]] static void cut() { throw sql::SqlError(sql::SqlError::Cause::disconnected, "the link is cut"); }

  sql::Connection& reach() {
    if (link_.is_down || link_.restarts != restarts_) cut();
    return *inner_;
  }

  std::unique_ptr<sql::Connection> inner_;
  Link& link_;
  int restarts_;
};

class Outage : public StoreFixture {
 protected:
  Outage() { database(); }

  Connect through_link() {
    return [this] { return std::make_unique<LinkedConnection>(connector(store.url())(), link); };
  }

  Link link;
  Database flaky{through_link()};
};

TEST_P(Outage, WriteCommitsOnceWhateverBecomesOfItsCommit) {
  flaky.be_patient(1min, {});
  Lease held(flaky, "job a", 1h);
  int64_t writes = 0;
  for (std::atomic<int>* fault : {&link.lost_replies, &link.lost_commits}) {
    *fault = 2;
    held.write([](const Fenced& transaction) { raise_revision(transaction.connection()); });
    EXPECT_LE(*fault, 0);
    EXPECT_EQ(database().get(read_revision), ++writes);
  }
}

TEST_P(Outage, ThreadsThatShareALeaseEachCommitOnce) {
  flaky.be_patient(1min, {});
  Lease held(flaky, "job a", 2s);
  std::vector<std::future<void>> writers(4);
  for (auto& writer : writers) {
    writer = std::async(std::launch::async, [&] {
      for (int write = 0; write < 10; ++write) {
        (write % 2 == 0 ? link.lost_replies : link.lost_commits) = 1;
        held.write([](const Fenced& transaction) { raise_revision(transaction.connection()); });
      }
    });
  }
  for (auto& writer : writers) writer.get();
  EXPECT_EQ(database().get(read_revision), 40);
}

TEST_P(Outage, LeaseIsTakenThoughTheReplyIsLost) {
  flaky.be_patient(1min, {});
  link.lost_replies = 1;
  const auto held = Lease::try_take(flaky, "job a");
  ASSERT_NE(held, nullptr);
  EXPECT_NO_THROW(held->write([](const Fenced&) {}));
}

TEST_P(Outage, WithoutPatienceNothingIsTriedAgain) {
  Lease held(flaky, "job a", 1h);
  link.lost_commits = 1;
  EXPECT_THROW(held.write([](const Fenced& transaction) { raise_revision(transaction.connection()); }), sql::SqlError);
  EXPECT_EQ(database().get(read_revision), 0);
}

TEST_P(Outage, PlainTransactionIsRepeatedOnlyIfItHadNotReachedCommit) {
  flaky.be_patient(1min, {});
  flaky.use([](sql::Connection&) {});
  ++link.restarts;
  flaky.transact(raise_revision);
  link.lost_replies = 1;
  EXPECT_THROW(flaky.transact(raise_revision), sql::SqlError);
  EXPECT_EQ(database().get(read_revision), 2);
}

TEST_P(Outage, PatienceLastsUntilTheDatabaseIsBackOrAStop) {
  std::stop_source stop;
  flaky.be_patient(1h, stop.get_token());
  const auto read_during_outage = [&] {
    link.is_down = true;
    auto reader = std::async(std::launch::async, [&] { return flaky.get(read_revision); });
    EXPECT_EQ(reader.wait_for(50ms), std::future_status::timeout);
    return reader;
  };
  auto reader = read_during_outage();
  link.is_down = false;
  EXPECT_EQ(reader.get(), 0);
  reader = read_during_outage();
  stop.request_stop();
  EXPECT_THROW(reader.get(), sql::SqlError);
}

TEST_P(Outage, PatienceRunsOut) {
  flaky.be_patient(50ms, {});
  link.is_down = true;
  EXPECT_THROW(flaky.get(read_revision), sql::SqlError);
}

TEST_P(Outage, OneDeadConnectionEmptiesThePool) {
  flaky.use([&](sql::Connection&) { flaky.use([](sql::Connection&) {}); });
  ++link.restarts;
  EXPECT_THROW(flaky.get(read_revision), sql::SqlError);
  EXPECT_NO_THROW(flaky.get(read_revision));
}

TEST_P(Outage, LeaseThatCannotBeRenewedGoesStaleAndRecovers) {
  Lease held(flaky, "leader", 600ms);
  link.is_down = true;
  ASSERT_TRUE(eventually([&] { return !held.is_fresh(); }));
  EXPECT_THROW(held.check(), sql::SqlError);
  link.is_down = false;
  EXPECT_TRUE(eventually([&] { return held.is_fresh(); }));
}

TEST_P(Outage, HeartbeatHasConnectionsOfItsOwn) {
  Connect connect = through_link();
  connect.prompt = connector(store.url());
  Database two_pools(connect);
  const Lease held(two_pools, "job a", 600ms);
  link.is_down = true;
  store.expire_leases();
  EXPECT_TRUE(eventually([&] { return database().get(list_leases).at(0).is_live(); }));
  link.is_down = false;
}

TEST_P(Outage, StatementsFitASmallLimit) {
  link.statement_limit = size_t{1} << 20;
  std::vector<NewTask> many(3000, {.payload = std::string(1000, '\'')});
  many.push_back({.payload = std::string(1'000'000, '\'')});
  Lease(flaky, "job a").write([&](const Fenced& transaction) {
    enqueue(transaction.connection(), "q", many);
    const Claim claimed = claim(transaction, {.queue = "q", .most = 5000}).value();
    EXPECT_EQ(finish(transaction, claimed, std::vector(many.size(), Fate{Fate::Kind::dead})), many.size());
    EXPECT_EQ(retry_dead(transaction.connection(), "q", {}), many.size());
    many[0].payload.resize(most_payload_bytes);
    EXPECT_FAILS(enqueue(transaction.connection(), "q", many), "max_allowed_packet");
  });
}

ON_BOTH_DIALECTS(Outage);

TEST(MysqlStore, WaiterLeavesTheLineForARowAndComesBack) {
  test::TestStore store(sql::Dialect::mysql);
  Database& database = store.database();
  database.transact(raise_revision);
  std::atomic<int> attempts = 0;
  std::future<void> waiter;
  database.transact([&](sql::Connection& holder) {
    raise_revision(holder);
    waiter = std::async(std::launch::async, [&] {
      database.transact([&](sql::Connection& transaction) {
        ++attempts;
        raise_revision(transaction);
      });
    });
    EXPECT_TRUE(eventually([&] { return attempts > 1; }));
  });
  waiter.get();
  EXPECT_EQ(database.get(read_revision), 3);
}

}  // namespace
}  // namespace sluice::store
