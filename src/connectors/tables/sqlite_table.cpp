#include "connectors/tables/sqlite_table.h"

#include <map>

#include "base/text.h"
#include "connectors/tables/ledger.h"
#include "connectors/tables/sqlite_schema.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

std::string key_test(const TableColumn& column, size_t place) {
  const std::string name =
      sqlite_name(column.name) + (column.collation.empty() ? "" : " COLLATE " + sqlite_name(column.collation));
  if (column.family != Family::untyped) return fmt::format("{} = ?{}", name, place);
  // Such a column tells 7 from '7', which are one key to a job.
  return fmt::format(
      "{0} IN (?{1}, CAST(?{1} AS TEXT), iif(CAST(CAST(?{1} AS INTEGER) AS TEXT) = ?{1}, CAST(?{1} AS INTEGER), NULL))",
      name, place);
}

// Statements are cheap here, so each carries one row. Placeholder N is the row's Nth cell, and constants follow.
class SqliteTable final : public Table {
 public:
  SqliteTable(std::unique_ptr<sql::Connection> connection, std::string name, std::function<void()> check_lease)
      : connection_(std::move(connection)),
        name_(std::move(name)),
        quoted_name_(sqlite_name(name_)),
        check_lease_(std::move(check_lease)) {
    connection_->execute("PRAGMA foreign_keys = ON");
    connection_->execute("PRAGMA cache_size = -16384");
    connection_->begin();
  }

  [[nodiscard]] sql::Dialect dialect() const override { return sql::Dialect::sqlite; }
  [[nodiscard]] const std::string& quoted_name() const override { return quoted_name_; }

  std::optional<TableShape> describe() override {
    const auto shape = describe_sqlite_table(*connection_, name_);
    if (!shape) return {};
    if (!shape->is_plain_table) fail("{} is a view or a virtual table. Load into a plain table", quoted_name_);
    has_triggers_ = shape->has_triggers;
    // Only where needed, since it also overrides what the statements of triggers say.
    on_conflict_ = shape->resolves_conflicts ? " OR ABORT" : "";
    return TableShape{shape->columns, shape->unique_indexes};
  }

  void create(const Schema& schema, std::span<const size_t> key) override {
    connection_->execute(fmt::format("CREATE TABLE {} {}", quoted_name_, sqlite_definition(schema, key)));
  }

  void bind(const Mapping& mapping) override {
    mapping_ = &mapping;
    std::vector<std::string> names;
    std::vector<std::string> tests;
    for (size_t i = 0; i < mapping.key_width; ++i) {
      const TableColumn& column = mapping.columns[i];
      names.push_back(sqlite_name(column.name));
      tests.push_back(key_test(column, i + 1));
      if (column.family == Family::untyped && connection_->query("SELECT 1 FROM " + quoted_name_)->next()) {
        index_spots_known_keys_ = false;
      }
    }
    by_key_ = join(tests, " AND ");
    lookup_ = fmt::format("SELECT {} FROM {} WHERE {}", join(names), quoted_name_, by_key_);
  }

  std::optional<std::string> render(Records& /*records*/, uint32_t /*row*/) const override { return {}; }

  std::vector<uint32_t> insert_new(const Records& records, RowList rows) override {
    while (index_spots_known_keys_ && !rows.empty() && !write(Write::insert, records, rows.first(1)))
      rows = rows.subspan(1);
    return {rows.begin(), rows.end()};
  }

  void transact(const std::function<void()>& work) override { work(); }

  [[nodiscard]] size_t capacity(const Records& /*records*/, RowList /*rows*/) const override { return 1; }

  void find(const Records& records, RowList rows, std::vector<Match>& matches) override {
    const auto key = records.row(rows[0]).first(mapping_->key_width);
    params_.assign(key.begin(), key.end());
    const auto found = connection_->query(lookup_, params_);
    if (!found->next()) return;
    Match& match = matches.emplace_back(Match{.row = rows[0]});
    for (size_t i = 0; i < key.size(); ++i) {
      const sql::Param part = found->value(i);
      // SQLite's own text for a double has too few digits to tell keys apart.
      match.key.emplace_back(part.kind == sql::Param::Kind::real ? fmt::format("{}", part.real)
                                                                 : std::string(found->bytes(i)));
    }
  }

  std::optional<Refusal> write(Write write, const Records& records, RowList rows) override {
    const auto cells = records.row(rows[0]);
    params_.assign(cells.begin(), cells.end());
    for (const Assignment& constant : Written::by(write, *mapping_).constants) params_.push_back(constant.value);
    std::string& statement = statements_[write];
    if (statement.empty()) statement = statement_for(write, records.width);
    if (!has_triggers_) return attempt(write, statement);

    // A trigger can fail and keep half of its work. If it ended the whole transaction, the savepoint is gone too.
    connection_->execute("SAVEPOINT record");
    auto refusal = attempt(write, statement);
    if (refusal) undo(*refusal);
    connection_->execute("RELEASE record");
    return refusal;
  }

  std::string seal(const std::string& delivery) override {
    connection_->execute(ledger_definition(dialect(), ledger_name));
    enter_in_ledger(*connection_, delivery);
    if (has_turn_to_purge(delivery)) purge_ledger(*connection_, delivery);
    return delivery;
  }

  void commit() override {
    check_lease_();
    connection_->commit();
  }

 private:
  std::optional<Refusal> attempt(Write write, const std::string& statement) {
    try {
      // A cascade may already have deleted the row.
      if (connection_->execute(statement, params_) > 0 || (write == Write::erase && !row_exists())) return {};
      return Refusal{.reason = "a trigger of the table ignored it"};
    } catch (const sql::SqlError& error) {
      return Refusal::from(error);
    }
  }

  bool row_exists() { return connection_->query(lookup_, params_)->next(); }

  void undo(const Refusal& refusal) {
    try {
      connection_->execute("ROLLBACK TO record");
    } catch (const sql::SqlError&) {
      fail("a trigger on table {} rolled the whole load back: {}", quoted_name_, refusal.reason);
    }
  }

  [[nodiscard]] std::string statement_for(Write write, size_t width) const {
    if (write == Write::erase) return fmt::format("DELETE FROM {} WHERE {}", quoted_name_, by_key_);
    std::vector<std::string> names;
    std::vector<std::string> places;
    const auto add = [&](const std::string& name, size_t place) {
      names.push_back(sqlite_name(name));
      places.push_back(fmt::format("?{}", place + 1));
    };
    const Written written = Written::by(write, *mapping_);
    for (size_t i = written.first; i < width; ++i) add(mapping_->columns[i].name, i);
    for (size_t i = 0; i < written.constants.size(); ++i) add(written.constants[i].column, width + i);
    if (write == Write::insert) {
      return fmt::format("INSERT{} INTO {} ({}) VALUES ({})", on_conflict_, quoted_name_, join(names), join(places));
    }
    return fmt::format("UPDATE{} {} SET ({}) = ({}) WHERE {}", on_conflict_, quoted_name_, join(names), join(places),
                       by_key_);
  }

  std::unique_ptr<sql::Connection> connection_;
  std::string name_;
  std::string quoted_name_;
  std::function<void()> check_lease_;
  bool has_triggers_ = false;
  bool index_spots_known_keys_ = true;
  std::string on_conflict_;
  const Mapping* mapping_ = nullptr;
  std::string by_key_;
  std::string lookup_;
  std::map<Write, std::string> statements_;
  std::vector<sql::Param> params_;
};

}  // namespace

std::unique_ptr<Table> open_sqlite_table(std::unique_ptr<sql::Connection> connection, std::string name,
                                         std::function<void()> check_lease) {
  return std::make_unique<SqliteTable>(std::move(connection), std::move(name), std::move(check_lease));
}

}  // namespace sluice::connectors::tables
