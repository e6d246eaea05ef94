#include "connectors/tables/fence.h"

#include "base/log.h"
#include "base/text.h"
#include "connectors/tables/session_lock.h"

namespace sluice::connectors::tables {
namespace {

constexpr std::chrono::seconds lock_patience{1};

void shut_out_predecessor(sql::Connection& connection, const SessionLock& lock, const LoadRequest& request) {
  const Stopwatch stopwatch;
  std::string obstacle;
  for (std::chrono::seconds patience{0}; !lock.take(patience); patience = lock_patience) {
    // The holder is read before the lease is checked, so it cannot be this worker's own successor.
    const int64_t holder = lock.holder();
    request.check_lease();
    if (holder == 0) continue;
    if (!obstacle.empty() && stopwatch.elapsed() > 2 * request.lease) {
      fail("session {} of an earlier run still holds this load, and cannot be ended. Run {}. {}", holder,
           lock.statement_to_end(holder), obstacle);
    }
    try {
      connection.execute(lock.statement_to_end(holder));
      obstacle.clear();
    } catch (const sql::SqlError& error) {
      // It has just gone, or it is another account's and will reach its idle limit.
      if (error.cause() != sql::SqlError::Cause::other) throw;
      obstacle = error.what();
    }
  }
}

void wait_for_turn(const SessionLock& lock, const std::string& quoted_table, const LoadRequest& request) {
  if (lock.take(lock_patience)) return;
  log::write(log::Level::info, fmt::format("waiting for another load of table {} to finish", quoted_table),
             {.job = request.run.job, .run = request.run.number});
  while (!lock.take(lock_patience)) request.check_lease();
}

void take_locks(sql::Connection& connection, const std::string& quoted_table, const LoadRequest& request,
                FencedSession::Role role) {
  const bool is_main = role == FencedSession::Role::main;
  // Some servers ignore the case of table names.
  const std::string table = fold_name(quoted_table);
  const std::string load = fmt::format("{}\n{}\n{}", table, request.run.job, request.load);
  const SessionLock helper_lock(connection, load + "\nhelper");
  if (is_main) shut_out_predecessor(connection, SessionLock(connection, load), request);
  shut_out_predecessor(connection, helper_lock, request);
  if (is_main) {
    helper_lock.release();
    wait_for_turn(SessionLock(connection, table), quoted_table, request);
  }
}

}  // namespace

FencedSession::FencedSession(std::unique_ptr<sql::Connection> connection, const std::string& quoted_table,
                             const LoadRequest& request, Role role)
    : connection_(std::move(connection)) {
  if (role != Role::appender) take_locks(*connection_, quoted_table, request, role);
  keeper_ = std::jthread(
      [this, interval = Milliseconds(request.lease) / 4](const std::stop_token& stop) { keep_alive(stop, interval); });
}

void FencedSession::keep_alive(const std::stop_token& stop, Milliseconds interval) {
  std::unique_lock lock(mutex_);
  try {
    while (!stopped_.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      // PostgreSQL answers an empty statement even in a transaction that an error has spoilt.
      connection_->execute(connection_->dialect() == sql::Dialect::mysql ? "DO 0" : "");
    }
  } catch (const Error& error) {
    // The load's own next statement fails too.
    log::write(log::Level::debug, error.what());
  }
}

}  // namespace sluice::connectors::tables
