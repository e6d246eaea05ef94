#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "sql/connection.h"
#include "store/connection_pool.h"

namespace sluice::store {

/// Makes connections. Any function that returns one will do.
struct Connect {
  Connect() = default;
  template <class Usual>
    requires(!std::same_as<Usual, Connect>)
  Connect(Usual function) : usual(std::move(function)) {}

  std::unique_ptr<sql::Connection> operator()() const { return usual(); }

  ConnectionPool::Open usual;
  /// Optional. Its connections are for heartbeats, and soon give up on a reply.
  ConnectionPool::Open prompt;
  /// How many usual connections the threads take turns with.
  size_t pool_size = SIZE_MAX;
};

/// The store's database: a pool of connections, and transactions over them. Thread-safe.
class Database {
 public:
  explicit Database(Connect connect)
      : pool_(std::move(connect.usual), connect.pool_size), prompt_pool_(std::move(connect.prompt), 1) {}

  /// Lets work ride out a restart of the database. Until `stop`, and for up to `patience` at a time, it waits for a
  /// connection, and `get`, a lease's writes, and a transaction that had not reached COMMIT are tried again. By default
  /// there is none. Call it before any other thread uses this.
  void be_patient(Milliseconds patience, std::stop_token stop);

  /// Lends a connection, outside any transaction.
  void use(const Action& action);

  /// `use`, with no patience.
  void use_once(const Action& action);

  /// The same for a heartbeat, which must not spend its lease waiting on a connection that has gone dead.
  void use_promptly(const Action& action);

  /// Runs `action` in a transaction, and again if that meets a deadlock. It must not wait on anything else.
  /// If this throws, the transaction may still have committed.
  void transact(const Action& action);

  /// `transact`, for an action that does no harm if it has committed before. A lost reply to COMMIT is ridden out too.
  void transact_repeatably(const Action& action);

  /// `use`, for a function that returns something.
  template <class Query, class... Args>
  auto get(Query query, const Args&... args) {
    decltype(query(std::declval<sql::Connection&>(), args...)) result{};
    persist([&] { use_once([&](sql::Connection& connection) { result = query(connection, args...); }); });
    return result;
  }

 private:
  void lend(ConnectionPool& pool, const Action& action);
  /// Calls `attempt` again after a lost connection, while there is patience and `may_repeat` agrees.
  void persist(const std::function<void()>& attempt, const std::function<bool()>& may_repeat = [] { return true; });
  /// `committing` tells whether a failure came from COMMIT.
  void transact_past_conflicts(const Action& action, bool& committing);

  ConnectionPool pool_;
  ConnectionPool prompt_pool_;
  Milliseconds patience_{};
  std::stop_token stop_;
};

/// SQL for the database's own time, in milliseconds since 1970.
std::string clock_sql(const sql::Connection& connection);

Instant read_clock(sql::Connection& connection);

/// Reads a row's columns from left to right.
class Cursor {
 public:
  explicit Cursor(sql::Rows& rows) : rows_(rows) {}

  int64_t integer() { return rows_.integer(column_++); }
  uint64_t count() { return static_cast<uint64_t>(integer()); }
  std::string text() { return std::string(rows_.bytes(column_++)); }
  Instant instant() { return Instant(Milliseconds(integer())); }
  /// A list that was stored with `pack`.
  std::vector<std::string> list();

 private:
  sql::Rows& rows_;
  size_t column_ = 0;
};

/// Calls `read(Cursor&)` for each row of a query, and returns the results.
template <class Read>
auto select(sql::Connection& connection, std::string_view query, sql::Params params, Read read) {
  std::vector<decltype(read(std::declval<Cursor&>()))> results;
  for (const auto rows = connection.query(query, params); rows->next();) {
    Cursor cursor(*rows);
    results.push_back(read(cursor));
  }
  return results;
}

/// The first column of a query's first row; 0 for NULL or no row.
int64_t scalar(sql::Connection& connection, std::string_view query, sql::Params params = {});

/// Inserts a row with `columns`, a list with commas, or replaces the one that has its key.
void replace_row(sql::Connection& connection, std::string_view table, std::string_view columns, sql::Params values);

/// Names as one value, each ended by a NUL.
std::string pack(const std::vector<std::string>& names);

inline int64_t stored(Instant instant) { return instant.time_since_epoch().count(); }

}  // namespace sluice::store
