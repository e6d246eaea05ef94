#pragma once

#include "sql/connection.h"
#include "sql/libpq.h"

namespace sluice::sql {

/// What a failed result says, without the rows and values that the server quotes. Private to src/sql.
SqlError postgres_error(const PGresult& result);

}  // namespace sluice::sql
