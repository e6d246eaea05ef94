#include <algorithm>

#include "base/error.h"
#include "formats/base64.h"
#include "formats/csv_cursor.h"
#include "formats/encoder.h"
#include "formats/flagged_batch.h"

namespace sluice::formats {
namespace {

constexpr std::string_view op_column = "_op";

char* write_quoted(char* out, std::string_view text) {
  *out++ = '"';
  for (const char byte : text) {
    *out++ = byte;
    if (byte == '"') *out++ = byte;
  }
  *out++ = '"';
  return out;
}

bool is_padded(std::string_view text) { return trim_padding(text).size() != text.size(); }

/// A quick test that is true of every value that is padded or empty.
bool may_be_padded(Value value) {
  if (value.size == 0) return true;
  const char first = value.data[0];
  const char last = value.data[value.size - 1];
  return first == ' ' || last == ' ' || first == no_break_space.front() || last == no_break_space.back();
}

class CsvEncoder : public Encoder {
 public:
  CsvEncoder(const Layout& layout, Content content, char delimiter)
      : names_(layout.schema.names()), has_op_(content == Content::changes), delimiter_(delimiter) {
    if (!has_op_) return;
    if (layout.schema.find(op_column)) {
      fail("a CSV of changes has a column {} of its own; leave that one out with `columns`", op_column);
    }
    names_.emplace(names_.begin(), op_column);
  }

  [[nodiscard]] std::string opening() const override {
    // Every delimiter that a reader may try is quoted, so that the header shows which is meant.
    const std::string special = std::string(",;\t|\"\r\n") + delimiter_;
    Buffer header;
    for (const std::string& name : names_) {
      if (!header.empty()) header.push_back(delimiter_);
      if (name.empty() || is_padded(name) || name.find_first_of(special) != std::string::npos) {
        header.commit(write_quoted(header.reserve(2 * name.size() + 2), name));
      } else {
        header.append(name);
      }
    }
    header.push_back('\n');
    return std::string(header.view());
  }

  [[nodiscard]] Buffer encode(const Changes& changes) const override {
    constexpr size_t op_bytes = 8;
    const FlaggedBatch records(changes.records(), delimiter_);
    const auto columns = records.columns();
    const char delimiter = delimiter_;
    Buffer text;
    char* out = text.reserve(records.room(6, 2) + changes.size() * op_bytes);
    for (size_t row = 0; row < changes.size(); ++row) {
      if (has_op_) {
        out = std::ranges::copy(name_of(changes.ops[row]), out).out;
        *out++ = delimiter;
      }
      for (const FlaggedBatch::Column& column : columns) {
        const Value value = column.values[row];
        const bool is_flagged = column.flags[row] != 0;
        out = is_flagged || may_be_padded(value) ? write_with_care(out, value, is_flagged)
                                                 : copy_with_slack(out, value.data, value.size);
        *out++ = delimiter;
      }
      out[-1] = '\n';
    }
    text.commit(out);
    return text;
  }

 private:
  char* write_with_care(char* out, Value value, bool is_flagged) const {
    if (value.is_null()) return out;
    if (value.kind == Kind::binary && value.size > 0) {
      const bool needs_quotes = delimiter_ == '+' || delimiter_ == '/' || delimiter_ == '=';
      if (needs_quotes) *out++ = '"';
      out = write_base64(out, value.view());
      if (needs_quotes) *out++ = '"';
      return out;
    }
    if (is_flagged || value.size == 0 || is_padded(value.view())) return write_quoted(out, value.view());
    return copy_with_slack(out, value.data, value.size);
  }

  std::vector<std::string> names_;
  bool has_op_;
  char delimiter_;
};

}  // namespace

std::unique_ptr<Encoder> csv_encoder(const Layout& layout, Content content, char delimiter) {
  return std::make_unique<CsvEncoder>(layout, content, delimiter);
}

}  // namespace sluice::formats
