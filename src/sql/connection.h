#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace sluice::sql {

/// `mysql` covers MariaDB.
enum class Dialect { sqlite, mysql, postgres };

/// A database's refusal or failure.
class SqlError : public Error {
 public:
  enum class Cause {
    conflict,   ///< A deadlock or a lock that did not come free. The whole transaction can be run again.
    duplicate,  ///< A unique index already has the value.
    bad_data,   ///< A value broke a type, constraint or trigger.
    missing_table,
    disconnected,  ///< The statement may or may not have taken effect.
    other,
  };

  SqlError(Cause cause, const std::string& message) : Error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// A value for a `?`. It views its text, so it lives no longer than the call.
struct Param {
  enum class Kind { null, integer, real, decimal, text, blob };

  // Implicit, so that a call can list plain values.
  Param(std::nullptr_t) {}
  Param(std::integral auto number) : kind(Kind::integer), integer(static_cast<int64_t>(number)) {}
  Param(std::string_view text) : kind(Kind::text), bytes(text) {}
  Param(const std::string& text) : kind(Kind::text), bytes(text) {}
  Param(const char* text) : kind(Kind::text), bytes(text) {}

  static Param blob(std::string_view bytes) {
    Param param(bytes);
    param.kind = Kind::blob;
    return param;
  }

  /// Only SQLite takes an infinite one.
  static Param floating(double number) {
    Param param(nullptr);
    param.kind = Kind::real;
    param.real = number;
    return param;
  }

  /// A number that must not pass through a double: digits, perhaps with a minus sign and a point.
  static Param decimal(std::string_view digits) {
    Param param(digits);
    param.kind = Kind::decimal;
    return param;
  }

  Kind kind = Kind::null;
  int64_t integer = 0;
  double real = 0;
  std::string_view bytes;
};

/// A view of a statement's values: a list in braces, or a vector.
struct Params : std::span<const Param> {
  Params() = default;
  Params(std::initializer_list<Param> list) : span(list.begin(), list.size()) {}
  Params(const std::vector<Param>& list) : span(list) {}
};

struct ResultColumn {
  std::string name;
  /// In lower case. SQLite gives the declared type, or "" for an expression. MySQL gives a type that holds every
  /// value of the column, such as "decimal(10,2)" or "int unsigned"; ENUM and SET count as text.
  std::string type;
};

/// A streamed result. It must be destroyed before its connection is used again.
class Rows {
 public:
  virtual ~Rows() = default;

  /// Moves to the next row. False means that the result is proved whole; a broken stream throws.
  virtual bool next() = 0;

  /// Columns count from 0. Bytes last until the next row; NULL reads as 0 or "".
  [[nodiscard]] virtual bool is_null(size_t column) = 0;
  [[nodiscard]] virtual int64_t integer(size_t column) = 0;
  [[nodiscard]] virtual std::string_view bytes(size_t column) = 0;
  /// The value as the database holds it. MySQL sends everything but NULL as text.
  [[nodiscard]] virtual Param value(size_t column) = 0;

  /// Only before the result has ended.
  [[nodiscard]] virtual std::vector<ResultColumn> columns() = 0;
};

/// One session, used by one thread at a time. Outside a transaction each statement commits by itself.
/// Failures throw SqlError. It never reconnects.
class Connection {
 public:
  virtual ~Connection() = default;

  [[nodiscard]] virtual Dialect dialect() const = 0;

  /// Runs one statement. Returns the count of rows that it matched, changed or not.
  virtual uint64_t execute(std::string_view statement, Params params = {}) = 0;
  virtual std::unique_ptr<Rows> query(std::string_view statement, Params params = {}) = 0;
  virtual int64_t last_insert_id() = 0;

  /// Starts a transaction that will write: READ COMMITTED on MySQL, IMMEDIATE on SQLite.
  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void rollback() = 0;

  /// Ends the statement in progress, and the session's use. It may be called from any thread, and does not wait.
  virtual void interrupt() noexcept {}

  /// The size of the longest statement that the database takes, with its values.
  [[nodiscard]] virtual size_t statement_limit() const = 0;
};

}  // namespace sluice::sql
