#include "store/connection_pool.h"

#include <algorithm>

#include "sql/connect.h"

namespace sluice::store {

void ConnectionPool::lend(const Action& action) {
  std::unique_ptr<sql::Connection> connection = borrow();
  try {
    action(*connection);
  } catch (...) {
    connection.reset();
    give_back(nullptr);
    throw;
  }
  give_back(std::move(connection));
}

void ConnectionPool::close_idle() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

std::unique_ptr<sql::Connection> ConnectionPool::borrow() {
  // How long the pool may stand still. While connections come back, a thread waits for its turn however long that
  // takes.
  constexpr Milliseconds longest_lull{250};
  constexpr Milliseconds longest_lull_on_full_server{1000};
  std::unique_lock lock(mutex_);
  const auto await = [&](Milliseconds lull, size_t size) {
    const auto room = [&] { return std::max(idle_.size(), size - std::min(lent_, size)); };
    if (room() <= waiting_) {
      ++waiting_;
      while (freed_.wait_for(lock, lull) == std::cv_status::no_timeout && room() == 0) {
      }
      --waiting_;
    }
    return take_idle();
  };

  if (auto connection = await(longest_lull, size_)) return connection;
  ++lent_;
  lock.unlock();
  try {
    return open_();
  } catch (const sql::ServerFull&) {
    give_back(nullptr);
    lock.lock();
    // It still serves those that are open.
    if (auto connection = await(longest_lull_on_full_server, 1)) return connection;
    throw;
  } catch (...) {
    give_back(nullptr);
    throw;
  }
}

std::unique_ptr<sql::Connection> ConnectionPool::take_idle() {
  // MySQL ends a session that has been idle for a lease's time.
  std::erase_if(idle_, [](const Idle& idle) {
    return idle.connection->dialect() == sql::Dialect::mysql && idle.since.elapsed() > lease_time / 2;
  });
  if (idle_.empty()) return nullptr;
  auto connection = std::move(idle_.back().connection);
  idle_.pop_back();
  ++lent_;
  return connection;
}

void ConnectionPool::give_back(std::unique_ptr<sql::Connection> connection) {
  const std::lock_guard lock(mutex_);
  --lent_;
  if (connection && (idle_.size() < waiting_ || idle_.size() + lent_ < size_))
    idle_.push_back({std::move(connection), {}});
  freed_.notify_all();
}

}  // namespace sluice::store
