#include "connectors/tables/undoable.h"

namespace sluice::connectors::tables {

void with_constraints_checked(sql::Connection& transaction, const std::function<void()>& work) {
  if (transaction.dialect() != sql::Dialect::postgres) return work();
  transaction.execute("SET CONSTRAINTS ALL DEFERRED");
  work();
  transaction.execute("SET CONSTRAINTS ALL IMMEDIATE");
}

void as_one_statement(sql::Connection& transaction, const std::function<void()>& statement) {
  if (transaction.dialect() != sql::Dialect::postgres) return statement();
  transaction.execute("SAVEPOINT sluice_statement");
  try {
    with_constraints_checked(transaction, statement);
  } catch (const sql::SqlError& error) {
    if (error.cause() == sql::SqlError::Cause::disconnected) throw;
    transaction.execute("ROLLBACK TO SAVEPOINT sluice_statement");
    transaction.execute("RELEASE SAVEPOINT sluice_statement");
    throw;
  }
  transaction.execute("RELEASE SAVEPOINT sluice_statement");
}

}  // namespace sluice::connectors::tables
