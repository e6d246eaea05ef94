#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "support/expect.h"
#include "support/store/test_store.h"
#include "zone/agent_log.h"
#include "zone/agents.h"
#include "zone/publish.h"
#include "zone/queue.h"
#include "zone/reader.h"

namespace sluice::zone {

using Texts = std::vector<std::string>;

/// An insert of the record with this `n`.
Incoming event(const std::string& topic, int number, const std::string& id = {});

/// The `n` of each message, with spaces between.
std::string numbers_of(const Packet& packet);

/// One store serves all the tests of a dialect. The agent "sis" may publish anything.
class ZoneFixture : public ::testing::TestWithParam<sql::Dialect> {
 protected:
  ZoneFixture();

  void declare(const std::string& agent, const std::string& toml);

  /// `Database::get`, in a transaction.
  template <class Write, class... Args>
  auto change(Write write, const Args&... args) {
    using Result = std::invoke_result_t<Write, sql::Connection&, const Args&...>;
    if constexpr (std::is_void_v<Result>) {
      database.transact([&](sql::Connection& transaction) { write(transaction, args...); });
    } else {
      Result result{};
      database.transact([&](sql::Connection& transaction) { result = write(transaction, args...); });
      return result;
    }
  }

  Published send(const std::string& agent, const std::vector<Incoming>& messages, bool more = false);
  /// One call of "sis", with the numbers from `first` up to `end`.
  Published send_events(const std::string& topic, int first, int end);
  Refused::Why refusal(const std::string& agent, const std::vector<Incoming>& messages);

  std::string waiting(const std::string& agent) { return numbers_of(reader.read(agent, {1000})); }
  void ack(const std::string& agent, Position position);
  uint64_t queued(const std::string& agent) { return database.get(backlog_of, agent).queued; }
  int64_t rows(const std::string& table) { return store.number("SELECT COUNT(*) FROM sluice_" + table); }
  /// All of them, a line each.
  std::string errors();

  test::TestStore& store;
  store::Database& database = store.database();
  Config config;
  Reader reader{database, config};
};

}  // namespace sluice::zone
