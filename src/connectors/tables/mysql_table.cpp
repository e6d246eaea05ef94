#include "connectors/tables/mysql_table.h"

#include <algorithm>
#include <thread>

#include "base/limits.h"
#include "base/random.h"
#include "base/text.h"
#include "connectors/tables/mysql_fence.h"
#include "connectors/tables/mysql_statements.h"

namespace sluice::connectors::tables {
namespace {

using sql::Connection;

/// The server quotes the statement, values and all, when it cannot parse it.
sql::SqlError without_statement(const sql::SqlError& error) {
  const std::string_view message = error.what();
  const size_t end = error.cause() == sql::SqlError::Cause::other ? message.find(" near '") : std::string_view::npos;
  return {error.cause(), std::string(message.substr(0, end))};
}

class MysqlTable final : public Table {
 public:
  MysqlTable(std::unique_ptr<Connection> connection, MysqlName name, const LoadRequest& request)
      : name_(std::move(name)),
        quoted_name_(name_.quoted()),
        server_(MysqlVersion::of(*connection)),
        statement_limit_(connection->statement_limit()),
        check_lease_(request.check_lease),
        session_(std::move(connection), name_, request) {
    if (!server_.is_mariadb && server_.numbers < std::vector<int64_t>{8, 0, 19}) {
      fail("a load needs MySQL 8.0.19 or later, and the server is {}", server_.text());
    }
  }

  [[nodiscard]] sql::Dialect dialect() const override { return sql::Dialect::mysql; }
  [[nodiscard]] const std::string& quoted_name() const override { return quoted_name_; }

  std::optional<TableShape> describe() override {
    return session_.use([&](Connection& connection) { return describe_mysql_table(connection, name_); });
  }

  void create(const Schema& schema, std::span<const size_t> key) override {
    check_lease_();
    session_.use([&](Connection& connection) { create_mysql_table(connection, name_, schema, key); });
  }

  void bind(const Mapping& mapping) override { statements_.emplace(name_, mapping, server_); }

  std::optional<std::string> render(Records& records, uint32_t row) const override {
    statements_->render(records, row);
    const size_t bytes = statements_->frame_bytes() + statements_->row_bytes(records, row);
    if (bytes <= statement_limit_) return {};
    return fmt::format("the record needs a statement of {}, which the server's max_allowed_packet does not allow",
                       counted(bytes, "byte"));
  }

  void transact(const std::function<void()>& work) override {
    constexpr int most_attempts = 8;
    constexpr std::chrono::minutes patience{2};
    const Stopwatch stopwatch;
    for (int attempt = 1;; ++attempt) {
      try {
        session_.use([](Connection& connection) { connection.begin(); });
        work();
        check_lease_();
        session_.use([](Connection& connection) { connection.commit(); });
        return;
      } catch (const sql::SqlError& error) {
        if (error.cause() != sql::SqlError::Cause::conflict) throw without_statement(error);
        if (attempt == most_attempts || stopwatch.elapsed() > patience) throw;
      }
      session_.use([](Connection& connection) { connection.rollback(); });
      std::this_thread::sleep_for(Milliseconds(random_id() % (10 << attempt)));
    }
  }

  [[nodiscard]] size_t capacity(const Records& records, RowList rows) const override {
    // Longer statements are no faster, and the server needs many times their size to parse them.
    const size_t most_bytes = std::min(statement_limit_, 2 * limits::mebibyte);
    size_t bytes = statements_->frame_bytes();
    size_t count = 0;
    for (; count < rows.size(); ++count) {
      bytes += statements_->row_bytes(records, rows[count]);
      if (bytes > most_bytes) break;
    }
    return std::max<size_t>(count, 1);
  }

  void find(const Records& records, RowList rows, std::vector<Match>& matches) override {
    session_.use([&](Connection& connection) {
      const auto found = connection.query(statements_->lookup(records, rows));
      const size_t key_width = found->columns().size() - 1;
      while (found->next()) {
        Match& match = matches.emplace_back(Match{.row = static_cast<uint32_t>(found->integer(0))});
        for (size_t i = 1; i <= key_width; ++i) match.key.emplace_back(found->bytes(i));
      }
    });
  }

  std::optional<Refusal> write(Write write, const Records& records, RowList rows) override {
    try {
      session_.use([&](Connection& connection) { connection.execute(statements_->write(write, records, rows)); });
      return {};
    } catch (const sql::SqlError& error) {
      return Refusal::from(error);
    }
  }

  // Every batch has committed itself.
  void commit() override {}

 private:
  MysqlName name_;
  std::string quoted_name_;
  MysqlVersion server_;
  size_t statement_limit_;
  std::function<void()> check_lease_;
  FencedSession session_;
  std::optional<MysqlStatements> statements_;
};

}  // namespace

std::unique_ptr<Table> open_mysql_table(std::unique_ptr<sql::Connection> connection, MysqlName name,
                                        const LoadRequest& request) {
  return std::make_unique<MysqlTable>(std::move(connection), std::move(name), request);
}

}  // namespace sluice::connectors::tables
