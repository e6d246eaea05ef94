#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "sql/postgres_link.h"
#include "sql/quote.h"

namespace sluice::sql {
namespace {

/// Overrides each default of the server that could change what a statement reads or writes.
std::string postgres_settings(const ServerOptions& options) {
  return fmt::format(
      "SELECT pg_catalog.set_config(name, value, false) FROM (VALUES ('TimeZone', 'UTC'), ('DateStyle', 'ISO'), "
      "('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('lc_monetary', 'C'), "
      "('standard_conforming_strings', 'on'), ('array_nulls', 'on'), ('xmloption', 'content'), "
      "('default_transaction_isolation', 'read committed'), ('idle_session_timeout', '{0}s'), "
      "('idle_in_transaction_session_timeout', '{0}s')) AS settings (name, value)",
      std::max<int64_t>(options.idle_limit.count(), 1));
}

class PostgresRows final : public Rows {
 public:
  explicit PostgresRows(PostgresLink& link) : link_(link) { fetch(); }
  PostgresRows(const PostgresRows&) = delete;
  PostgresRows& operator=(const PostgresRows&) = delete;
  ~PostgresRows() override {
    if (has_row_) link_.discard();
  }

  bool next() override {
    if (!std::exchange(is_fresh_, false) && has_row_) fetch();
    if (!result_) link_.raise(SqlError::Cause::other, "the result was cut short");
    return has_row_;
  }

  bool is_null(size_t column) override { return pq_.getisnull(result_.get(), 0, static_cast<int>(column)) != 0; }
  int64_t integer(size_t column) override { return parse_integer(bytes(column)).value_or(0); }

  std::string_view bytes(size_t column) override {
    const auto index = static_cast<int>(column);
    return {pq_.getvalue(result_.get(), 0, index), static_cast<size_t>(pq_.getlength(result_.get(), 0, index))};
  }

  Param value(size_t column) override {
    const std::string_view text = bytes(column);
    return text.empty() && is_null(column) ? Param(nullptr) : Param(text);
  }

  std::vector<ResultColumn> columns() override {
    std::vector<ResultColumn> columns(pq_.nfields(result_.get()));
    for (int index = 0; index < std::ssize(columns); ++index) {
      columns[index] = {pq_.fname(result_.get(), index),
                        fmt::format("{} {}", pq_.ftype(result_.get(), index), pq_.fmod(result_.get(), index))};
    }
    return columns;
  }

  /// Once the rows have ended: the server's word for what it did, and to how many rows.
  [[nodiscard]] std::string_view verb() const { return pq_.cmd_status(result_.get()); }
  [[nodiscard]] uint64_t count() const { return parse_integer(pq_.cmd_tuples(result_.get())).value_or(0); }

 private:
  void fetch() {
    has_row_ = false;
    result_.reset();
    result_ = link_.receive();
    const ExecStatusType status = pq_.result_status(result_.get());
    if (status == PGRES_COPY_IN) link_.raise(SqlError::Cause::disconnected, "a statement cannot COPY from the client");
    has_row_ = status == PGRES_SINGLE_TUPLE;
  }

  const Libpq& pq_ = libpq();
  PostgresLink& link_;
  PostgresResult result_;
  bool has_row_ = false;
  bool is_fresh_ = true;
};

class PostgresConnection final : public Connection {
 public:
  PostgresConnection(const PostgresUrl& url, const ServerOptions& options, const std::stop_token& stop)
      : link_(url, options, stop) {
    const std::stop_callback on_stop(stop, [this] { link_.cut(); });
    execute(postgres_settings(options), {});
    try {
      // Otherwise the server goes on with a statement whose client has gone.
      execute("SET client_connection_check_interval = '250ms'", {});
    } catch (const SqlError& error) {
      // A server on Windows cannot check.
      if (error.cause() == SqlError::Cause::disconnected) throw;
      log::write(log::Level::debug, error.what());
    }
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::postgres; }

  uint64_t execute(std::string_view statement, Params params) override {
    if (params.size() == 1 && statement.ends_with(" FROM STDIN")) {
      link_.send(std::string(statement));
      link_.receive();
      link_.send_rows(params[0].bytes);
    } else {
      link_.send(with_literals(Dialect::postgres, statement, params));
    }
    PostgresRows rows(link_);
    while (rows.next()) {
    }
    return rows.verb().starts_with("SELECT") ? 0 : rows.count();
  }

  std::unique_ptr<Rows> query(std::string_view statement, Params params) override {
    link_.send(with_literals(Dialect::postgres, statement, params));
    return std::make_unique<PostgresRows>(link_);
  }

  int64_t last_insert_id() override {
    const auto rows = query("SELECT lastval()", {});
    return rows->next() ? rows->integer(0) : 0;
  }

  void begin() override { execute("BEGIN", {}); }
  void rollback() override { execute("ROLLBACK", {}); }

  void commit() override {
    link_.send("COMMIT");
    // The server reports no error when it undoes a spoilt transaction instead.
    if (PostgresRows(link_).verb() != "COMMIT") link_.raise(SqlError::Cause::other, "an error undid the transaction");
  }

  void interrupt() noexcept override { link_.cut(); }

  [[nodiscard]] size_t statement_limit() const override { return (size_t{1} << 30) - 1024; }

 private:
  PostgresLink link_;
};

}  // namespace

std::unique_ptr<Connection> open_postgres(const PostgresUrl& url, const ServerOptions& options,
                                          const std::stop_token& stop) {
  return std::make_unique<PostgresConnection>(url, options, stop);
}

}  // namespace sluice::sql
