#include "connectors/tables/ledger.h"

#include <chrono>
#include <vector>

#include "base/hash.h"
#include "base/log.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

constexpr std::chrono::seconds retention = std::chrono::days(30);
constexpr uint64_t deliveries_per_purge = 32;
constexpr uint64_t rows_per_purge = 4 * deliveries_per_purge;

std::string_view clock_of(const sql::Connection& connection) {
  switch (connection.dialect()) {
    case sql::Dialect::mysql: return "UNIX_TIMESTAMP()";
    case sql::Dialect::postgres: return "extract(epoch FROM statement_timestamp())::bigint";
    default: return "unixepoch()";
  }
}

std::string_view ledger_columns(sql::Dialect dialect) {
  // Each second constraint is there for its index.
  switch (dialect) {
    case sql::Dialect::mysql:
      return "(delivery VARBINARY(40) NOT NULL PRIMARY KEY, written_at BIGINT NOT NULL, INDEX (written_at)) "
             "ENGINE = InnoDB";
    case sql::Dialect::postgres:
      return "(delivery text PRIMARY KEY, written_at bigint NOT NULL, UNIQUE (written_at, delivery))";
    default:
      return "(delivery TEXT NOT NULL PRIMARY KEY, written_at INTEGER NOT NULL, UNIQUE (written_at, delivery)) "
             "WITHOUT ROWID";
  }
}

std::string delivery_of(const std::string& ticket) { return ticket.substr(0, ticket.find(' ')); }

std::string ledger_of(const sql::Connection& connection, const std::string& ticket) {
  const size_t space = ticket.find(' ');
  if (space == std::string::npos) return ledger_name;
  return sql::quote_name(connection.dialect(), ticket.substr(space + 1)) + "." + ledger_name;
}

std::string ledger_entry(const sql::Connection& connection, const std::string& ticket) {
  return fmt::format("INSERT INTO {} (delivery, written_at) VALUES (?, {})", ledger_of(connection, ticket),
                     clock_of(connection));
}

bool find_entry(sql::Connection& transaction, const std::string& ticket) {
  const std::string delivery = delivery_of(ticket);
  // There, no SELECT waits for a row that is not committed yet.
  if (transaction.dialect() == sql::Dialect::postgres) {
    return transaction.execute(ledger_entry(transaction, ticket) + " ON CONFLICT DO NOTHING", {delivery}) == 0;
  }
  const std::string query = fmt::format("SELECT 1 FROM {} WHERE delivery = ?{}", ledger_of(transaction, ticket),
                                        transaction.dialect() == sql::Dialect::mysql ? " LOCK IN SHARE MODE" : "");
  return transaction.query(query, {delivery})->next();
}

}  // namespace

std::string ledger_definition(sql::Dialect dialect, const std::string& quoted_name) {
  return fmt::format("CREATE TABLE IF NOT EXISTS {} {}", quoted_name, ledger_columns(dialect));
}

void create_ledger(sql::Connection& connection, const std::string& quoted_name,
                   const std::function<void(const std::string& statement)>& run) {
  const std::string statement = ledger_definition(connection.dialect(), quoted_name);
  try {
    run(statement);
  } catch (const sql::SqlError& error) {
    if (error.cause() != sql::SqlError::Cause::other) throw;
    fail(
        "a load that appends needs the table {}, and cannot make it. {}. Run this, then grant SELECT, INSERT and "
        "DELETE on it: {}",
        quoted_name, error.what(), statement);
  }
}

void enter_in_ledger(sql::Connection& transaction, const std::string& ticket) {
  transaction.execute(ledger_entry(transaction, ticket), {delivery_of(ticket)});
}

bool is_in_ledger(sql::Connection& connection, const std::string& ticket) {
  bool is_entered = false;
  connection.begin();
  try {
    is_entered = find_entry(connection, ticket);
  } catch (const sql::SqlError& error) {
    // On SQLite, the first delivery takes the table with it when it is undone.
    if (error.cause() != sql::SqlError::Cause::missing_table) throw;
  }
  connection.rollback();
  return is_entered;
}

void limit_lock_wait(sql::Connection& connection, std::chrono::seconds wait) {
  if (connection.dialect() == sql::Dialect::mysql) {
    connection.execute("SET SESSION innodb_lock_wait_timeout = ?", {wait.count()});
  } else if (connection.dialect() == sql::Dialect::postgres) {
    connection.execute("SET lock_timeout = ?", {wait.count() * 1000});
  }
}

bool has_turn_to_purge(const std::string& delivery) { return hash64(delivery) % deliveries_per_purge == 0; }

// By single keys, as a range or a list could be scanned for, and so meet the row of a delivery in progress.
void purge_ledger(sql::Connection& transaction, const std::string& ticket) {
  const std::string ledger = ledger_of(transaction, ticket);
  std::vector<std::string> old;
  const std::string query = fmt::format("SELECT delivery FROM {} WHERE written_at < {} - ? ORDER BY written_at LIMIT ?",
                                        ledger, clock_of(transaction));
  for (const auto rows = transaction.query(query, {retention.count(), rows_per_purge}); rows->next();) {
    old.emplace_back(rows->bytes(0));
  }
  const std::string removal = fmt::format("DELETE FROM {} WHERE delivery = ?", ledger);
  for (const std::string& delivery : old) transaction.execute(removal, {delivery});
}

void try_to_purge_ledger(sql::Connection& connection, const std::string& ticket) {
  try {
    limit_lock_wait(connection, std::chrono::seconds(1));
    connection.begin();
    purge_ledger(connection, ticket);
    connection.commit();
  } catch (const Error& error) {
    log::write(log::Level::info, fmt::format("old rows of {} were left: {}", ledger_name, error.what()));
  }
}

}  // namespace sluice::connectors::tables
