#include "connectors/tables/table_agents.h"

#include "connectors/tables/bound_query.h"
#include "connectors/tables/cursor_source.h"
#include "connectors/tables/mysql_database.h"
#include "connectors/tables/postgres_database.h"
#include "connectors/tables/purge_load.h"
#include "connectors/tables/script_load.h"
#include "connectors/tables/sqlite_database.h"
#include "connectors/tables/table_contents.h"
#include "connectors/tables/table_name.h"
#include "connectors/tables/table_sink.h"

namespace sluice::connectors {
namespace {

using tables::Database;
using tables::ExtractSettings;
using tables::LoadSettings;
using tables::OrderSettings;
using tables::referring;
using tables::TableName;

class TableOrigin final : public Origin {
 public:
  TableOrigin(std::shared_ptr<const Database> database, config::Section& section)
      : database_(std::move(database)),
        settings_(ExtractSettings::read(section)),
        table_(section, settings_.table),
        query_(referring(section, "query", settings_.query)),
        arguments_(section.context().arguments),
        appends_(section.context().appends) {
    Arguments known = arguments_;
    if (has_cursor()) known[tables::cursor_parameter] = {};
    section.attempt("query", [&] { tables::bind_arguments(database_->dialect(), tables::unresolved(query_), known); });
  }

  [[nodiscard]] std::unique_ptr<Source> open(const ExtractRequest& request) const override {
    ExtractSettings extract = settings_;
    extract.table = table_.resolve();
    extract.query = query_.resolve();
    if (has_cursor()) return tables::open_at_cursor(*database_, extract, arguments_, appends_, request);
    return database_->open_source(extract, arguments_, {}, request.run.oversight).source;
  }

  [[nodiscard]] bool has_cursor() const override { return !settings_.cursor.empty(); }

 private:
  std::shared_ptr<const Database> database_;
  ExtractSettings settings_;
  TableName table_;
  config::Text query_;
  Arguments arguments_;
  bool appends_;
};

class TableDestination final : public Destination {
 public:
  TableDestination(std::shared_ptr<const Database> database, config::Section& section, LoadSettings settings)
      : database_(std::move(database)),
        settings_(std::move(settings)),
        table_(section, settings_.table),
        appends_(section.context().appends) {}

  [[nodiscard]] Traits traits() const override {
    return {.table = !appends_,
            .atomic = appends_ || database_->is_atomic(),
            .ignores_deletes = settings_.on_delete.mode == tables::OnDelete::Mode::ignore,
            .readable = !appends_};
  }

  [[nodiscard]] std::string place() const override { return database_->place(table_.resolve()); }

  [[nodiscard]] std::shared_ptr<Contents> read_back(const LoadRequest& request) const override {
    return tables::read_table_back(*database_, resolved(), request);
  }

  [[nodiscard]] std::unique_ptr<Sink> open(const LoadRequest& request) const override {
    const LoadSettings settings = resolved();
    return tables::open_sink(database_->open_table(settings, request), settings, request);
  }

  [[nodiscard]] bool settle(const LoadRequest& request, const std::string& ticket) const override {
    return !ticket.empty() && database_->settle(request, ticket);
  }

 private:
  [[nodiscard]] LoadSettings resolved() const {
    LoadSettings settings = settings_;
    settings.table = table_.resolve();
    return settings;
  }

  std::shared_ptr<const Database> database_;
  LoadSettings settings_;
  TableName table_;
  bool appends_;
};

class TableAgent final : public Agent {
 public:
  explicit TableAgent(std::shared_ptr<const Database> database) : database_(std::move(database)) {}

  [[nodiscard]] std::string check() const override { return database_->check(); }

  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& section) const override {
    return std::make_unique<TableOrigin>(database_, section);
  }

  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& section) const override {
    const LoadSettings load = LoadSettings::read(section);
    const OrderSettings orders = OrderSettings::read(section);
    if (section.has("sql")) return tables::read_script_load(database_, section, orders.sql);
    if (orders.purge) return tables::read_purge_load(database_, section, load.table, *orders.purge);
    return std::make_unique<TableDestination>(database_, section, load);
  }

 private:
  std::shared_ptr<const Database> database_;
};

template <class Dialect>
AgentType type_for(const char* name, const char* summary) {
  return {.name = name,
          .summary = summary,
          .agent_shape = config::shape_of<typename Dialect::Settings>(),
          .extract_shape = config::shape_of<ExtractSettings>(),
          .load_shape = config::shape_of<LoadSettings, OrderSettings>(),
          .read = [](config::Section& section) {
            return std::make_unique<TableAgent>(std::make_shared<Dialect>(section));
          }};
}

}  // namespace

AgentType sqlite_type() { return type_for<tables::SqliteDatabase>("sqlite", "Tables in a SQLite file."); }

AgentType mysql_type() { return type_for<tables::MysqlDatabase>("mysql", "Tables on a MySQL or MariaDB server."); }

AgentType postgres_type() { return type_for<tables::PostgresDatabase>("postgres", "Tables on a PostgreSQL server."); }

}  // namespace sluice::connectors
