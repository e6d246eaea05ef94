#include "connectors/tables/row_source.h"

#include "base/characters.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/unicode.h"

namespace sluice::connectors::tables {
namespace {

class RowSource final : public Source {
 public:
  RowSource(std::unique_ptr<sql::Connection> connection, std::unique_ptr<sql::Rows> rows,
            std::vector<SourceColumn> columns, std::string subject)
      : connection_(std::move(connection)),
        rows_(std::move(rows)),
        columns_(std::move(columns)),
        subject_(std::move(subject)) {
    if (columns_.empty()) fail("{} gives no columns. It must be a SELECT", subject_);
    if (rows_->columns().size() != columns_.size()) fail("the columns of {} changed as it was opened", subject_);
    for (const SourceColumn& column : columns_) schema_.add(column.column);
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  Piece next() override {
    BatchBuilder builder(schema_.size());
    while (!builder.full() && advance()) read_row(builder);
    if (builder.rows() == 0) return {};
    return [this, batch = builder.take()]() mutable {
      check_text(batch);
      return std::move(batch);
    };
  }

  [[nodiscard]] std::string locate(uint32_t line) const override { return fmt::format("{}, row {}", subject_, line); }

 private:
  bool advance() {
    try {
      if (!rows_ || rows_->next()) return rows_ != nullptr;
    } catch (const sql::SqlError& error) {
      throw sql::SqlError(error.cause(),
                          fmt::format("{} broke off after {}: {}", subject_, counted(line_, "row"), error.what()));
    }
    // The snapshot would hold up writers, this job's own loads among them.
    rows_.reset();
    connection_.reset();
    return false;
  }

  void read_row(BatchBuilder& builder) {
    if (++line_ > limits::rows) fail("{} has more than the limit of {}", subject_, counted(limits::rows, "row"));
    size_t bytes = 0;
    for (size_t index = 0; index < columns_.size(); ++index) {
      const Value value = read_cell(index);
      bytes += value.size;
      if (bytes > limits::row_bytes) {
        fail("{}: the row is over the limit of {} MiB", locate(line_), limits::row_bytes / limits::mebibyte);
      }
      builder.add(value);
    }
    builder.end_row(line_);
  }

  Value read_cell(size_t index) {
    const sql::Param sent = rows_->value(index);
    if (sent.kind == sql::Param::Kind::null) return Value::null();
    try {
      const Value value = columns_[index].decode(sent, scratch_);
      if (value.size > limits::field_bytes) {
        fail("is over the limit of {} MiB for one value", limits::field_bytes / limits::mebibyte);
      }
      return value;
    } catch (const Error& error) {
      fail("{}: column {} {}", locate(line_), quoted_value(schema_[index].name), error.what());
    }
  }

  void check_text(const Batch& batch) const {
    for (size_t index = 0; index < batch.width(); ++index) {
      for (size_t row = 0; row < batch.rows(); ++row) {
        const Value value = batch.at(row, index);
        if (value.kind == Kind::binary || is_ascii(value.view()) || !formats::find_invalid_utf8(value.view())) continue;
        fail("{}: column {} is not valid UTF-8. Correct it, or cast it to bytes in a `query`", locate(batch.lines[row]),
             quoted_value(schema_[index].name));
      }
    }
  }

  std::unique_ptr<sql::Connection> connection_;
  std::unique_ptr<sql::Rows> rows_;
  std::vector<SourceColumn> columns_;
  std::string subject_;
  Schema schema_;
  std::string scratch_;
  uint32_t line_ = 0;
};

}  // namespace

// A scalar stays JSON text, which keeps "1" apart from 1, and null from NULL. So does a document of several lines,
// which could not be written as it is into one line of JSON.
Value decode_json(const sql::Param& sent, std::string& /*scratch*/) {
  const bool is_nested = sent.bytes.starts_with('{') || sent.bytes.starts_with('[');
  const bool is_one_line = sent.bytes.find_first_of("\r\n") == std::string_view::npos;
  return Value::of(is_nested && is_one_line ? Kind::json : Kind::text, sent.bytes);
}

std::unique_ptr<Source> stream_source(std::unique_ptr<sql::Connection> connection, std::unique_ptr<sql::Rows> rows,
                                      std::vector<SourceColumn> columns, std::string subject) {
  return std::make_unique<RowSource>(std::move(connection), std::move(rows), std::move(columns), std::move(subject));
}

}  // namespace sluice::connectors::tables
