#include "connectors/tables/script_sink.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/log.h"
#include "connectors/tables/ledger.h"
#include "connectors/tables/undoable.h"
#include "sql/scan.h"

namespace sluice::connectors::tables {
namespace {

using sql::Connection;
using Cause = sql::SqlError::Cause;

/// One record's statements, or why it has none.
struct Order {
  std::vector<BoundQuery> queries;
  std::string fault;
};

struct Affected {
  uint64_t updated = 0;
  uint64_t deleted = 0;
};

/// MySQL reports the failure of ANALYZE TABLE and its kin only in their result.
void maintain_table(Connection& connection, const BoundQuery& query) {
  enum Field { table = 0, kind = 2, message = 3, fields = 4 };
  const auto rows = connection.query(query.text, query.params);
  if (rows->columns().size() != fields) return;
  while (rows->next()) {
    if (ascii_lower(rows->bytes(kind)) != "error") continue;
    throw sql::SqlError(Cause::other, fmt::format("{}: {}", rows->bytes(table), rows->bytes(message)));
  }
}

void execute(Connection& connection, const std::string& verb, const BoundQuery& query, Affected& affected) {
  if (verb == "analyze" || verb == "optimize" || verb == "repair" || verb == "check") {
    return maintain_table(connection, query);
  }
  const uint64_t rows = connection.execute(query.text, query.params);
  if (verb == "delete") affected.deleted += rows;
  if (verb == "update" || verb == "insert" || verb == "replace" || verb == "merge" || verb == "call")
    affected.updated += rows;
}

class ScriptSink final : public Sink {
 public:
  ScriptSink(std::unique_ptr<Session> session, BoundScript script, bool is_atomic, LoadRequest request)
      : session_(std::move(session)), script_(std::move(script)), is_atomic_(is_atomic), request_(std::move(request)) {}

  Delivery upsert(const Changes& changes) override {
    std::vector<Order> orders(changes.size());
    for (size_t row = 0; row < orders.size(); ++row) {
      try {
        orders[row].queries = script_.fill(changes.after, row);
      } catch (const Error& error) {
        orders[row].fault = error.what();
      }
    }
    return [this, orders = std::move(orders)] {
      if (is_atomic_ && !has_begun_) begin();
      std::vector<Verdict> verdicts;
      for (uint32_t row = 0; row < orders.size(); ++row) {
        std::string fault = orders[row].fault;
        if (fault.empty()) session_->use([&](Connection& connection) { fault = attempt(connection, orders[row]); });
        if (!fault.empty()) verdicts.push_back({.row = row, .reason = std::move(fault)});
      }
      return verdicts;
    };
  }

  Delivery remove(const Changes& /*changes*/) override { fail("a load with `sql` takes no deletes"); }

  std::string seal() override {
    if (ticket_.empty()) return {};
    try {
      session_->use([&](Connection& connection) { enter_in_ledger(connection, ticket_); });
    } catch (const sql::SqlError& error) {
      // An account may read the ledger and not write it. Only MySQL is sure to keep the transaction after that.
      if (error.cause() != Cause::other || script_.dialect() != sql::Dialect::mysql) throw;
      log::write(log::Level::debug, error.what());
      ticket_.clear();
    }
    return ticket_;
  }

  void commit() override {
    if (!has_begun_) return;
    session_->use([&](Connection& connection) {
      request_.check_lease();
      connection.commit();
      report();
      if (!ticket_.empty() && has_turn_to_purge(request_.delivery)) try_to_purge_ledger(connection, ticket_);
    });
  }

 private:
  void begin() {
    ticket_ = session_->open_ledger(request_.delivery);
    session_->use([&](Connection& connection) { connection.begin(); });
    has_begun_ = true;
  }

  /// Returns why the record was refused, or "".
  std::string attempt(Connection& connection, const Order& order) {
    // On MySQL, a statement that is refused for its values undoes itself, and nothing else.
    const bool undoes_itself =
        script_.dialect() == sql::Dialect::mysql && order.queries.size() == 1 && !script_.takes_names_from_records();
    const bool has_savepoint = is_atomic_ && !undoes_itself;
    const Affected before = affected_;
    std::string fault;
    if (has_savepoint) connection.execute("SAVEPOINT sluice_record");
    try {
      is_atomic_ ? with_constraints_checked(connection, [&] { run(connection, order); }) : run(connection, order);
    } catch (const sql::SqlError& error) {
      const bool has_values = !std::ranges::all_of(order.queries, &std::vector<sql::Param>::empty, &BoundQuery::params);
      fault = has_values ? sql::without_statement(error).what() : error.what();
      if (!is_records_fault(error.cause()) || !undo(connection, has_savepoint)) throw Error(fault);
      affected_ = is_atomic_ ? before : Affected{};
    }
    if (has_savepoint) connection.execute("RELEASE SAVEPOINT sluice_record");
    return fault;
  }

  [[nodiscard]] bool is_records_fault(Cause cause) const {
    switch (cause) {
      case Cause::bad_data:
      case Cause::duplicate: return true;
      // It may have undone the whole transaction.
      case Cause::conflict: return !is_atomic_;
      case Cause::disconnected: return false;
      default: return script_.takes_names_from_records();
    }
  }

  /// False if more than the record has been undone, as by a trigger's RAISE(ROLLBACK).
  bool undo(Connection& connection, bool has_savepoint) const {
    try {
      if (has_savepoint) connection.execute("ROLLBACK TO SAVEPOINT sluice_record");
      if (!is_atomic_) connection.rollback();
      return true;
    } catch (const sql::SqlError&) {
      return false;
    }
  }

  void run(Connection& connection, const Order& order) {
    bool is_open = false;
    for (size_t index = 0; index < order.queries.size(); ++index) {
      const Statement& statement = script_.statements()[index];
      if (!is_atomic_) is_open = set_transaction(connection, is_open, statement);
      try {
        execute(connection, statement.verb, order.queries[index], affected_);
      } catch (Error& error) {
        if (order.queries.size() > 1) error.place_in(fmt::format("statement {}", index + 1));
        throw;
      }
    }
    if (is_open) end_transaction(connection);
  }

  /// Gives neighbouring statements one transaction, as far as they allow. Returns whether one is open now.
  bool set_transaction(Connection& connection, bool is_open, const Statement& next) {
    // PostgreSQL lets a procedure commit only if it was called outside a transaction.
    const bool wants_one = next.can_be_undone(connection.dialect()) ||
                           (next.verb == "call" && connection.dialect() != sql::Dialect::postgres);
    if (is_open && !wants_one) end_transaction(connection);
    if (!is_open) request_.check_lease();
    if (!is_open && wants_one) connection.begin();
    return wants_one;
  }

  void end_transaction(Connection& connection) {
    request_.check_lease();
    connection.commit();
    report();
  }

  void report() {
    const Affected affected = std::exchange(affected_, {});
    request_.count_updated(affected.updated);
    request_.count_deleted(affected.deleted);
  }

  std::unique_ptr<Session> session_;
  BoundScript script_;
  bool is_atomic_;
  LoadRequest request_;
  bool has_begun_ = false;
  std::string ticket_;
  /// Since the last commit.
  Affected affected_;
};

}  // namespace

std::unique_ptr<Sink> open_script_sink(std::unique_ptr<Session> session, BoundScript script, bool is_atomic,
                                       const LoadRequest& request) {
  return std::make_unique<ScriptSink>(std::move(session), std::move(script), is_atomic, request);
}

}  // namespace sluice::connectors::tables
