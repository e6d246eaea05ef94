#include "connectors/tables/server_session.h"

#include "base/log.h"
#include "base/text.h"
#include "connectors/tables/epoch.h"
#include "connectors/tables/fence.h"
#include "connectors/tables/ledger.h"
#include "connectors/tables/wall_clock.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

std::string first_young_value(const TableColumn& column, const PurgeSettings& purge, Instant cutoff) {
  if (column.in_utc) return second_text(cutoff);
  const Instant shown = lowest_shown_from(cutoff, purge.timezone);
  return column.family == Family::date ? day_text(shown) : second_text(shown);
}

class ServerSession final : public Session {
 public:
  ServerSession(std::unique_ptr<sql::Connection> connection, SessionCatalog catalog, const LoadRequest& request)
      : dialect_(connection->dialect()),
        catalog_(std::move(catalog)),
        session_(std::move(connection), {}, request, FencedSession::Role::appender) {}

  void use(const std::function<void(sql::Connection&)>& work) override { session_.use(std::cref(work)); }

  std::string open_ledger(const std::string& delivery) override {
    try {
      const std::string schema = session_.use(std::cref(catalog_.ready_ledger));
      return schema.empty() ? "" : ticket_for(delivery, schema);
    } catch (const Error& error) {
      log::write(log::Level::debug, error.what());
      return {};
    }
  }

  Ageing ageing(const std::string& table, const PurgeSettings& purge, Instant cutoff) override {
    const FoundTable found =
        session_.use([&](sql::Connection& connection) { return catalog_.find_table(connection, table); });
    const TableColumn& column = found.shape.column(purge.column);
    const std::string quoted = sql::quote_name(dialect_, column.name);
    const Family family = column.family;
    const bool is_number = family == Family::integer || family == Family::decimal || family == Family::double_float;
    if (purge.unit ? !is_number : !column.holds_dates()) {
      fail("column {} is of type {}. A purge needs a DATE, DATETIME or TIMESTAMP, or else a number and its `unit`",
           quoted_value(column.name), column.type);
    }
    Ageing ageing{.quoted_table = found.quoted_name, .key = found.shape.row_key()};
    if (purge.unit) {
      age_by_epoch(ageing, quoted, *purge.unit, cutoff);
    } else {
      ageing.is_old = fmt::format("{0} >= '{1}' AND {0} < '{2}'", quoted, column.first_real_time,
                                  first_young_value(column, purge, cutoff));
    }
    return ageing;
  }

 private:
  sql::Dialect dialect_;
  SessionCatalog catalog_;
  FencedSession session_;
};

}  // namespace

std::unique_ptr<Session> open_server_session(std::unique_ptr<sql::Connection> connection, SessionCatalog catalog,
                                             const LoadRequest& request) {
  return std::make_unique<ServerSession>(std::move(connection), std::move(catalog), request);
}

}  // namespace sluice::connectors::tables
