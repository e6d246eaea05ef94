#pragma once

#include <string>
#include <string_view>

#include "connectors/tables/table_column.h"
#include "record/schema.h"

namespace sluice::connectors::tables {

/// What `Column::native_type` starts with for a column that came from MySQL.
constexpr std::string_view mysql_prefix = "mysql:";

/// Reads a type as SHOW COLUMNS gives it, such as "int(5) unsigned zerofill". `collation` is "" if it has none.
TableColumn mysql_column(std::string name, std::string type, std::string collation);

/// The first word of a type.
std::string_view base_type(std::string_view type);

/// "latin1" for "latin1_swedish_ci".
std::string_view charset_of(std::string_view collation);

/// How such a column appears in an extract.
Column mysql_source_column(const TableColumn& column);

}  // namespace sluice::connectors::tables
