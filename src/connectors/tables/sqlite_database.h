#pragma once

#include "connectors/tables/database.h"

namespace sluice::connectors::tables {

class SqliteDatabase final : public Database {
 public:
  struct Settings {
    config::Text path;

    static void describe(config::Fields<Settings>& fields) {
      fields.required("path", &Settings::path, "The database file. Only a load with `create` makes a missing one.");
    }
  };

  explicit SqliteDatabase(config::Section& section) : settings_(config::read<Settings>(section)) {}

  [[nodiscard]] std::string check() const override;
  [[nodiscard]] std::unique_ptr<Source> open_source(const ExtractSettings& extract) const override;
  [[nodiscard]] std::string place(const std::string& table) const override;
  [[nodiscard]] bool is_atomic() const override { return true; }
  [[nodiscard]] std::unique_ptr<Table> open_table(const LoadSettings& load, const LoadRequest& request) const override;

 private:
  Settings settings_;
};

}  // namespace sluice::connectors::tables
