#pragma once

#include <memory>

#include "connectors/tables/mysql_schema.h"
#include "connectors/tables/server_table.h"

namespace sluice::connectors::tables {

std::unique_ptr<Table> open_mysql_table(const Connector& connect, const MysqlName& name, const LoadRequest& request);

}  // namespace sluice::connectors::tables
