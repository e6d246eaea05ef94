#include "connectors/tables/purge.h"

#include <algorithm>

#include "base/sleep.h"
#include "base/text.h"
#include "connectors/tables/isolate.h"
#include "connectors/tables/table.h"
#include "connectors/tables/undoable.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

using sql::Connection;

/// SQLite nests no more than 1,000 conditions.
constexpr size_t keys_per_statement = 200;

struct Keys {
  /// Row by row.
  std::vector<sql::Param> cells;
  Arena arena;
};

// It walks the table in the order of its key, so that it passes each row once whether or not the ages have an index.
// Rows are deleted by key, so that it waits for no lock on a row that stays.
class Purge {
 public:
  Purge(const Ageing& ageing, const BoundQuery& where, const PurgeSettings& settings, const LoadRequest& request)
      : ageing_(ageing), where_(where), settings_(settings), request_(request), width_(ageing.key.size()) {}

  void check_readable(Connection& connection) const {
    if (ageing_.is_unreadable.empty()) return;
    const auto rows = connection.query(
        fmt::format("SELECT COUNT(*) FROM {} WHERE {}", ageing_.quoted_table, narrowed(ageing_.is_unreadable)),
        where_.params);
    if (!rows->next() || rows->integer(0) == 0) return;
    fail("nothing was deleted, because in {} column {} holds {}. Correct that, or leave such rows out with `where`",
         counted(rows->integer(0), "row"), quoted_value(settings_.column),
         settings_.unit ? "no likely time in this `unit`"
                        : "no date such as 2027-01-31 or 2027-01-31 14:05:00 (numbers need a `unit`)");
  }

  /// Returns whether there may be more.
  bool delete_batch(Connection& connection) {
    const auto batch = static_cast<size_t>(settings_.batch);
    if (width_ == 0) {
      const std::string statement = first_rows_removal(connection.dialect());
      return transact(connection, [&] { return connection.execute(statement, where_.params); }) >= batch;
    }
    keys_ = next_keys(connection);
    if (keys_.cells.empty()) return false;
    const uint64_t refused_before = refused_;
    transact(connection, [&] {
      refused_ = refused_before;
      return delete_keys(connection);
    });
    return keys_.cells.size() == batch * width_;
  }

  void check_none_refused() const {
    if (refused_ != 0) fail("{} could not be deleted. {}", counted(refused_, "old row"), refusal_);
  }

 private:
  [[nodiscard]] std::string narrowed(const std::string& condition) const {
    return where_.text.empty() ? condition : fmt::format("{} AND {}", condition, unindexed(where_.text));
  }

  [[nodiscard]] std::string first_rows_removal(sql::Dialect dialect) const {
    const std::string rows = fmt::format("FROM {} WHERE {}", ageing_.quoted_table, narrowed(ageing_.is_old));
    if (dialect == sql::Dialect::mysql) return fmt::format("DELETE {} LIMIT {}", rows, settings_.batch);
    // Rows of different partitions share a ctid, so the condition is needed twice.
    return fmt::format("DELETE {0} AND ctid = ANY (ARRAY(SELECT ctid {0} LIMIT {1}))", rows, settings_.batch);
  }

  /// Keeps the planner to the key.
  static std::string unindexed(const std::string& condition) {
    return fmt::format("CASE WHEN ({}\n) THEN 1 ELSE 0 END = 1", condition);
  }

  [[nodiscard]] std::vector<std::string> key_names(sql::Dialect dialect) const {
    std::vector<std::string> names(width_);
    std::ranges::transform(ageing_.key, names.begin(),
                           [&](const TableColumn& column) { return sql::quote_name(dialect, column.name); });
    return names;
  }

  /// MySQL uses no index to compare rows of values, and SQLite only part of one unless they are.
  std::string past_last_key(sql::Dialect dialect, std::vector<sql::Param>& params) const {
    const std::vector<std::string> names = key_names(dialect);
    const auto last = std::span(keys_.cells).last(width_);
    if (dialect != sql::Dialect::mysql) {
      params.insert(params.end(), last.begin(), last.end());
      return fmt::format("({}) > ({})", join(names), join(std::vector<std::string>(width_, "?")));
    }
    std::vector<std::string> ranges;
    std::string ties;
    for (size_t part = 0; part < width_; ++part) {
      ranges.push_back(ties + names[part] + " > ?");
      ties += names[part] + " = ? AND ";
      std::ranges::copy(last.first(part + 1), std::back_inserter(params));
    }
    return "(" + join(ranges, " OR ") + ")";
  }

  Keys next_keys(Connection& connection) const {
    const std::string names = join(key_names(connection.dialect()));
    std::vector<sql::Param> params = where_.params;
    std::string condition = narrowed(ageing_.is_old);
    if (!keys_.cells.empty()) condition += " AND " + past_last_key(connection.dialect(), params);
    const auto rows = connection.query(fmt::format("SELECT {0} FROM {1} WHERE {2} ORDER BY {0} LIMIT {3}", names,
                                                   ageing_.quoted_table, condition, settings_.batch),
                                       params);
    Keys keys;
    while (rows->next()) {
      for (size_t part = 0; part < width_; ++part) {
        sql::Param& cell = keys.cells.emplace_back(rows->value(part));
        cell.bytes = keys.arena.copy(Kind::binary, cell.bytes).view();
        if (connection.dialect() != sql::Dialect::mysql) continue;
        // MySQL sends all as text, which it would compare with a number as a double.
        const Family family = ageing_.key[part].family;
        if (family == Family::integer || family == Family::decimal) cell.kind = sql::Param::Kind::decimal;
        if (family == Family::binary) cell.kind = sql::Param::Kind::blob;
      }
    }
    return keys;
  }

  /// A row may have changed since its key was read, so it is judged again.
  uint64_t delete_keys(Connection& connection) {
    const std::string one_key = join(key_names(connection.dialect()), " = ? AND ") + " = ?";
    uint64_t deleted = 0;
    isolate_refusals(keys_.cells.size() / width_, [&](size_t first, size_t& size) {
      size = std::min(size, keys_per_statement);
      std::vector<sql::Param> params = where_.params;
      std::ranges::copy(std::span(keys_.cells).subspan(first * width_, size * width_), std::back_inserter(params));
      try {
        const std::string removal =
            fmt::format("DELETE FROM {} WHERE {} AND ({})", ageing_.quoted_table, narrowed(unindexed(ageing_.is_old)),
                        join(std::vector(size, one_key), " OR "));
        uint64_t count = 0;
        as_one_statement(connection, [&] { count = connection.execute(removal, params); });
        deleted += count;
        return true;
      } catch (const sql::SqlError& error) {
        refusal_ = Refusal::from(error).reason;
        if (size == 1) ++refused_;
        return false;
      }
    });
    return deleted;
  }

  uint64_t transact(Connection& connection, const std::function<uint64_t()>& work) const {
    constexpr int most_attempts = 5;
    for (int attempt = 1;; ++attempt) {
      try {
        connection.begin();
        const uint64_t deleted = work();
        request_.check_lease();
        connection.commit();
        request_.count_deleted(deleted);
        return deleted;
      } catch (const sql::SqlError& error) {
        if (error.cause() != sql::SqlError::Cause::conflict || attempt == most_attempts) throw;
        connection.rollback();
      }
    }
  }

  const Ageing& ageing_;
  const BoundQuery& where_;
  const PurgeSettings& settings_;
  const LoadRequest& request_;
  size_t width_;
  /// Of the latest batch.
  Keys keys_;
  uint64_t refused_ = 0;
  std::string refusal_;
};

}  // namespace

void purge_rows(Session& session, const Ageing& ageing, const BoundQuery& where, const PurgeSettings& settings,
                const LoadRequest& request) {
  Purge purge(ageing, where, settings, request);
  session.use([&](Connection& connection) { purge.check_readable(connection); });
  for (bool has_more = true; has_more;) {
    session.use([&](Connection& connection) { has_more = purge.delete_batch(connection); });
    // After a stop, the next statement throws.
    if (has_more) sleep_unless_stopped(settings.pause, request.run.oversight.stop);
  }
  purge.check_none_refused();
}

}  // namespace sluice::connectors::tables
