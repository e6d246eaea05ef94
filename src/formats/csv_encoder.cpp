#include <algorithm>

#include "base/error.h"
#include "formats/base64.h"
#include "formats/csv_cursor.h"
#include "formats/encoder.h"
#include "formats/flagged_batch.h"
#include "formats/json_envelope.h"

namespace sluice::formats {
namespace {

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

/// Whether a spreadsheet might run `text`. It takes a negative number for no more than that.
bool looks_like_formula(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  if (start == std::string_view::npos || std::string_view("=+-@\t\r").find(text[start]) == std::string_view::npos)
    return false;
  const bool is_number =
      text.size() > 1 && text[0] == '-' && text.find_first_not_of("0123456789.,", 1) == std::string_view::npos;
  return !is_number && !is_json_number(text);
}

Batch without_formulas(const Batch& records) {
  Batch safe = records;
  Arena& arena = safe.add_arena();
  for (size_t index = 0; index < records.width(); ++index) {
    std::ranges::transform(records.column(index), safe.replace_column(index).begin(), [&](Value value) {
      if (value.kind == Kind::binary) value = arena.copy(Kind::text, base64(value.view()));
      if (value.kind != Kind::text || !looks_like_formula(value.view())) return value;
      return arena.copy(Kind::text, std::string("'").append(value.view()));
    });
  }
  return safe;
}

class CsvEncoder : public Encoder {
 public:
  CsvEncoder(std::vector<std::string> names, Content content, const WriteOptions& options)
      : names_(std::move(names)),
        has_op_(content == Content::changes),
        delimiter_(options.delimiter.value_or(Delimiter()).byte),
        has_header_(options.header.value_or(true)),
        crlf_(options.crlf),
        spreadsheet_(options.spreadsheet) {
    for (std::string& name : names_) {
      if (spreadsheet_ && looks_like_formula(name)) name.insert(0, "'");
    }
    if (!has_op_) return;
    if (names_column(names_, op_column)) {
      fail("a CSV of changes has a column {} of its own; leave that one out with `columns`", op_column);
    }
    names_.emplace(names_.begin(), op_column);
  }

  [[nodiscard]] std::string opening() const override {
    std::string mark(spreadsheet_ ? utf8_mark : "");
    if (!has_header_) return mark;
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
    header.append(crlf_ ? "\r\n" : "\n");
    return mark + std::string(header.view());
  }

  [[nodiscard]] Buffer encode(const Changes& changes) const override {
    constexpr size_t op_bytes = 8;
    const Batch values = spreadsheet_ ? without_formulas(changes.records()) : changes.records();
    const FlaggedBatch records(values, delimiter_);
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
      out[-1] = crlf_ ? '\r' : '\n';
      if (crlf_) *out++ = '\n';
    }
    text.commit(out);
    return text;
  }

  [[nodiscard]] size_t end_of_record(std::string_view encoded) const override {
    bool is_quoted = false;
    size_t at = 0;
    for (; is_quoted || encoded[at] != '\n'; ++at) is_quoted ^= encoded[at] == '"';
    return at;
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
  bool has_header_;
  bool crlf_;
  bool spreadsheet_;
};

}  // namespace

std::unique_ptr<Encoder> csv_encoder(const Layout& layout, Content content, const WriteOptions& options) {
  return wide_csv_encoder(layout.schema.names(), content, options);
}

std::unique_ptr<Encoder> wide_csv_encoder(std::vector<std::string> names, Content content,
                                          const WriteOptions& options) {
  return std::make_unique<CsvEncoder>(std::move(names), content, options);
}

}  // namespace sluice::formats
