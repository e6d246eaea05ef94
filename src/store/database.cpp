#include "store/database.h"

#include <thread>

#include "base/random.h"
#include "base/text.h"

namespace sluice::store {

std::unique_ptr<sql::Connection> Database::borrow() {
  {
    const std::lock_guard lock(mutex_);
    // MySQL ends a session that has been idle for a lease's time.
    std::erase_if(idle_, [](const Idle& idle) {
      return idle.connection->dialect() == sql::Dialect::mysql && idle.since.elapsed() > lease_time / 2;
    });
    if (!idle_.empty()) {
      auto connection = std::move(idle_.back().connection);
      idle_.pop_back();
      return connection;
    }
  }
  return connect_();
}

void Database::use(const Action& action) {
  // A connection that has thrown is closed, which also rolls its transaction back.
  std::unique_ptr<sql::Connection> connection;
  try {
    connection = borrow();
    action(*connection);
  } catch (const sql::SqlError& error) {
    throw sql::SqlError(error.cause(), fmt::format("the store failed: {}", error.what()));
  }
  const std::lock_guard lock(mutex_);
  idle_.push_back({std::move(connection)});
}

void Database::transact(const Action& action) {
  const Stopwatch watch;
  while (true) {
    try {
      return use([&](sql::Connection& connection) {
        connection.begin();
        action(connection);
        connection.commit();
      });
    } catch (const sql::SqlError& error) {
      if (error.cause() != sql::SqlError::Cause::conflict || watch.elapsed() > lease_time) throw;
    }
    std::this_thread::sleep_for(Milliseconds(1 + random_id() % 20));
  }
}

std::string clock_sql(const sql::Connection& connection) {
  return connection.dialect() == sql::Dialect::mysql ? "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)"
                                                     : "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)";
}

std::vector<std::string> Cursor::list() {
  std::vector<std::string> names = split(text(), '\0');
  names.pop_back();
  return names;
}

void replace_row(sql::Connection& connection, std::string_view table, std::string_view columns, sql::Params values) {
  const std::vector<std::string> marks(values.size(), "?");
  connection.execute(fmt::format("REPLACE INTO {} ({}) VALUES ({})", table, columns, join(marks)), values);
}

std::string pack(const std::vector<std::string>& names) {
  std::string packed;
  for (const std::string& name : names) packed.append(name).push_back('\0');
  return packed;
}

}  // namespace sluice::store
