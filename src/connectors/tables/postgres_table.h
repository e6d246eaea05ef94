#pragma once

#include <memory>
#include <string>

#include "connectors/tables/server_table.h"

namespace sluice::connectors::tables {

std::unique_ptr<Table> open_postgres_table(const Connector& connect, const std::string& table,
                                           const LoadRequest& request);

}  // namespace sluice::connectors::tables
