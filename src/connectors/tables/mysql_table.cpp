#include "connectors/tables/mysql_table.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/tables/mysql_statements.h"

namespace sluice::connectors::tables {
namespace {

using sql::Connection;

class MysqlTable final : public ServerTable {
 public:
  MysqlTable(const Connector& connect, const MysqlName& name, const LoadRequest& request)
      : ServerTable(connect(), connect, name.database, name.quoted(), request),
        name_(name),
        server_(session().use(MysqlVersion::of)),
        statement_limit_(session().use([](Connection& connection) { return connection.statement_limit(); })) {
    if (!server_.is_mariadb && server_.numbers < std::vector<int64_t>{8, 0, 19}) {
      fail("a load needs MySQL 8.0.19 or later, and the server is {}", server_.text());
    }
  }

  [[nodiscard]] sql::Dialect dialect() const override { return sql::Dialect::mysql; }

  std::optional<TableShape> describe() override {
    return session().use([&](Connection& connection) { return describe_mysql_table(connection, name_, !appends()); });
  }

  void create(const Schema& schema, std::span<const size_t> key) override {
    check_lease();
    session().use([&](Connection& connection) { create_mysql_table(connection, name_, schema, key); });
  }

  void bind(const Mapping& mapping) override {
    statements_.emplace(name_, mapping, server_);
    if (!appends()) return;
    session().use([&](Connection& connection) {
      ensure_mysql_ledger(connection, name_.database);
      connection.begin();
    });
  }

  std::optional<std::string> render(Records& records, uint32_t row) const override {
    statements_->render(records, row);
    const size_t bytes = statements_->frame_bytes() + statements_->row_bytes(records, row);
    if (bytes <= statement_limit_) return {};
    return fmt::format("the record needs a statement of {}, which the server's max_allowed_packet does not allow",
                       counted(bytes, "byte"));
  }

  [[nodiscard]] size_t capacity(const Records& records, RowList rows) const override {
    // The server parses a longer statement into more than its caches hold, which slows it down.
    const size_t most_bytes = std::min<size_t>(statement_limit_, 128 << 10);
    size_t bytes = statements_->frame_bytes();
    size_t count = 0;
    for (; count < rows.size(); ++count) {
      bytes += statements_->row_bytes(records, rows[count]);
      if (bytes > most_bytes) break;
    }
    return std::max<size_t>(count, 1);
  }

  void find(const Records& records, RowList rows, std::vector<Match>& matches) override {
    session().use(
        [&](Connection& connection) { read_matches(connection, statements_->lookup(records, rows), matches); });
  }

 private:
  void send(Connection& connection, Write write, const Records& records, RowList rows) const override {
    connection.execute(statements_->write(write, records, rows));
  }

  MysqlName name_;
  MysqlVersion server_;
  size_t statement_limit_;
  std::optional<MysqlStatements> statements_;
};

}  // namespace

std::unique_ptr<Table> open_mysql_table(const Connector& connect, const MysqlName& name, const LoadRequest& request) {
  return std::make_unique<MysqlTable>(connect, name, request);
}

}  // namespace sluice::connectors::tables
