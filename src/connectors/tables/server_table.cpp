#include "connectors/tables/server_table.h"

#include <future>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/random.h"
#include "connectors/tables/ledger.h"
#include "connectors/tables/undoable.h"
#include "sql/scan.h"

namespace sluice::connectors::tables {

using sql::Connection;

ServerTable::ServerTable(std::unique_ptr<Connection> connection, Connector connect, std::string schema,
                         std::string quoted_name, LoadRequest request)
    : connect_(std::move(connect)),
      schema_(std::move(schema)),
      quoted_name_(std::move(quoted_name)),
      request_(std::move(request)),
      session_(std::move(connection), quoted_name_, request_,
               appends() ? FencedSession::Role::appender : FencedSession::Role::main) {}

void ServerTable::read_matches(Connection& connection, const std::string& query, std::vector<Match>& matches) {
  const auto found = connection.query(query);
  const size_t key_width = found->columns().size() - 1;
  while (found->next()) {
    Match& match = matches.emplace_back(Match{.row = static_cast<uint32_t>(found->integer(0))});
    for (size_t i = 1; i <= key_width; ++i) match.key.emplace_back(found->bytes(i));
  }
}

// One session keeps only one of the server's cores busy, and none while it commits, so a large load uses two.
std::vector<uint32_t> ServerTable::insert_new(const Records& records, RowList rows) {
  constexpr size_t least_shared_rows = 200;
  const bool is_shared = rows.size() >= least_shared_rows && has_helper();
  const RowList own = rows.first(is_shared ? rows.size() / 2 : rows.size());
  const RowList other = rows.subspan(own.size());
  std::future<bool> helped;
  if (is_shared) helped = std::async(std::launch::async, [&] { return insert_all(*helper_, records, other); });
  std::vector<uint32_t> left;
  if (!own.empty() && !insert_all(session_, records, own)) left.assign(own.begin(), own.end());
  if (is_shared && !helped.get()) left.insert(left.end(), other.begin(), other.end());
  new_rows_ += rows.size() - left.size();
  return left;
}

void ServerTable::transact(const std::function<void()>& work) {
  // A conflict may have undone the delivery's earlier batches too, so only the run can try again.
  if (appends()) return work();
  constexpr int most_attempts = 8;
  constexpr std::chrono::minutes patience{2};
  const Stopwatch stopwatch;
  for (int attempt = 1;; ++attempt) {
    try {
      session_.use([](Connection& connection) { connection.begin(); });
      work();
      check_lease();
      session_.use([](Connection& connection) { connection.commit(); });
      return;
    } catch (const sql::SqlError& error) {
      if (error.cause() != sql::SqlError::Cause::conflict) throw sql::without_statement(error);
      if (attempt == most_attempts || stopwatch.elapsed() > patience) throw;
    }
    session_.use([](Connection& connection) { connection.rollback(); });
    std::this_thread::sleep_for(Milliseconds(random_id() % (10 << attempt)));
  }
}

std::optional<Refusal> ServerTable::write(Write write, const Records& records, RowList rows) {
  try {
    session_.use(
        [&](Connection& connection) { as_one_statement(connection, [&] { send(connection, write, records, rows); }); });
    return {};
  } catch (const sql::SqlError& error) {
    return Refusal::from(sql::without_statement(error));
  }
}

std::string ServerTable::seal(const std::string& delivery) {
  std::string ticket = ticket_for(delivery, schema_);
  session_.use([&](Connection& connection) { enter_in_ledger(connection, ticket); });
  return ticket;
}

void ServerTable::commit() {
  // Otherwise every batch has committed itself.
  if (!appends()) return;
  check_lease();
  session_.use([](Connection& connection) { connection.commit(); });
  if (!has_turn_to_purge(request_.delivery)) return;
  session_.use(
      [&](Connection& connection) { try_to_purge_ledger(connection, ticket_for(request_.delivery, schema_)); });
}

void ServerTable::check_lease() {
  const std::lock_guard lock(lease_mutex_);
  request_.check_lease();
}

bool ServerTable::has_helper() {
  constexpr size_t rows_before_helper = 2000;
  if (new_rows_ < rows_before_helper || std::exchange(sought_helper_, true)) return helper_.has_value();
  try {
    helper_.emplace(connect_(), quoted_name_, request_, FencedSession::Role::helper);
  } catch (const sql::SqlError& error) {
    // The account may be allowed only one connection.
    log::write(log::Level::debug, error.what());
  }
  return helper_.has_value();
}

// Commits all of `rows` or none. It never leaves its transaction open, as the other session may be waiting for it.
bool ServerTable::insert_all(FencedSession& session, const Records& records, RowList rows) {
  using enum sql::SqlError::Cause;
  return session.use([&](Connection& connection) {
    connection.begin();
    try {
      for (size_t count = 0; !rows.empty(); rows = rows.subspan(count)) {
        count = capacity(records, rows);
        send(connection, Write::insert, records, rows.first(count));
      }
      check_lease();
      connection.commit();
      return true;
    } catch (const sql::SqlError& error) {
      if (error.cause() != disconnected) connection.rollback();
      if (error.cause() == conflict || error.cause() == duplicate || error.cause() == bad_data) return false;
      throw sql::without_statement(error);
    } catch (const Error&) {
      connection.rollback();
      throw;
    }
  });
}

}  // namespace sluice::connectors::tables
