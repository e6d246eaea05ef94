#include <cppconn/connection.h>
#include <cppconn/exception.h>
#include <cppconn/prepared_statement.h>

#include <algorithm>

#include "base/text.h"
#include "sql/mysql_link.h"
#include "sql/quote.h"

namespace sluice::sql {
namespace {

/// Overrides each default of the server that could change what a statement reads or writes.
std::string session_settings(const std::string& version, const ServerOptions& options) {
  const bool has_old_name =
      version.find("MariaDB") != std::string::npos && (version.starts_with("10.") || version.starts_with("11.0."));
  return fmt::format(
      // 45 is utf8mb4_general_ci. The connector cannot describe a result in a collation newer than itself.
      "SET NAMES utf8mb4, SESSION character_set_results = 45, "
      "sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO', "
      "time_zone = '+00:00', {0} = 'READ-COMMITTED', autocommit = 1, completion_type = 'NO_CHAIN', "
      "sql_select_limit = 18446744073709551615, sql_safe_updates = 0, sql_auto_is_null = 0, wait_timeout = {1}, "
      "net_read_timeout = CAST(LEAST(@@net_read_timeout, {1}) AS UNSIGNED), "
      "net_write_timeout = CAST(LEAST(@@net_write_timeout, {1}) AS UNSIGNED)",
      has_old_name ? "tx_isolation" : "transaction_isolation", std::max<int64_t>(options.idle_limit.count(), 1));
}

/// Past this size, a second round trip costs less than having the server parse a literal.
bool is_large_blob(const Param& param) { return param.kind == Param::Kind::blob && param.bytes.size() > 8192; }

void bind(::sql::PreparedStatement& statement, unsigned place, const Param& param) {
  switch (param.kind) {
    case Param::Kind::null: statement.setNull(place, 0); break;
    case Param::Kind::integer: statement.setInt64(place, param.integer); break;
    case Param::Kind::real: statement.setDouble(place, param.real); break;
    default: statement.setString(place, {param.bytes.data(), param.bytes.size()});
  }
}

class MysqlConnection final : public Connection {
 public:
  MysqlConnection(const MysqlUrl& url, const ServerOptions& options) : link_(url, options) {
    link_.execute(session_settings(link_.version(), options));
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::mysql; }

  uint64_t execute(std::string_view statement, Params params) override {
    if (std::ranges::any_of(params, is_large_blob)) return execute_prepared(statement, params);
    std::string filled;
    return link_.execute(text_to_send(statement, params, filled));
  }

  std::unique_ptr<Rows> query(std::string_view statement, Params params) override {
    std::string filled;
    return stream_rows(link_, text_to_send(statement, params, filled));
  }

  int64_t last_insert_id() override { return parse_integer(link_.first_row("SELECT LAST_INSERT_ID()").at(0)).value(); }

  // As text, because the connector's own calls hide failure.
  void begin() override { link_.execute("START TRANSACTION"); }
  void commit() override { link_.execute("COMMIT"); }
  void rollback() override { link_.execute("ROLLBACK"); }

  void interrupt() noexcept override { link_.abandon(); }

  [[nodiscard]] size_t statement_limit() const override {
    constexpr size_t framing_bytes = 256;
    return link_.packet_limit() - framing_bytes;
  }

 private:
  std::string_view text_to_send(std::string_view statement, Params params, std::string& storage) {
    if (!params.empty()) statement = storage = with_literals(Dialect::mysql, statement, params);
    check_size(statement.size());
    return statement;
  }

  // The server would answer by dropping the connection.
  void check_size(size_t bytes) {
    if (bytes <= statement_limit()) return;
    link_.raise(SqlError::Cause::other,
                fmt::format("a statement of {} does not fit the server's max_allowed_packet of {}",
                            counted(bytes, "byte"), with_commas(link_.packet_limit())));
  }

  uint64_t execute_prepared(std::string_view statement, Params params) {
    size_t bytes = statement.size();
    for (const Param& param : params) bytes += param.bytes.size();
    check_size(bytes);
    try {
      const std::unique_ptr<::sql::PreparedStatement> prepared(
          link_.connector().prepareStatement({statement.data(), statement.size()}));
      unsigned place = 0;
      for (const Param& param : params) bind(*prepared, ++place, param);
      return prepared->executeUpdate();
    } catch (const ::sql::SQLException& error) {
      link_.raise(error);
    }
  }

  MysqlLink link_;
};

}  // namespace

std::unique_ptr<Connection> open_mysql(const MysqlUrl& url, const ServerOptions& options) {
  return std::make_unique<MysqlConnection>(url, options);
}

}  // namespace sluice::sql
