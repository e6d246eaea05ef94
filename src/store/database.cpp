#include "store/database.h"

#include <optional>
#include <thread>

#include "base/random.h"
#include "base/sleep.h"
#include "base/text.h"
#include "sql/connect.h"
#include "store/statements.h"

namespace sluice::store {

using Cause = sql::SqlError::Cause;

void Database::be_patient(Milliseconds patience, std::stop_token stop) {
  patience_ = patience;
  stop_ = std::move(stop);
}

void Database::lend(ConnectionPool& pool, const Action& action) {
  try {
    pool.lend(action);
  } catch (const sql::ServerFull& error) {
    throw sql::ServerFull(fmt::format("the store failed: {}", error.what()));
  } catch (const sql::SqlError& error) {
    if (error.cause() == Cause::disconnected) {
      // Whatever ended this one has probably ended the others.
      pool_.close_idle();
      prompt_pool_.close_idle();
    }
    throw sql::SqlError(error.cause(), fmt::format("the store failed: {}", error.what()));
  }
}

void Database::use_once(const Action& action) { lend(pool_, action); }

void Database::use_promptly(const Action& action) {
  if (!prompt_pool_.can_open()) return use_once(action);
  try {
    lend(prompt_pool_, action);
  } catch (const sql::ServerFull&) {
    use_once(action);
  }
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
