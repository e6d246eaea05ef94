#include "connectors/tables/postgres_database.h"

#include "base/ascii.h"
#include "base/text.h"
#include "connectors/tables/postgres_schema.h"
#include "connectors/tables/postgres_source.h"
#include "connectors/tables/postgres_table.h"
#include "connectors/tables/server_session.h"
#include "store/database.h"

namespace sluice::connectors::tables {
namespace {

std::optional<FoundTable> find_postgres_table(sql::Connection& connection, const std::string& table) {
  const PostgresName name = PostgresName::resolve(connection, table);
  auto shape = describe_postgres_table(connection, name);
  if (!shape) return {};
  return FoundTable{name.quoted(), std::move(*shape)};
}

std::string ready_postgres_ledger(sql::Connection& connection) {
  const PostgresName name = PostgresName::resolve(connection, ledger_name);
  ensure_postgres_ledger(connection, name.schema);
  const int64_t is_usable =
      store::scalar(connection, "SELECT (has_table_privilege(?, 'INSERT') AND has_table_privilege(?, 'SELECT'))::int",
                    {name.quoted(), name.quoted()});
  return is_usable == 0 ? "" : name.schema;
}

/// The schema to which the URL's `options` confine the search path, or "".
std::string only_schema(const sql::PostgresUrl& url) {
  const auto options = url.options.find("options");
  if (options == url.options.end()) return {};
  std::string schema;
  for (const std::string& word : split(options->second, ' ')) {
    if (const auto parts = split(word, '='); parts.size() == 2 && parts[0].ends_with("search_path")) schema = parts[1];
  }
  return schema.find_first_of(",$\"\\") == std::string::npos ? ascii_lower(schema) : "";
}

}  // namespace

PostgresDatabase::PostgresDatabase(config::Section& section)
    : settings_(config::read<Settings>(section)), folder_(section.context().folder) {
  const config::Text& written = settings_.url.text;
  if (!written.empty() && !written.has_references()) section.attempt("url", [&] { return url(); });
}

sql::PostgresUrl PostgresDatabase::url() const {
  sql::PostgresUrl url = sql::PostgresUrl::parse(settings_.url.resolve());
  url.anchor(folder_);
  return url;
}

std::unique_ptr<sql::Connection> PostgresDatabase::connect(const sql::ServerOptions& options,
                                                           const sql::Oversight& oversight) const {
  auto connection = sql::oversee(sql::open_postgres(url(), options, oversight.stop), oversight);
  // With it off, the server refuses any statement that a policy would narrow.
  connection->execute(settings_.row_security ? "SET row_security = on" : "SET row_security = off");
  return connection;
}

std::string PostgresDatabase::check() const {
  const auto connection = connect(waits_.check(), {});
  const auto rows = connection->query(
      "SELECT split_part(current_setting('server_version'), ' ', 1), "
      "(SELECT ssl::int FROM pg_stat_ssl WHERE pid = pg_backend_pid())");
  rows->next();
  return fmt::format("PostgreSQL {} at {}{}", rows->bytes(0), url().place(), rows->integer(1) == 0 ? "" : ", over TLS");
}

Extracted PostgresDatabase::open_source(const ExtractSettings& extract, const Arguments& arguments, const Slice& slice,
                                        const sql::Oversight& oversight) const {
  return open_postgres_source(connect(waits_.extract(), oversight), extract, arguments, slice);
}

std::optional<FoundTable> PostgresDatabase::find_table(const std::string& table,
                                                       const sql::Oversight& oversight) const {
  return find_postgres_table(*connect(waits_.limited({}), oversight), table);
}

std::string PostgresDatabase::address() const { return "postgres:" + url().place(); }

std::string PostgresDatabase::place(const std::string& table) const {
  PostgresName name = PostgresName::of(table);
  if (name.schema.empty()) name.schema = only_schema(url());
  return name.schema.empty() || name.schema == "public" ? fmt::format("{}/{}", address(), name.table)
                                                        : fmt::format("{}/{}.{}", address(), name.schema, name.table);
}

std::unique_ptr<Table> PostgresDatabase::open_table(const LoadSettings& load, const LoadRequest& request) const {
  const auto connect_for_table = [*this, options = waits_.load(request), oversight = request.run.oversight] {
    auto connection = connect(options, oversight);
    // As long as MySQL waits by default. PostgreSQL would wait for ever.
    limit_lock_wait(*connection, std::chrono::seconds(50));
    connection->execute("SET jit = off");
    // At the usual price of an index, the planner reads a table of a million rows through for each batch.
    connection->execute("SET random_page_cost = 0.1");
    return connection;
  };
  return open_postgres_table(connect_for_table, load.table, request);
}

std::unique_ptr<Session> PostgresDatabase::open_session(const LoadRequest& request) const {
  const auto find = [](sql::Connection& connection, const std::string& table) {
    std::optional<FoundTable> found = find_postgres_table(connection, table);
    if (!found) fail("there is no such table");
    return std::move(*found);
  };
  return open_server_session(connect(waits_.orders(request), request.run.oversight), {ready_postgres_ledger, find},
                             request);
}

bool PostgresDatabase::settle(const LoadRequest& request, const std::string& ticket) const {
  return settle_on_server(*connect(waits_.load(request), request.run.oversight), request, ticket);
}

}  // namespace sluice::connectors::tables
