#include "connectors/tables/mysql_database.h"

#include <filesystem>

#include "connectors/tables/mysql_source.h"
#include "connectors/tables/mysql_table.h"

namespace sluice::connectors::tables {
namespace {

MysqlName name_in(const sql::MysqlUrl& url, const std::string& table) {
  const size_t dot = table.find('.');
  if (dot != std::string::npos) return {table.substr(0, dot), table.substr(dot + 1)};
  if (url.database.empty()) {
    fail<UsageError>("the MySQL URL names no database. Add one to it, or write `table` as \"database.{}\"", table);
  }
  return {url.database, table};
}

}  // namespace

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
  const auto connection = sql::open_mysql(server, {.reply_wait = std::chrono::seconds(30)});
  return fmt::format("{} at {}{}", MysqlVersion::of(*connection).text(), server.place(),
                     server.tls == sql::MysqlUrl::Tls::off ? "" : ", over TLS");
}

std::unique_ptr<Source> MysqlDatabase::open_source(const ExtractSettings& extract) const {
  const sql::MysqlUrl server = url();
  // A report's query may think for long before its first row.
  auto connection = sql::open_mysql(server, {.reply_wait = std::chrono::hours(1)});
  if (extract.table.empty()) return open_mysql_query(std::move(connection), extract.query, extract.subject());
  return open_mysql_source(std::move(connection), name_in(server, extract.table), extract.subject());
}

std::string MysqlDatabase::place(const std::string& table) const {
  sql::MysqlUrl server = url();
  const MysqlName name = name_in(server, table);
  server.database = name.database;
  return fmt::format("mysql:{}/{}", server.place(), name.table);
}

std::unique_ptr<Table> MysqlDatabase::open_table(const LoadSettings& load, const LoadRequest& request) const {
  sql::MysqlUrl server = url();
  MysqlName name = name_in(server, load.table);
  // A DELETE with a join needs a current database, even when it names its table in full.
  server.database = name.database;
  return open_mysql_table(server, std::move(name), request);
}

}  // namespace sluice::connectors::tables
