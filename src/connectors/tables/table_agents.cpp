#include "connectors/tables/table_agents.h"

#include "connectors/tables/mysql_database.h"
#include "connectors/tables/sqlite_database.h"
#include "connectors/tables/table_sink.h"

namespace sluice::connectors {
namespace {

using tables::Database;
using tables::ExtractSettings;
using tables::LoadSettings;

/// A key that the settings have read as plain text, with its references.
config::Text referring(config::Section& section, std::string_view key, const std::string& written) {
  config::Text text;
  section.attempt(key, [&] { text = config::Text(written, section.context().folder, section.location(key).text()); });
  return text;
}

class TableOrigin final : public Origin {
 public:
  TableOrigin(std::shared_ptr<const Database> database, config::Section& section) : database_(std::move(database)) {
    const auto settings = ExtractSettings::read(section);
    table_ = referring(section, "table", settings.table);
    query_ = referring(section, "query", settings.query);
  }

  [[nodiscard]] std::unique_ptr<Source> open(const ExtractRequest& /*request*/) const override {
    return database_->open_source({table_.resolve(), query_.resolve()});
  }

 private:
  std::shared_ptr<const Database> database_;
  config::Text table_;
  config::Text query_;
};

class TableDestination final : public Destination {
 public:
  TableDestination(std::shared_ptr<const Database> database, config::Section& section)
      : database_(std::move(database)),
        settings_(LoadSettings::read(section)),
        table_(referring(section, "table", settings_.table)) {}

  [[nodiscard]] Traits traits() const override {
    return {.table = true,
            .atomic = database_->is_atomic(),
            .ignores_deletes = settings_.on_delete.mode == tables::OnDelete::Mode::ignore};
  }

  [[nodiscard]] std::string place() const override { return database_->place(table_.resolve()); }

  [[nodiscard]] std::unique_ptr<Sink> open(const LoadRequest& request) const override {
    LoadSettings settings = settings_;
    settings.table = table_.resolve();
    return tables::open_sink(database_->open_table(settings, request), settings, request);
  }

 private:
  std::shared_ptr<const Database> database_;
  LoadSettings settings_;
  config::Text table_;
};

class TableAgent final : public Agent {
 public:
  explicit TableAgent(std::shared_ptr<const Database> database) : database_(std::move(database)) {}

  [[nodiscard]] std::string check() const override { return database_->check(); }

  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& section) const override {
    return std::make_unique<TableOrigin>(database_, section);
  }

  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& section) const override {
    return std::make_unique<TableDestination>(database_, section);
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
          .load_shape = config::shape_of<LoadSettings>(),
          .read = [](config::Section& section) {
            return std::make_unique<TableAgent>(std::make_shared<Dialect>(section));
          }};
}

}  // namespace

AgentType sqlite_type() { return type_for<tables::SqliteDatabase>("sqlite", "Tables in a SQLite file."); }

AgentType mysql_type() { return type_for<tables::MysqlDatabase>("mysql", "Tables on a MySQL or MariaDB server."); }

}  // namespace sluice::connectors
