#pragma once

#include "connectors/tables/database.h"
#include "connectors/tables/server_waits.h"
#include "sql/postgres.h"

namespace sluice::connectors::tables {

class PostgresDatabase final : public Database {
 public:
  struct Settings {
    config::SecretText url;
    Milliseconds timeout{};
    bool row_security = false;

    static void describe(config::Fields<Settings>& fields) {
      fields.required(
          "url", &Settings::url,
          "`postgres://user:password@host:5432/database`, usually given as `${NAME}`. TLS is verified unless the host "
          "is this machine; `?tls=off|required|verify` or `sslmode`, `ca=PATH` and `socket=FOLDER` say otherwise.");
      fields.optional("timeout", &Settings::timeout, ServerWaits::help);
      fields.optional(
          "row_security", &Settings::row_security,
          "Work on the rows that the account's policies let it see. Otherwise a table with such a policy is "
          "refused, since a row that it hides would be taken for a delete.");
    }
  };

  explicit PostgresDatabase(config::Section& section);

  [[nodiscard]] sql::Dialect dialect() const override { return sql::Dialect::postgres; }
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
  [[nodiscard]] sql::PostgresUrl url() const;
  [[nodiscard]] std::unique_ptr<sql::Connection> connect(const sql::ServerOptions& options,
                                                         const sql::Oversight& oversight) const;

  Settings settings_;
  ServerWaits waits_{settings_.timeout};
  std::string folder_;
};

}  // namespace sluice::connectors::tables
