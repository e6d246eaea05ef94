#pragma once

#include <memory>

#include "connectors/tables/settings.h"
#include "connectors/tables/slice.h"
#include "sql/connection.h"

namespace sluice::connectors::tables {

/// Streams a table, or a user's query, from one read-only snapshot.
Extracted open_postgres_source(std::unique_ptr<sql::Connection> connection, const ExtractSettings& extract,
                               Arguments arguments, const Slice& slice);

}  // namespace sluice::connectors::tables
