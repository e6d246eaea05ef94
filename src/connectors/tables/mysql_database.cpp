#include "connectors/tables/mysql_database.h"

#include <filesystem>

#include "connectors/tables/ledger.h"
#include "connectors/tables/mysql_source.h"
#include "connectors/tables/mysql_table.h"
#include "connectors/tables/server_session.h"

namespace sluice::connectors::tables {

MysqlDatabase::MysqlDatabase(config::Section& section)
    : settings_(config::read<Settings>(section)), folder_(section.context().folder) {
  const config::Text& written = settings_.url.text;
  if (!written.empty() && !written.has_references()) section.attempt("url", [&] { return url(); });
}

sql::MysqlUrl MysqlDatabase::url() const {
  sql::MysqlUrl url = sql::MysqlUrl::parse(settings_.url.resolve());
  if (!url.ca.empty()) url.ca = std::filesystem::path(folder_) / url.ca;
  return url;
}

std::string MysqlDatabase::check() const {
  const sql::MysqlUrl server = url();
  const auto connection = sql::open_mysql(server, waits_.check());
  return fmt::format("{} at {}{}", MysqlVersion::of(*connection).text(), server.place(),
                     server.tls == sql::MysqlUrl::Tls::off ? "" : ", over TLS");
}

Extracted MysqlDatabase::open_source(const ExtractSettings& extract, const Arguments& arguments, const Slice& slice,
                                     const sql::Oversight& oversight) const {
  const sql::MysqlUrl server = url();
  auto connection = sql::oversee(sql::open_mysql(server, waits_.extract()), oversight);
  if (extract.table.empty()) return open_mysql_query(std::move(connection), extract, arguments, slice);
  return open_mysql_source(std::move(connection), MysqlName::in(server.database, extract.table), slice,
                           extract.subject());
}

std::optional<FoundTable> MysqlDatabase::find_table(const std::string& table, const sql::Oversight& oversight) const {
  const sql::MysqlUrl server = url();
  const MysqlName name = MysqlName::in(server.database, table);
  auto shape = describe_mysql_table(*sql::oversee(sql::open_mysql(server, waits_.limited({})), oversight), name, false);
  if (!shape) return {};
  return FoundTable{name.quoted(), std::move(*shape)};
}

std::string MysqlDatabase::address() const { return "mysql:" + url().place(); }

std::string MysqlDatabase::place(const std::string& table) const {
  sql::MysqlUrl server = url();
  const MysqlName name = MysqlName::in(server.database, table);
  server.database = name.database;
  return fmt::format("mysql:{}/{}", server.place(), name.table);
}

std::unique_ptr<Table> MysqlDatabase::open_table(const LoadSettings& load, const LoadRequest& request) const {
  sql::MysqlUrl server = url();
  const MysqlName name = MysqlName::in(server.database, load.table);
  // A DELETE with a join needs a current database, even when it names its table in full.
  server.database = name.database;
  const auto connect = [server, options = waits_.load(request), oversight = request.run.oversight] {
    return sql::oversee(sql::open_mysql(server, options), oversight);
  };
  return open_mysql_table(connect, name, request);
}

std::unique_ptr<Session> MysqlDatabase::open_session(const LoadRequest& request) const {
  const sql::MysqlUrl server = url();
  const auto ready_ledger = [database = server.database](sql::Connection& connection) {
    if (database.empty()) return database;
    ensure_mysql_ledger(connection, database);
    connection.execute(fmt::format("SELECT 1 FROM {} LIMIT 0", ledger_name));
    return database;
  };
  const auto find = [database = server.database](sql::Connection& connection, const std::string& table) {
    const MysqlName name = MysqlName::in(database, table);
    FoundTable found{name.quoted(), {.columns = mysql_columns(connection, name)}};
    found.shape.unique_indexes = mysql_unique_indexes(connection, name, found.shape.columns);
    return found;
  };
  return open_server_session(sql::oversee(sql::open_mysql(server, waits_.orders(request)), request.run.oversight),
                             {ready_ledger, find}, request);
}

bool MysqlDatabase::settle(const LoadRequest& request, const std::string& ticket) const {
  sql::MysqlUrl server = url();
  // The ticket names its own.
  server.database.clear();
  return settle_on_server(*sql::oversee(sql::open_mysql(server, waits_.load(request)), request.run.oversight), request,
                          ticket);
}

}  // namespace sluice::connectors::tables
