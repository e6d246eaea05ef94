#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "sql/connection.h"

/// A row of `sluice_ledger` commits with the records of each delivery that appends, and so tells whether they arrived.
namespace sluice::connectors::tables {

constexpr const char* ledger_name = "sluice_ledger";

/// The statement that makes the table if it is missing, under its name as a statement would give it.
std::string ledger_definition(sql::Dialect dialect, const std::string& quoted_name);

/// Runs that statement, or throws an error that says what to run.
void create_ledger(sql::Connection& connection, const std::string& quoted_name,
                   const std::function<void(const std::string& statement)>& run);

/// Names a delivery and the database or schema of its ledger, which a parameter may have chosen. On SQLite the delivery
/// is its own ticket.
inline std::string ticket_for(const std::string& delivery, const std::string& schema) {
  return delivery + " " + schema;
}

void enter_in_ledger(sql::Connection& transaction, const std::string& ticket);

/// Waits for the transaction that may have entered the ticket's delivery to end.
bool is_in_ledger(sql::Connection& connection, const std::string& ticket);

/// How long a server lets each later statement wait for a lock.
void limit_lock_wait(sql::Connection& connection, std::chrono::seconds wait);

/// A few deliveries each remove more old rows than all of them add.
bool has_turn_to_purge(const std::string& delivery);
void purge_ledger(sql::Connection& transaction, const std::string& ticket);
/// In a transaction of its own, once a delivery has arrived, so a failure is none of that delivery's.
void try_to_purge_ledger(sql::Connection& connection, const std::string& ticket);

}  // namespace sluice::connectors::tables
