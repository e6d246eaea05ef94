#include "store/lease.h"

#include <algorithm>
#include <ctime>

#include "base/log.h"
#include "base/random.h"
#include "base/sleep.h"
#include "base/text.h"
#include "store/statements.h"

namespace sluice::store {
namespace {

Milliseconds uptime() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return Milliseconds(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

/// Takes the duration, name and token. A renewal that was held up on its way must not shorten a later one.
std::string renewal_sql(const sql::Connection& connection, std::string_view also_set = "") {
  return fmt::format("UPDATE sluice_leases SET expires_at = {}(expires_at, {} + ?){} WHERE name = ? AND token = ?",
                     greatest_sql(connection), clock_sql(connection), also_set);
}

void release(sql::Connection& connection, const std::string& name, int64_t token) {
  connection.execute("DELETE FROM sluice_leases WHERE name = ? AND token = ?", {name, token});
}

/// A process that is frozen inside a SQLite transaction cannot be thrown out, only named.
[[noreturn]] void fail_naming_holders(Database& database, const sql::SqlError& error) {
  std::vector<std::string> suspects;
  for (const LeaseHolder& holder : database.get(list_leases)) {
    if (holder.process.has_ended() || holder.process.text() == ProcessId::self().text()) continue;
    suspects.push_back(fmt::format("{} ({})", holder.process.text(), holder.name));
  }
  if (suspects.empty()) throw error;
  fail("{}. It is in use by {}; if that is frozen, end it.", error.what(), join(suspects));
}

}  // namespace

std::string LeaseHolder::columns(const sql::Connection& connection) {
  return "name, host, scope, pid, token, expires_at - " + clock_sql(connection);
}

LeaseHolder LeaseHolder::read(Cursor& row) {
  return {row.text(), {row.text(), row.text(), row.integer()}, row.integer(), Milliseconds(row.integer())};
}

std::vector<LeaseHolder> list_leases(sql::Connection& connection) {
  return select(connection, fmt::format("SELECT {} FROM sluice_leases ORDER BY name", LeaseHolder::columns(connection)),
                {}, LeaseHolder::read);
}

std::optional<LeaseHolder> find_lease(sql::Connection& connection, std::string_view name) {
  return first_of(select(connection,
                         fmt::format("SELECT {} FROM sluice_leases WHERE name = ?", LeaseHolder::columns(connection)),
                         {name}, LeaseHolder::read));
}

bool end_lease(sql::Connection& connection, const LeaseHolder& holder) {
  return connection.execute(
             fmt::format("DELETE FROM sluice_leases WHERE name = ? AND token = ? AND (expires_at <= {} OR ?)",
                         clock_sql(connection)),
             {holder.name, holder.token, holder.process.has_ended()}) != 0;
}

Lease::Lease(Untaken, Database& database, std::string name, Milliseconds duration)
    : database_(database), name_(std::move(name)), duration_(duration), token_(random_id()) {}

Lease::Lease(Database& database, std::string name, Milliseconds duration, const std::stop_token& stop)
    : Lease(Untaken{}, database, std::move(name), duration) {
  bool announced = false;
  for (const Stopwatch watch;;) {
    const std::optional<LeaseHolder> holder = database_.get(find_lease, name_);
    if (!holder || !holder->is_live()) {
      if (try_acquire(holder)) return;
      continue;
    }
    if (!std::exchange(announced, true)) {
      log::write(log::Level::warning,
                 fmt::format("waiting for {}, which has the lease on {}", holder->process.text(), name_));
    }
    if (watch.elapsed() > duration_ + duration_ / 10 ||
        !sleep_unless_stopped(std::min(Milliseconds(100), duration_ / 10), stop)) {
      fail<LeaseBusy>("{} is being run by {}. Try again when that has finished.", name_, holder->process.text());
    }
  }
}

std::unique_ptr<Lease> Lease::try_take(Database& database, std::string name, Milliseconds duration) {
  const std::optional<LeaseHolder> holder = database.get(find_lease, name);
  if (holder && holder->is_live()) return nullptr;
  std::unique_ptr<Lease> lease(new Lease(Untaken{}, database, std::move(name), duration));
  return lease->try_acquire(holder) ? std::move(lease) : nullptr;
}

Lease::~Lease() {
  if (!heartbeat_.joinable()) return;
  heartbeat_.request_stop();
  heartbeat_.join();
  try {
    database_.use_once([&](sql::Connection& connection) { release(connection, name_, token_); });
  } catch (const Error& error) {
    log::write(log::Level::warning, fmt::format("the lease on {} is left to run out: {}", name_, error.what()));
  }
}

bool Lease::try_acquire(const std::optional<LeaseHolder>& previous) {
  const ProcessId& self = ProcessId::self();
  bool tried = false;
  try {
    transact([&](sql::Connection& connection) {
      // The attempt before may have committed, and lost its reply.
      if (std::exchange(tried, true)) release(connection, name_, token_);
      if (previous) end_lease(connection, *previous);
      connection.execute(fmt::format("INSERT INTO sluice_leases (name, token, expires_at, host, scope, pid, last_write)"
                                     " VALUES (?, ?, {} + ?, ?, ?, ?, 0)",
                                     clock_sql(connection)),
                         {name_, token_, duration_.count(), self.host, self.scope, self.pid});
    });
  } catch (const sql::SqlError& error) {
    if (error.cause() != sql::SqlError::Cause::duplicate) throw;
    return false;
  }
  heartbeat_ = std::jthread([this](const std::stop_token& stop) { beat(stop); });
  return true;
}

void Lease::lose() {
  lost_ = true;
  fail<LeaseLost>("this process was silent for too long, and another has taken {} over", name_);
}

void Lease::renew(sql::Connection& connection) {
  // The row stays locked until the commit, which is what shuts a successor out.
  if (connection.execute(renewal_sql(connection), {duration_.count(), name_, token_}) == 0) lose();
}

bool Lease::begin_write(sql::Connection& connection, int64_t number) {
  // This waits for the row, and so for the end of an earlier attempt whose COMMIT is still on its way.
  if (connection.execute(renewal_sql(connection, ", last_write = ?") + " AND last_write < ?",
                         {duration_.count(), number, name_, token_, number}) != 0) {
    return true;
  }
  renew(connection);
  return false;
}

void Lease::transact(const Action& action) {
  Milliseconds start{};
  try {
    database_.transact_repeatably([&](sql::Connection& connection) {
      start = uptime();
      action(connection);
    });
  } catch (const sql::SqlError& error) {
    if (error.cause() == sql::SqlError::Cause::conflict) fail_naming_holders(database_, error);
    throw;
  }
  renewed_ = start;
}

void Lease::write(const std::function<void(const Fenced&)>& action) {
  const std::lock_guard lock(writing_);
  const int64_t number = ++writes_;
  transact([&](sql::Connection& connection) {
    if (begin_write(connection, number)) action(Fenced(connection, token_));
  });
}

void Lease::check() {
  if (lost_) lose();
  while (uptime() - renewed_.load() > duration_ / 2) {
    transact([&](sql::Connection& connection) { renew(connection); });
  }
}

bool Lease::is_fresh() const { return !lost_ && uptime() - renewed_.load() < duration_ * 2 / 3; }

void Lease::beat(const std::stop_token& stop) {
  for (Milliseconds pause = duration_ / 5; !lost_ && sleep_unless_stopped(pause, stop);) {
    try {
      const Milliseconds start = uptime();
      database_.use_promptly([&](sql::Connection& connection) { renew(connection); });
      renewed_ = start;
      pause = duration_ / 5;
    } catch (const Error& error) {
      // The holder's next write or check meets the same fault, if it lasts.
      log::write(log::Level::debug, fmt::format("cannot renew the lease on {}: {}", name_, error.what()));
      pause = duration_ / 30;
    }
  }
}

}  // namespace sluice::store
