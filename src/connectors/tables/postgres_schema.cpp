#include "connectors/tables/postgres_schema.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/hash.h"
#include "base/text.h"
#include "connectors/tables/ledger.h"
#include "connectors/tables/postgres_types.h"
#include "store/database.h"

namespace sluice::connectors::tables {
namespace {

/// False if there is no such table. Throws if it is something else.
bool is_postgres_table(sql::Connection& connection, const PostgresName& name) {
  const auto rows = connection.query("SELECT relkind FROM pg_class WHERE oid = to_regclass(?)", {name.quoted()});
  if (!rows->next()) return false;
  const std::string_view kind = rows->bytes(0);
  if (kind == "r" || kind == "p") return true;
  fail("{} is {}. Load into a table", name.quoted(), kind == "v" || kind == "m" ? "a view" : "no ordinary table");
}

std::vector<TableColumn> postgres_columns(sql::Connection& connection, const PostgresName& name) {
  enum Field { column_name, type, modifier, is_required, generation, identity, collation };
  std::vector<std::vector<std::string>> attributes;
  for (const auto rows =
           connection.query("SELECT attname, atttypid, atttypmod, attnotnull, attgenerated, attidentity, "
                            "nullif(attcollation, 0)::regcollation FROM pg_attribute "
                            "WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                            {name.quoted()});
       rows->next();) {
    std::vector<std::string>& fields = attributes.emplace_back();
    for (size_t field = 0; field <= collation; ++field) fields.emplace_back(rows->bytes(field));
  }
  PostgresTypes types(connection);
  std::vector<TableColumn> columns;
  for (const std::vector<std::string>& fields : attributes) {
    TableColumn& column = columns.emplace_back(types.column(std::stoll(fields[type]), std::stoll(fields[modifier])));
    column.name = fields[column_name];
    column.nullable = fields[is_required] == "f";
    column.generated = !fields[generation].empty();
    column.always_identity = fields[identity] == "a";
    if (column.family == Family::text) column.collation = fields[collation];
  }
  return columns;
}

std::vector<std::vector<IndexPart>> postgres_unique_indexes(sql::Connection& connection, const PostgresName& name) {
  const auto rows = connection.query(
      "SELECT indexrelid, attname, CASE WHEN typcategory = 'S' THEN nullif(indcollation[n], 0)::regcollation END "
      "FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) AS n "
      "JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n] JOIN pg_type AS t ON t.oid = atttypid "
      "WHERE indrelid = to_regclass(?) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL "
      "ORDER BY indexrelid, n",
      {name.quoted()});
  std::vector<std::vector<IndexPart>> indexes;
  for (int64_t last = 0; rows->next(); last = rows->integer(0)) {
    if (rows->integer(0) != last) indexes.emplace_back();
    indexes.back().push_back({std::string(rows->bytes(1)), std::string(rows->bytes(2))});
  }
  return indexes;
}

std::string postgres_type_for(const Column& column, bool in_key) {
  if (column.native_type.starts_with(postgres_prefix) && !(in_key && column.type == Type::any)) {
    return column.native_type.substr(postgres_prefix.size());
  }
  switch (column.type) {
    case Type::integer: return "numeric(38,0)";
    case Type::decimal: return "numeric";
    case Type::boolean: return "boolean";
    case Type::date: return "date";
    case Type::timestamp: return column.native_type.starts_with("mysql:timestamp") ? "timestamptz" : "timestamp";
    case Type::real: return "double precision";
    case Type::binary: return "bytea";
    default: return column.type == Type::any && column.native_type == "sqlite:blob" ? "bytea" : "text";
  }
}

/// CREATE TABLE Users makes `users`, and a load with `create` would make a second table beside it.
void check_letter_case(sql::Connection& connection, const std::string& table) {
  const auto exists = [&](const std::string& name) {
    return store::scalar(connection, "SELECT (to_regclass(?) IS NOT NULL)::int", {PostgresName::of(name).quoted()}) !=
           0;
  };
  const std::string lower = ascii_lower(table);
  if (lower == table || exists(table) || !exists(lower)) return;
  fail("there is no table {}, but there is {}. Write `table` in that letter case", quoted_value(table),
       quoted_value(lower));
}

/// IF NOT EXISTS alone does not see a table that another session is making.
void create_in_turn(sql::Connection& connection, const PostgresName& name, const std::string& statement) {
  connection.begin();
  try {
    connection.execute("SELECT pg_advisory_xact_lock(?)", {hash64(name.quoted()) >> 1});
    connection.execute(statement);
  } catch (const sql::SqlError& error) {
    if (error.cause() != sql::SqlError::Cause::disconnected) connection.rollback();
    throw;
  }
  connection.commit();
}

}  // namespace

PostgresName PostgresName::of(const std::string& table) {
  const size_t dot = table.find('.');
  if (dot == std::string::npos) return {"", table};
  return {table.substr(0, dot), table.substr(dot + 1)};
}

PostgresName PostgresName::resolve(sql::Connection& connection, const std::string& table) {
  check_letter_case(connection, table);
  PostgresName name = of(table);
  if (!name.schema.empty()) return name;
  const auto rows = connection.query(
      "SELECT coalesce((SELECT nspname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace "
      "WHERE c.oid = to_regclass(?)), current_schema(), 'public')",
      {name.quoted()});
  rows->next();
  name.schema = rows->bytes(0);
  return name;
}

std::string PostgresName::quoted() const {
  return schema.empty() ? postgres_name(table) : postgres_name(schema) + "." + postgres_name(table);
}

TableShape postgres_shape(sql::Connection& connection, const PostgresName& name) {
  return {postgres_columns(connection, name), postgres_unique_indexes(connection, name)};
}

std::optional<TableShape> describe_postgres_table(sql::Connection& connection, const PostgresName& name) {
  if (!is_postgres_table(connection, name)) return {};
  return postgres_shape(connection, name);
}

void ensure_postgres_ledger(sql::Connection& connection, const std::string& schema) {
  const PostgresName name{schema, ledger_name};
  if (is_postgres_table(connection, name)) return;
  create_ledger(connection, name.quoted(),
                [&](const std::string& statement) { create_in_turn(connection, name, statement); });
}

void create_postgres_table(sql::Connection& connection, const PostgresName& name, const Schema& schema,
                           std::span<const size_t> key) {
  const auto name_at = [&](size_t index) { return postgres_name(trim(schema[index].name)); };
  std::vector<std::string> parts(schema.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = name_at(i) + " " + postgres_type_for(schema[i], std::ranges::find(key, i) != key.end());
  }
  std::vector<std::string> key_names(key.size());
  std::ranges::transform(key, key_names.begin(), name_at);
  if (!key.empty()) parts.push_back(fmt::format("PRIMARY KEY ({})", join(key_names)));
  create_in_turn(connection, name, fmt::format("CREATE TABLE IF NOT EXISTS {} ({})", name.quoted(), join(parts)));
}

}  // namespace sluice::connectors::tables
