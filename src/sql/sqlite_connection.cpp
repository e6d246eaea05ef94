#include <sqlite3.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <system_error>
#include <thread>
#include <unordered_map>
#include <utility>

#include "base/ascii.h"
#include "base/clock.h"
#include "sql/connect.h"
#include "sql/scan.h"

namespace sluice::sql {
namespace {

using Statement = std::shared_ptr<sqlite3_stmt>;

SqlError::Cause cause_of_result(int code, std::string_view message) {
  using enum SqlError::Cause;
  if (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_ROWID) {
    return duplicate;
  }
  switch (code & 0xff) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED: return conflict;
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG: return bad_data;
    default: return message.starts_with("no such table") ? missing_table : other;
  }
}

class Database {
 public:
  Database(std::string path, int flags) : path_(std::move(path)) {
    // SQLite would read a name that starts with "file:" as a URI.
    const std::string name = path_.starts_with("file:") ? "./" + path_ : path_;
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2(name.c_str(), &opened, flags, nullptr);
    handle_.reset(opened);
    check(code);
  }

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }

  void check(int code) const {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
    std::string message = sqlite3_errmsg(handle());
    const SqlError::Cause cause = cause_of_result(sqlite3_extended_errcode(handle()), message);
    if (sqlite3_extended_errcode(handle()) == SQLITE_CONSTRAINT_TRIGGER) message.insert(0, raised_opening);
    const int primary = code & 0xff;
    if (primary == SQLITE_BUSY) message += ": another process holds its lock and did not let go in time";
    if (const int number = sqlite3_system_errno(handle());
        number != 0 && (primary == SQLITE_CANTOPEN || primary == SQLITE_IOERR)) {
      message += ": " + std::generic_category().message(number);
    }
    refuse(cause, message);
  }

  [[noreturn]] void refuse(SqlError::Cause cause, std::string_view message) const {
    throw SqlError(cause, fmt::format("SQLite {}: {}", path_, message));
  }

 private:
  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> handle_{nullptr, sqlite3_close_v2};
};

int bind(sqlite3_stmt* statement, int place, const Param& param, sqlite3_destructor_type lifetime) {
  // A null pointer would bind NULL.
  const char* data = param.bytes.empty() ? "" : param.bytes.data();
  switch (param.kind) {
    case Param::Kind::integer: return sqlite3_bind_int64(statement, place, param.integer);
    case Param::Kind::real: return sqlite3_bind_double(statement, place, param.real);
    case Param::Kind::decimal:
    case Param::Kind::text:
      return sqlite3_bind_text64(statement, place, data, param.bytes.size(), lifetime, SQLITE_UTF8);
    case Param::Kind::blob: return sqlite3_bind_blob64(statement, place, data, param.bytes.size(), lifetime);
    default: return sqlite3_bind_null(statement, place);
  }
}

/// One use of a cached statement, which it leaves reset.
class SqliteRows final : public Rows {
 public:
  SqliteRows(const Database& database, Statement statement) : database_(database), statement_(std::move(statement)) {}
  ~SqliteRows() override { sqlite3_reset(statement_.get()); }

  /// Runs to the first row, so that a statement takes effect or fails whether or not it is read.
  void start(Params params, sqlite3_destructor_type lifetime) {
    if (std::cmp_not_equal(sqlite3_bind_parameter_count(statement_.get()), params.size())) {
      database_.refuse(SqlError::Cause::other, "a statement has not as many values as placeholders");
    }
    int place = 0;
    for (const Param& param : params) database_.check(bind(statement_.get(), ++place, param, lifetime));
    step();
  }

  bool next() override {
    if (std::exchange(started_, true) && code_ == SQLITE_ROW) step();
    database_.check(code_);
    return code_ == SQLITE_ROW;
  }

  bool is_null(size_t column) override { return sqlite3_value_type(cell(column)) == SQLITE_NULL; }
  int64_t integer(size_t column) override { return sqlite3_value_int64(cell(column)); }

  std::string_view bytes(size_t column) override {
    sqlite3_value* held = cell(column);
    const void* data = sqlite3_value_type(held) == SQLITE_BLOB ? sqlite3_value_blob(held) : sqlite3_value_text(held);
    return {static_cast<const char*>(data), static_cast<size_t>(sqlite3_value_bytes(held))};
  }

  Param value(size_t column) override {
    switch (sqlite3_value_type(cell(column))) {
      case SQLITE_INTEGER: return integer(column);
      case SQLITE_FLOAT: return Param::floating(sqlite3_value_double(cell(column)));
      case SQLITE_TEXT: return bytes(column);
      case SQLITE_BLOB: return Param::blob(bytes(column));
      default: return nullptr;
    }
  }

  std::vector<ResultColumn> columns() override {
    std::vector<ResultColumn> all;
    for (int i = 0; i < sqlite3_column_count(statement_.get()); ++i) {
      const char* type = sqlite3_column_decltype(statement_.get(), i);
      all.push_back({sqlite3_column_name(statement_.get(), i), ascii_lower(type == nullptr ? "" : type)});
    }
    return all;
  }

 private:
  void step() {
    code_ = sqlite3_step(statement_.get());
    // The statement compiled, so this is a function refusing a value, as in a CHECK or a generated column.
    if (code_ == SQLITE_ERROR && sqlite3_bind_parameter_count(statement_.get()) > 0 &&
        sqlite3_stmt_readonly(statement_.get()) == 0) {
      database_.refuse(SqlError::Cause::bad_data, sqlite3_errmsg(database_.handle()));
    }
    database_.check(code_);
  }

  sqlite3_value* cell(size_t column) { return sqlite3_column_value(statement_.get(), static_cast<int>(column)); }

  const Database& database_;
  Statement statement_;
  int code_ = SQLITE_DONE;
  bool started_ = false;
};

int flags_for(SqliteOptions::Access access) {
  const int common = SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
  if (access == SqliteOptions::Access::read) return common | SQLITE_OPEN_READONLY;
  return common | SQLITE_OPEN_READWRITE | (access == SqliteOptions::Access::create ? SQLITE_OPEN_CREATE : 0);
}

class SqliteConnection final : public Connection {
 public:
  SqliteConnection(const std::string& path, const SqliteOptions& options)
      : database_(path, flags_for(options.access)), lock_wait_(options.lock_wait) {
    constexpr int steps_between_checks = 100'000;
    // sqlite3_interrupt ends neither a wait for a lock nor a statement that is about to start.
    sqlite3_busy_handler(database_.handle(), wait_for_lock, this);
    sqlite3_progress_handler(database_.handle(), steps_between_checks, is_interrupted, this);
    // Otherwise a misspelt "name" is read as a string.
    sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_DQS_DDL, 0, nullptr);
    // ATTACH and VACUUM INTO would reach other files.
    if (options.access == SqliteOptions::Access::read) sqlite3_limit(database_.handle(), SQLITE_LIMIT_ATTACHED, 0);
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::sqlite; }

  uint64_t execute(std::string_view statement, Params params = {}) override {
    const int64_t before = sqlite3_total_changes64(database_.handle());
    SqliteRows rows(database_, prepared(statement));
    rows.start(params, SQLITE_STATIC);
    while (rows.next()) continue;
    // The count is that of the last write, which may be an earlier statement.
    return sqlite3_total_changes64(database_.handle()) == before ? 0 : sqlite3_changes64(database_.handle());
  }

  std::unique_ptr<Rows> query(std::string_view statement, Params params = {}) override {
    auto rows = std::make_unique<SqliteRows>(database_, prepared(statement));
    rows->start(params, SQLITE_TRANSIENT);  // NOLINT(performance-no-int-to-ptr): SQLite's own constant.
    return rows;
  }

  int64_t last_insert_id() override { return sqlite3_last_insert_rowid(database_.handle()); }

  void begin() override { execute("BEGIN IMMEDIATE"); }
  void commit() override { execute("COMMIT"); }
  void rollback() override {
    // Some failures have already rolled the transaction back.
    if (sqlite3_get_autocommit(database_.handle()) == 0) execute("ROLLBACK");
  }

  void interrupt() noexcept override {
    interrupted_ = true;
    sqlite3_interrupt(database_.handle());
  }

  [[nodiscard]] size_t statement_limit() const override {
    return sqlite3_limit(database_.handle(), SQLITE_LIMIT_LENGTH, -1);
  }

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  static int is_interrupted(void* connection) {
    return static_cast<SqliteConnection*>(connection)->interrupted_ ? 1 : 0;
  }

  /// Returns whether to try again.
  static int wait_for_lock(void* connection, int attempts) {
    constexpr int longest_pause = 20;
    auto& self = *static_cast<SqliteConnection*>(connection);
    if (attempts == 0) self.waiting_ = {};
    if (self.interrupted_ || self.waiting_.elapsed() >= self.lock_wait_) return 0;
    std::this_thread::sleep_for(Milliseconds(std::min(attempts + 1, longest_pause)));
    return 1;
  }

  /// Compiles the first statement of `text`, and removes it from there. Null if there are only comments.
  Statement compile_first(std::string_view& text) {
    sqlite3_stmt* compiled = nullptr;
    const char* tail = nullptr;
    database_.check(sqlite3_prepare_v3(database_.handle(), text.data(), static_cast<int>(text.size()),
                                       SQLITE_PREPARE_PERSISTENT, &compiled, &tail));
    text.remove_prefix(tail - text.data());
    return {compiled, sqlite3_finalize};
  }

  Statement prepared(std::string_view text) {
    constexpr size_t most_cached = 256;
    const auto found = cache_.find(text);
    if (found != cache_.end() && found->second.use_count() == 1) return found->second;

    std::string_view rest = text;
    Statement statement = compile_first(rest);
    if (!statement || (!rest.empty() && compile_first(rest))) {
      database_.refuse(SqlError::Cause::other, "expected exactly one statement");
    }
    if (cache_.size() >= most_cached) cache_.clear();
    // Some pragmas act when they are compiled.
    if (!text.starts_with("PRAGMA")) cache_.emplace(text, statement);
    return statement;
  }

  Database database_;
  Milliseconds lock_wait_;
  Stopwatch waiting_;
  std::atomic<bool> interrupted_ = false;
  std::unordered_map<std::string, Statement, TextHash, std::equal_to<>> cache_;
};

}  // namespace

std::unique_ptr<Connection> open_sqlite(const std::string& path, const SqliteOptions& options) {
  return std::make_unique<SqliteConnection>(path, options);
}

}  // namespace sluice::sql
