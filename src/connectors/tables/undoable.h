#pragma once

#include <functional>

#include "sql/connection.h"

namespace sluice::connectors::tables {

/// PostgreSQL leaves some constraints until COMMIT, where no one record can be blamed. This checks them after `work`.
void with_constraints_checked(sql::Connection& transaction, const std::function<void()>& work);

/// Runs one statement so that its refusal undoes it and nothing else, as MySQL and SQLite do by themselves.
void as_one_statement(sql::Connection& transaction, const std::function<void()>& statement);

}  // namespace sluice::connectors::tables
