#include "store/database.h"

#include <condition_variable>
#include <optional>
#include <thread>

#include "base/random.h"
#include "base/text.h"
#include "store/statements.h"

namespace sluice::store {

using Cause = sql::SqlError::Cause;

void Database::be_patient(Milliseconds patience, std::stop_token stop) {
  patience_ = patience;
  stop_ = std::move(stop);
}

std::unique_ptr<sql::Connection> Database::borrow(Pool& pool) {
  {
    const std::lock_guard lock(mutex_);
    // MySQL ends a session that has been idle for a lease's time.
    std::erase_if(pool.idle, [](const Idle& idle) {
      return idle.connection->dialect() == sql::Dialect::mysql && idle.since.elapsed() > lease_time / 2;
    });
    if (!pool.idle.empty()) {
      auto connection = std::move(pool.idle.back().connection);
      pool.idle.pop_back();
      return connection;
    }
  }
  return pool.connect();
}

void Database::lend(Pool& pool, const Action& action) {
  // A connection that has thrown is closed, which also rolls its transaction back.
  std::unique_ptr<sql::Connection> connection;
  try {
    connection = borrow(pool);
    action(*connection);
  } catch (const sql::SqlError& error) {
    if (error.cause() == Cause::disconnected) {
      // Whatever ended this one has probably ended the others.
      const std::lock_guard lock(mutex_);
      pool_.idle.clear();
      prompt_pool_.idle.clear();
    }
    throw sql::SqlError(error.cause(), fmt::format("the store failed: {}", error.what()));
  }
  const std::lock_guard lock(mutex_);
  pool.idle.push_back({std::move(connection), {}});
}

void Database::persist(const std::function<void()>& attempt, const std::function<bool()>& may_repeat) {
  constexpr Milliseconds longest_pause{500};
  std::optional<Stopwatch> outage;
  for (Milliseconds pause{5};; pause = std::min(pause * 2, longest_pause)) {
    try {
      return attempt();
    } catch (const sql::SqlError& error) {
      if (error.cause() != Cause::disconnected || !may_repeat()) throw;
      if (!outage) outage.emplace();
      if (outage->elapsed() >= patience_ || !sleep_unless_stopped(pause, stop_)) throw;
    }
  }
}

void Database::use(const Action& action) {
  bool connected = false;
  const Action noting = [&](sql::Connection& connection) {
    connected = true;
    action(connection);
  };
  persist([&] { use_once(noting); }, [&] { return !connected; });
}

void Database::transact_past_conflicts(const Action& action, bool& committing) {
  const Stopwatch watch;
  std::chrono::seconds most = lease_time;
  while (true) {
    committing = false;
    try {
      return use_once([&](sql::Connection& connection) {
        // MySQL ends a silent session, so its locks can be outlasted.
        if (connection.dialect() == sql::Dialect::mysql) most = 4 * lease_time;
        connection.begin();
        action(connection);
        committing = true;
        connection.commit();
      });
    } catch (const sql::SqlError& error) {
      if (error.cause() != Cause::conflict || watch.elapsed() > most) throw;
    }
    std::this_thread::sleep_for(Milliseconds(1 + random_id() % 20));
  }
}

void Database::transact(const Action& action) {
  bool committing = false;
  persist([&] { transact_past_conflicts(action, committing); }, [&] { return !committing; });
}

void Database::transact_repeatably(const Action& action) {
  bool committing = false;
  persist([&] { transact_past_conflicts(action, committing); });
}

bool sleep_unless_stopped(Milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

std::string clock_sql(const sql::Connection& connection) {
  return connection.dialect() == sql::Dialect::mysql ? "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)"
                                                     : "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)";
}

Instant read_clock(sql::Connection& connection) {
  return Instant(Milliseconds(scalar(connection, "SELECT " + clock_sql(connection))));
}

int64_t scalar(sql::Connection& connection, std::string_view query, sql::Params params) {
  const auto values = select(connection, query, params, [](Cursor& row) { return row.integer(); });
  return values.empty() ? 0 : values.front();
}

std::vector<std::string> Cursor::list() {
  std::vector<std::string> names = split(text(), '\0');
  names.pop_back();
  return names;
}

void replace_row(sql::Connection& connection, std::string_view table, std::string_view columns, sql::Params values) {
  connection.execute(fmt::format("REPLACE INTO {} ({}) VALUES ({})", table, columns, marks(values.size())), values);
}

std::string pack(const std::vector<std::string>& names) {
  std::string packed;
  for (const std::string& name : names) packed.append(name).push_back('\0');
  return packed;
}

}  // namespace sluice::store
