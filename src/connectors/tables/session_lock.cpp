#include "connectors/tables/session_lock.h"

#include "base/clock.h"
#include "base/hash.h"
#include "store/database.h"

namespace sluice::connectors::tables {

SessionLock::SessionLock(sql::Connection& connection, const std::string& subject)
    : connection_(connection), is_mysql_(connection.dialect() == sql::Dialect::mysql) {
  const Hash128 hash = hash128(subject);
  name_ = is_mysql_ ? fmt::format("'sluice:{:016x}{:016x}'", hash.high, hash.low)
                    : fmt::format("{}, {}", hash.high >> 33, hash.low >> 33);
}

bool SessionLock::take(std::chrono::seconds patience) const {
  if (is_mysql_)
    return store::scalar(connection_, fmt::format("SELECT GET_LOCK({}, {})", name_, patience.count())) == 1;
  for (const Stopwatch stopwatch;; connection_.execute("SELECT pg_sleep(0.02)")) {
    if (store::scalar(connection_, fmt::format("SELECT pg_try_advisory_lock({})::int", name_)) == 1) return true;
    if (stopwatch.elapsed() >= patience) return false;
  }
}

void SessionLock::release() const {
  connection_.execute(fmt::format("{}({})", is_mysql_ ? "DO RELEASE_LOCK" : "SELECT pg_advisory_unlock", name_));
}

int64_t SessionLock::holder() const {
  if (is_mysql_) return store::scalar(connection_, fmt::format("SELECT IS_USED_LOCK({})", name_));
  return store::scalar(connection_,
                       fmt::format("SELECT pid FROM pg_locks JOIN pg_database AS d ON d.oid = database WHERE datname = "
                                   "current_database() AND locktype = 'advisory' AND granted AND (classid, objid, "
                                   "objsubid) = ({}, 2)",
                                   name_));
}

std::string SessionLock::statement_to_end(int64_t session) const {
  return is_mysql_ ? fmt::format("KILL {}", session) : fmt::format("SELECT pg_terminate_backend({})", session);
}

}  // namespace sluice::connectors::tables
