#include <atomic>
#include <thread>

#include "base/random.h"
#include "sql/connect.h"
#include "store/open.h"
#include "store_fixture.h"

namespace sluice::store {
namespace {

class Pooling : public ::testing::Test {
 protected:
  Pooling() { store.database(); }
  ~Pooling() override { store.execute("DROP USER IF EXISTS " + user_); }

  /// Counts the connections that it opens.
  Connect counting(size_t size) {
    Connect connect = [this] {
      ++opened;
      return connector(store.url())();
    };
    connect.pool_size = size;
    return connect;
  }

  /// As a user for whom the server has room for only one connection.
  Connect with_room_for_one() {
    store.execute(fmt::format("CREATE USER {} WITH MAX_USER_CONNECTIONS 1", user_));
    const std::string& url = store.url();
    store.execute(fmt::format("GRANT ALL ON `{}`.* TO {}", sql::MysqlUrl::parse(Secret(url)).database, user_));
    return connector("mysql://" + user_ + url.substr(url.find('@')));
  }

  /// Returns how many of the 60 queries were answered.
  static int ask_from_six_threads(Database& database) {
    std::atomic<int> answers = 0;
    std::vector<std::jthread> threads(6);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 10; ++i)
          EXPECT_NO_THROW(database.use(
              [&](sql::Connection& connection) { answers += scalar(connection, "SELECT 1") == 1 ? 1 : 0; }));
      });
    }
    threads.clear();
    return answers;
  }

  test::TestStore store{sql::Dialect::mysql};
  std::atomic<int> opened = 0;

 private:
  std::string user_ = "pool_" + random_suffix();
};

TEST_F(Pooling, NestedUseGetsAnotherConnectionWhichIsNotKept) {
  Database database(counting(1));
  const auto nest = [&] { database.use([&](sql::Connection&) { database.get(read_clock); }); };
  nest();
  EXPECT_EQ(opened, 2);
  nest();
  EXPECT_EQ(opened, 3);
}

TEST_F(Pooling, ThreadsShareWhatAFullServerAllows) {
  Database database(with_room_for_one());
  database.be_patient(std::chrono::minutes(1), {});
  EXPECT_EQ(ask_from_six_threads(database), 60);
}

TEST_F(Pooling, HeartbeatGoesOnWhenTheServerIsFull) {
  Database database(with_room_for_one());
  const Lease held(database, "job a", std::chrono::milliseconds(600));
  store.expire_leases();
  EXPECT_TRUE(eventually([&] { return store.database().get(list_leases).at(0).is_live(); }));
}

}  // namespace
}  // namespace sluice::store
