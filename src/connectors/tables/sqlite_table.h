#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/tables/table.h"

namespace sluice::connectors::tables {

/// Takes the file's write lock, and keeps it in one transaction until `commit`.
std::unique_ptr<Table> open_sqlite_table(std::unique_ptr<sql::Connection> connection, std::string name,
                                         std::function<void()> check_lease);

}  // namespace sluice::connectors::tables
