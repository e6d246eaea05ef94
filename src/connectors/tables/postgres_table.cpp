#include "connectors/tables/postgres_table.h"

#include "base/text.h"
#include "connectors/tables/isolate.h"
#include "connectors/tables/postgres_schema.h"
#include "connectors/tables/postgres_statements.h"
#include "connectors/tables/undoable.h"
#include "store/database.h"

namespace sluice::connectors::tables {
namespace {

using sql::Connection;

class PostgresTable final : public ServerTable {
 public:
  PostgresTable(std::unique_ptr<Connection> connection, const Connector& connect, const PostgresName& name,
                const LoadRequest& request)
      : ServerTable(std::move(connection), connect, name.schema, name.quoted(), request), name_(name) {}

  [[nodiscard]] sql::Dialect dialect() const override { return sql::Dialect::postgres; }

  std::optional<TableShape> describe() override {
    return session().use([&](Connection& connection) { return describe_postgres_table(connection, name_); });
  }

  void create(const Schema& schema, std::span<const size_t> key) override {
    check_lease();
    session().use([&](Connection& connection) { create_postgres_table(connection, name_, schema, key); });
  }

  void bind(const Mapping& mapping) override {
    for (const TableColumn& column : std::span(mapping.columns).subspan(mapping.key_width)) {
      if (appends() || !column.always_identity) continue;
      fail("column {} of table {} is generated always, and cannot be updated. Leave it out of the load's `columns`",
           quoted_value(column.name), quoted_name());
    }
    statements_.emplace(quoted_name(), mapping);
    session().use([&](Connection& connection) {
      copies_ = can_copy(connection);
      if (!appends()) return;
      ensure_postgres_ledger(connection, name_.schema);
      connection.begin();
    });
  }

  std::optional<std::string> render(Records& records, uint32_t row) const override {
    if (copies_) statements_->render(records, row);
    return {};
  }

  // A batch is far smaller than the longest statement.
  [[nodiscard]] size_t capacity(const Records& /*records*/, RowList rows) const override { return rows.size(); }

  // A key that its type refuses, as "x" for a UUID, fails the whole lookup. It is in no row.
  void find(const Records& records, RowList rows, std::vector<Match>& matches) override {
    session().use([&](Connection& connection) {
      isolate_refusals(rows.size(), [&](size_t first, size_t& size) {
        const size_t earlier = matches.size();
        try {
          const std::string lookup = statements_->lookup(records, rows.subspan(first, size));
          as_one_statement(connection, [&] { read_matches(connection, lookup, matches); });
          return true;
        } catch (const sql::SqlError& error) {
          if (error.cause() != sql::SqlError::Cause::bad_data) throw;
          matches.resize(earlier);
          return false;
        }
      });
    });
  }

 private:
  /// COPY passes rules by, and is refused under a policy. Nor does the server time out a client that freezes in the
  /// middle of one. A load with a key has its successor for that, but appended rows could hold a unique value for ever.
  bool can_copy(Connection& connection) const {
    return store::scalar(connection,
                         "SELECT (relhasrules OR row_security_active(oid) OR (? = 1 AND EXISTS (SELECT FROM pg_index "
                         "WHERE indrelid = c.oid AND (indisunique OR indisexclusion))))::int FROM pg_class AS c "
                         "WHERE oid = to_regclass(?)",
                         {appends(), quoted_name()}) == 0;
  }

  void send(Connection& connection, Write write, const Records& records, RowList rows) const override {
    const uint64_t written = write == Write::insert && copies_
                                 ? connection.execute(statements_->copy(), {PostgresStatements::copied(records, rows)})
                                 : connection.execute(statements_->write(write, records, rows));
    if (written >= rows.size()) return;
    // A trigger may spare a row an update that would change nothing.
    const bool is_update = write != Write::insert && write != Write::erase;
    if (is_update && store::scalar(connection, statements_->count_unwritten(write, records, rows)) == 0) return;
    throw sql::SqlError(sql::SqlError::Cause::bad_data,
                        fmt::format("a trigger, rule or policy of table {} passed it over", quoted_name()));
  }

  PostgresName name_;
  std::optional<PostgresStatements> statements_;
  bool copies_ = false;
};

}  // namespace

std::unique_ptr<Table> open_postgres_table(const Connector& connect, const std::string& table,
                                           const LoadRequest& request) {
  auto connection = connect();
  const PostgresName name = PostgresName::resolve(*connection, table);
  return std::make_unique<PostgresTable>(std::move(connection), connect, name, request);
}

}  // namespace sluice::connectors::tables
