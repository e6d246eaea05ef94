#pragma once

#include "connectors/tables/database.h"
#include "connectors/tables/server_waits.h"

namespace sluice::connectors::tables {

class MysqlDatabase final : public Database {
 public:
  struct Settings {
    config::SecretText url;
    Milliseconds timeout{};

    static void describe(config::Fields<Settings>& fields) {
      fields.required(
          "url", &Settings::url,
          "`mysql://user:password@host:3306/database`, usually given as `${NAME}`. TLS is verified unless "
          "the host is this machine; `?tls=off|required|verify`, `ca=PATH` and `socket=PATH` say otherwise.");
      fields.optional("timeout", &Settings::timeout, ServerWaits::help);
    }
  };

  explicit MysqlDatabase(config::Section& section);

  [[nodiscard]] sql::Dialect dialect() const override { return sql::Dialect::mysql; }
  [[nodiscard]] std::string check() const override;
  [[nodiscard]] Extracted open_source(const ExtractSettings& extract, const Arguments& arguments, const Slice& slice,
                                      const sql::Oversight& oversight) const override;
  [[nodiscard]] std::optional<FoundTable> find_table(const std::string& table,
                                                     const sql::Oversight& oversight) const override;
  [[nodiscard]] std::string address() const override;
  [[nodiscard]] std::string place(const std::string& table) const override;
  [[nodiscard]] bool is_atomic() const override { return false; }
  [[nodiscard]] std::unique_ptr<Table> open_table(const LoadSettings& load, const LoadRequest& request) const override;
  [[nodiscard]] std::unique_ptr<Session> open_session(const LoadRequest& request) const override;
  [[nodiscard]] bool settle(const LoadRequest& request, const std::string& ticket) const override;

 private:
  [[nodiscard]] sql::MysqlUrl url() const;

  Settings settings_;
  ServerWaits waits_{settings_.timeout};
  std::string folder_;
};

}  // namespace sluice::connectors::tables
