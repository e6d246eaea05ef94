#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/tables/mysql_schema.h"
#include "sql/connect.h"

namespace sluice::connectors::tables {

/// Opens a fenced session, which then commits batch by batch.
std::unique_ptr<Table> open_mysql_table(const sql::MysqlUrl& url, MysqlName name, const LoadRequest& request);

}  // namespace sluice::connectors::tables
