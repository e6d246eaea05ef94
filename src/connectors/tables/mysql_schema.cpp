#include "connectors/tables/mysql_schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "connectors/tables/ledger.h"
#include "connectors/tables/mysql_types.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

bool has(std::string_view text, std::string_view word) { return text.find(word) != std::string_view::npos; }

/// False if the account sees no such table. Throws if it cannot undo a write.
bool check_engine(sql::Connection& connection, const MysqlName& name) {
  const auto rows = connection.query(
      "SELECT t.engine, e.transactions = 'YES' FROM information_schema.tables AS t "
      "LEFT JOIN information_schema.engines AS e ON e.engine = t.engine WHERE t.table_schema = ? AND t.table_name = ?",
      {name.database, name.table});
  if (!rows->next()) return false;
  if (rows->is_null(0)) fail("{} is a view. Load into a table", name.quoted());
  if (rows->integer(1) == 0) {
    fail("table {0} uses the {1} engine, which cannot undo a failed write. Change it: ALTER TABLE {0} ENGINE = InnoDB",
         name.quoted(), rows->bytes(0));
  }
  return true;
}

std::string type_for(const Column& column, const MysqlVersion& server) {
  if (column.native_type.starts_with(mysql_prefix)) {
    const TableColumn native = mysql_column("", column.native_type.substr(mysql_prefix.size()), "");
    const bool is_known_here = native.family != Family::parsed || server.is_mariadb;
    if (is_known_here && mysql_source_column(native).type == column.type) return native.type;
  }
  switch (column.type) {
    case Type::integer: return "decimal(38,0)";
    case Type::decimal: return "decimal(65,30)";
    case Type::boolean: return "tinyint(1)";
    case Type::date: return "date";
    case Type::timestamp: return "datetime(6)";
    case Type::real: return "double";
    case Type::binary: return "longblob";
    default: return column.type == Type::any && column.native_type == "sqlite:blob" ? "longblob" : "longtext";
  }
}

/// Shares the 3,072 bytes of an InnoDB key among its columns of text or bytes, which take the table's collation.
void size_key(std::vector<std::string>& types, std::span<const size_t> key) {
  constexpr uint64_t key_bytes = 3072;
  constexpr uint64_t most_fixed_bytes = 32;
  constexpr uint64_t character_bytes = 4;
  std::map<size_t, TableColumn> strings;
  for (const size_t index : key) {
    TableColumn column = mysql_column("", types[index], "");
    if (column.family == Family::text || column.family == Family::binary || column.family == Family::json) {
      strings.emplace(index, std::move(column));
    } else if (column.in_utc) {
      // Without a default, a server may set such a column to the time of each update.
      types[index] += " DEFAULT '2000-01-01 00:00:00'";
    }
  }
  const uint64_t spare = key_bytes - std::min(key_bytes, (key.size() - strings.size()) * most_fixed_bytes);
  for (const auto& [index, column] : strings) {
    const uint64_t share = spare / strings.size();
    types[index] = column.family == Family::binary
                       ? fmt::format("varbinary({})", std::min(column.most_bytes, share))
                       : fmt::format("varchar({})", std::min(column.most_characters, share / character_bytes));
  }
}

std::string definition(const Schema& schema, std::span<const size_t> key, const MysqlVersion& server) {
  std::vector<std::string> parts;
  for (const Column& column : schema) parts.push_back(type_for(column, server));
  size_key(parts, key);
  const auto name = [&](size_t index) { return mysql_name(trim(schema[index].name)); };
  for (size_t i = 0; i < parts.size(); ++i) {
    const bool in_key = std::ranges::find(key, i) != key.end();
    parts[i] = fmt::format("{} {} {}", name(i), parts[i], in_key ? "NOT NULL" : "NULL");
  }
  std::vector<std::string> key_names(key.size());
  std::ranges::transform(key, key_names.begin(), name);
  if (!key.empty()) parts.push_back(fmt::format("PRIMARY KEY ({})", join(key_names)));
  // Unlike utf8mb4_bin, these count trailing spaces.
  return fmt::format("({}) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE {}", join(parts),
                     server.is_mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin");
}

}  // namespace

MysqlName MysqlName::in(const std::string& database, const std::string& table) {
  const size_t dot = table.find('.');
  if (dot != std::string::npos) return {table.substr(0, dot), table.substr(dot + 1)};
  if (database.empty()) {
    fail<UsageError>("the MySQL URL names no database. Add one to it, or write `table` as \"database.{}\"", table);
  }
  return {database, table};
}

std::string MysqlName::quoted() const { return mysql_name(database) + "." + mysql_name(table); }

MysqlVersion MysqlVersion::of(sql::Connection& connection) {
  const auto rows = connection.query("SELECT VERSION()");
  rows->next();
  const std::string_view text = rows->bytes(0);
  MysqlVersion version{.is_mariadb = has(text, "MariaDB")};
  for (const std::string& part : split(text.substr(0, text.find_first_not_of(".0123456789")), '.')) {
    version.numbers.push_back(parse_integer(part).value_or(0));
  }
  return version;
}

std::string MysqlVersion::text() const {
  return fmt::format("{} {}", is_mariadb ? "MariaDB" : "MySQL", fmt::join(numbers, "."));
}

std::vector<TableColumn> mysql_columns(sql::Connection& connection, const MysqlName& name) {
  enum Field { field = 0, type = 1, collation = 2, null = 3, extra = 6 };
  std::vector<TableColumn> columns;
  const auto rows = connection.query("SHOW FULL COLUMNS FROM " + name.quoted());
  while (rows->next()) {
    const auto text = [&](Field which) { return std::string(rows->bytes(which)); };
    TableColumn& column = columns.emplace_back(mysql_column(text(field), text(type), text(collation)));
    column.nullable = text(null) == "YES";
    column.generated = has(text(extra), " GENERATED");
    column.invisible = has(text(extra), "INVISIBLE");
  }
  return columns;
}

std::vector<std::vector<IndexPart>> mysql_unique_indexes(sql::Connection& connection, const MysqlName& name,
                                                         std::span<const TableColumn> columns) {
  enum Field { non_unique = 1, index_name = 2, column_name = 4, prefix_length = 7, index_type = 10, visibility = 13 };
  std::map<std::string, std::vector<IndexPart>> by_name;
  std::set<std::string> unusable;
  const auto rows = connection.query("SHOW INDEX FROM " + name.quoted());
  // MySQL says whether an index is visible to queries, and MariaDB whether it is ignored.
  const std::string_view hidden = rows->columns().at(visibility).name == "Visible" ? "NO" : "YES";
  while (rows->next()) {
    const std::string index(rows->bytes(index_name));
    const auto column = std::ranges::find(columns, rows->bytes(column_name), &TableColumn::name);
    // MariaDB's HASH indexes on long text enforce uniqueness, but each lookup would read the whole table.
    if (rows->integer(non_unique) != 0 || !rows->is_null(prefix_length) || column == columns.end() ||
        rows->bytes(index_type) == "HASH" || rows->bytes(visibility) == hidden) {
      unusable.insert(index);
    } else {
      by_name[index].push_back({column->name, column->collation});
    }
  }
  std::vector<std::vector<IndexPart>> indexes;
  for (auto& [index, parts] : by_name) {
    if (!unusable.contains(index)) indexes.push_back(std::move(parts));
  }
  return indexes;
}

std::optional<TableShape> describe_mysql_table(sql::Connection& connection, const MysqlName& name, bool with_indexes) {
  TableShape shape;
  try {
    shape.columns = mysql_columns(connection, name);
  } catch (const sql::SqlError& error) {
    if (error.cause() == sql::SqlError::Cause::missing_table) return {};
    throw;
  }
  if (!check_engine(connection, name)) return {};
  if (with_indexes) shape.unique_indexes = mysql_unique_indexes(connection, name, shape.columns);
  return shape;
}

void ensure_mysql_ledger(sql::Connection& connection, const std::string& database) {
  const MysqlName name{database, ledger_name};
  if (check_engine(connection, name)) return;
  create_ledger(connection, name.quoted(), [&](const std::string& statement) { connection.execute(statement); });
}

void create_mysql_table(sql::Connection& connection, const MysqlName& name, const Schema& schema,
                        std::span<const size_t> key) {
  const std::string statement = fmt::format("CREATE TABLE IF NOT EXISTS {} {}", name.quoted(),
                                            definition(schema, key, MysqlVersion::of(connection)));
  try {
    connection.execute(statement);
    return;
  } catch (const sql::SqlError& error) {
    if (error.cause() != sql::SqlError::Cause::bad_data) throw;
  }
  // From about 195 text columns on, InnoDB can imagine a row that would not fit a page. It still refuses such a row.
  try {
    connection.execute("SET SESSION innodb_strict_mode = OFF");
  } catch (const sql::SqlError& error) {
    fail(
        "a table as wide as {} can be created only with innodb_strict_mode off. Grant SESSION_VARIABLES_ADMIN, create "
        "the table yourself, or load fewer `columns`. {}",
        name.quoted(), error.what());
  }
  connection.execute(statement);
}

}  // namespace sluice::connectors::tables
