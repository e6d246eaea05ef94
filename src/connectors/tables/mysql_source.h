#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/tables/mysql_schema.h"
#include "record/source.h"

namespace sluice::connectors::tables {

/// These stream a table, or a user's query, from one read-only snapshot. `subject` names it in messages.
std::unique_ptr<Source> open_mysql_source(std::unique_ptr<sql::Connection> connection, const MysqlName& name,
                                          std::string subject);
std::unique_ptr<Source> open_mysql_query(std::unique_ptr<sql::Connection> connection, std::string_view query,
                                         std::string subject);

}  // namespace sluice::connectors::tables
