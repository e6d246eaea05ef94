#include <cppconn/connection.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/clock.h"
#include "base/text.h"
#include "sql/mysql_link.h"

namespace sluice::sql {
namespace {

std::string type_of(::sql::ResultSetMetaData& result, unsigned column) {
  std::string name = ascii_lower(result.getColumnTypeName(column).asStdString());
  name.resize(std::min(name.size(), name.find(" zerofill")));
  const std::string base = name.substr(0, name.find(' '));
  if (base == "decimal") {
    constexpr unsigned most_digits = 65;
    // The width may count a sign and a point, which only leaves room to spare.
    const unsigned scale = std::min(result.getScale(column), 30U);
    return fmt::format("decimal({},{})", std::min(result.getColumnDisplaySize(column), most_digits), scale);
  }
  if (base == "datetime" || base == "timestamp" || base == "time") return base + "(6)";
  // The connector predates JSON and VECTOR, and only JSON can be this wide.
  if (base == "unknown") return result.getColumnDisplaySize(column) > UINT16_MAX ? "json" : "longblob";
  if (base == "bit") return "bit(64)";
  if (base.ends_with("blob") || base.ends_with("binary")) return "longblob";
  if (base.ends_with("text") || base.ends_with("char") || base == "enum" || base == "set" || base == "null") {
    return "longtext";
  }
  return name;
}

class MysqlRows final : public Rows {
 public:
  MysqlRows(MysqlLink& link, std::string_view statement) : link_(link), statement_(link.connector().createStatement()) {
    statement_->setResultSetType(::sql::ResultSet::TYPE_FORWARD_ONLY);
    if (!statement_->execute(::sql::SQLString(statement.data(), statement.size()))) return;
    result_.reset(statement_->getResultSet());
    cells_.resize(result_->getMetaData()->getColumnCount());
  }

  // The connector reads all that is left of a stream, which may take hours.
  ~MysqlRows() override {
    constexpr Milliseconds patience{200};
    const Stopwatch stopwatch;
    try {
      while (result_ && result_->next()) {
        if (stopwatch.elapsed() < patience) continue;
        link_.interrupt();
        return;
      }
    } catch (const ::sql::SQLException&) {
      link_.interrupt();
    }
  }

  bool next() override {
    try {
      if (result_ && result_->next()) {
        ++row_;
        return true;
      }
    } catch (const ::sql::SQLException& error) {
      link_.raise(error);
    }
    result_.reset();
    if (!proved_) link_.prove_stream_whole();
    proved_ = true;
    return false;
  }

  bool is_null(size_t column) override { return result_->isNull(static_cast<uint32_t>(column + 1)); }
  int64_t integer(size_t column) override { return result_->getInt64(static_cast<uint32_t>(column + 1)); }

  std::string_view bytes(size_t column) override {
    Cell& cell = cells_[column];
    if (std::exchange(cell.row, row_) != row_) {
      // The connector has just copied the bytes, so take its string instead of copying them again.
      cell.bytes = std::move(*result_->getString(static_cast<uint32_t>(column + 1)).operator->());
    }
    return cell.bytes;
  }

  Param value(size_t column) override {
    const std::string_view text = bytes(column);
    return text.empty() && is_null(column) ? Param(nullptr) : Param(text);
  }

  std::vector<ResultColumn> columns() override {
    std::vector<ResultColumn> all;
    try {
      for (unsigned column = 1; column <= cells_.size(); ++column) {
        ::sql::ResultSetMetaData& result = *result_->getMetaData();
        all.push_back({result.getColumnLabel(column).asStdString(), type_of(result, column)});
      }
    } catch (const ::sql::SQLException& error) {
      link_.raise(error);
    }
    return all;
  }

 private:
  struct Cell {
    std::string bytes;
    uint64_t row = 0;
  };

  MysqlLink& link_;
  std::unique_ptr<::sql::Statement> statement_;
  std::unique_ptr<::sql::ResultSet> result_;
  std::vector<Cell> cells_;
  uint64_t row_ = 0;
  bool proved_ = false;
};

}  // namespace

std::unique_ptr<Rows> stream_rows(MysqlLink& link, std::string_view statement) {
  link.forget_errors();
  try {
    return std::make_unique<MysqlRows>(link, statement);
  } catch (const ::sql::SQLException& error) {
    link.raise(error);
  }
}

}  // namespace sluice::sql
