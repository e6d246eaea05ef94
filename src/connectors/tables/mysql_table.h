#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/tables/mysql_schema.h"

namespace sluice::connectors::tables {

/// Fences the session, which then commits batch by batch.
std::unique_ptr<Table> open_mysql_table(std::unique_ptr<sql::Connection> connection, MysqlName name,
                                        const LoadRequest& request);

}  // namespace sluice::connectors::tables
