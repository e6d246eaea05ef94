#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/ascii.h"
#include "formats/csv_cursor.h"
#include "formats/csv_header.h"
#include "formats/input_limits.h"
#include "formats/readers.h"

namespace sluice::formats {
namespace {

constexpr std::array<std::string_view, 4> total_labels{"total", "totals", "subtotal", "grand total"};

/// Tells in a few instructions that a cell is not blank, a column's name or the label of a total.
class CellFilter {
 public:
  explicit CellFilter(const std::vector<std::string>& names) {
    for (const std::string& name : names) suspect(name);
    for (const std::string_view label : total_labels) suspect(label);
    for (const char byte : {' ', '\t', '\x1A', no_break_space[0], utf8_mark[0]}) sizes_[slot(byte)] = any_size;
  }

  [[nodiscard]] bool is_surely_data(std::string_view cell) const {
    return !cell.empty() && (sizes_[slot(cell[0])] >> (cell.size() % 64) & 1) == 0;
  }

 private:
  static constexpr uint64_t any_size = ~uint64_t{0};

  static size_t slot(char byte) { return static_cast<unsigned char>(byte >= 'A' && byte <= 'Z' ? byte + 32 : byte); }

  void suspect(std::string_view folded) {
    if (folded.empty()) return;
    // Folding may change the size and the first byte of text that is not ASCII.
    sizes_[slot(folded[0])] |= has_high_byte(folded) ? any_size : uint64_t{1} << (folded.size() % 64);
    if (slot(folded[0]) >= 0x80) std::fill(sizes_.begin() + 0x80, sizes_.end(), any_size);
  }

  std::array<uint64_t, 256> sizes_{};
};

/// The name that a cell would give its column. The header of an appended file may follow that file's byte-order mark.
std::string as_name(std::string_view cell) {
  if (cell.starts_with(utf8_mark)) {
    cell.remove_prefix(utf8_mark.size());
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')) cell = cell.substr(1, cell.size() - 2);
  }
  return fold_name(trim_padding(cell));
}

/// One row of a batch in the making.
struct RowView {
  Value* const* columns;
  size_t row;
  /// How many cells the file gave it, and how many of those are in `columns`.
  size_t count;
  size_t kept;
  /// The first of the others that holds a value, or 0.
  size_t stray;
  uint32_t line;

  [[nodiscard]] std::string_view operator[](size_t index) const { return columns[index][row].view(); }
};

/// A label such as "Total", then only numbers and some gaps.
bool is_total(const RowView& row) {
  if (std::ranges::count(total_labels, ascii_lower(row[0])) == 0) return false;
  bool has_gap = false;
  for (size_t index = 1; index < row.kept; ++index) {
    if (row[index].find_first_not_of("0123456789.,-+%$ ") != std::string_view::npos) return false;
    has_gap |= row[index].empty();
  }
  return has_gap;
}

class CsvSource : public Source {
 public:
  CsvSource(std::unique_ptr<ByteReader> bytes, const ReadOptions& options)
      : options_(options),
        text_(std::move(bytes), options.encoding),
        header_(read_csv_header(text_, options)),
        names_(header_.names.begin(), header_.names.end()),
        filter_(header_.names),
        splitter_(text_, header_.dialect, options.piece_bytes, header_.next_line) {}

  [[nodiscard]] const Schema& schema() const override { return header_.schema; }

  Piece next() override {
    auto rows = std::make_shared<CsvText>(splitter_.next());
    if (rows->bytes.empty()) return {};
    return [this, rows = std::move(rows)] { return decode(rows); };
  }

  [[nodiscard]] std::string locate(uint32_t line) const override { return fmt::format("{}:{}", text_.name(), line); }

 private:
  [[nodiscard]] Batch decode(const std::shared_ptr<CsvText>& text) const {
    if (const auto at = find_invalid_utf8(text->bytes.view())) {
      fail("{}: {}", locate(text->first_line + text->lines_between(0, *at)), text_.invalid_bytes_advice());
    }
    const auto arena = std::make_shared<Arena>();
    CsvCursor cursor(*text, *arena, header_.dialect, options_.exact);
    // One more than there can be records, since each row is stored before it is judged.
    Batch batch(std::min(cursor.counts().rows, cursor.counts().cells / header_.names.size()) + 1);
    batch.keep(text);
    batch.keep(arena);
    fill(batch, cursor);
    if (text->bytes.size() > limits::field_bytes) check_sizes(batch);
    const bool is_whole = batch.width() == header_.positions.size() && std::ranges::is_sorted(header_.positions);
    if (is_whole) return batch;
    return batch.project(header_.positions);
  }

  void fill(Batch& batch, CsvCursor& cursor) const {
    const size_t width = header_.names.size();
    std::vector<Value*> storage(width);
    for (Value*& column : storage) column = batch.add_column().data();
    batch.lines.resize(batch.rows());
    Value* const* const columns = storage.data();
    size_t row = 0;
    for (size_t left = cursor.counts().rows; left > 0; --left) {
      const uint32_t line = cursor.line();
      size_t stray = 0;
      const size_t count = cursor.read_row([&](size_t index, Value cell) {
        if (index < width) [[likely]] {
          columns[index][row] = cell;
        } else if (cell.size > 0 && stray == 0 && !is_blank(cell.view())) {
          stray = index;
        }
      });
      if (!cursor.fault().empty()) fail("{}: {}", locate(line), cursor.fault());
      const bool is_plain = count == header_.cells && stray == 0 && header_.unnamed.empty() &&
                            filter_.is_surely_data(columns[0][row].view());
      if (is_plain || is_record({columns, row, count, std::min(count, width), stray, line})) batch.lines[row++] = line;
    }
    batch.truncate(row);
  }

  /// False for a row to skip. Throws for one that is neither.
  [[nodiscard]] bool is_record(const RowView& row) const {
    size_t first = 0;
    while (first < row.kept && is_blank(row[first])) ++first;
    if (first == row.kept && row.stray == 0) return false;
    if (row.count < header_.names.size() || row.count > header_.cells) fail_on_count(row);
    if (row.stray > 0 && options_.columns.empty()) fail_on_unnamed(row, row.stray);
    if (first < row.kept && !filter_.is_surely_data(row[first])) {
      if (repeats_header(row)) return false;
      if (!options_.exact && is_total(row)) {
        fail("{}: this row looks like a total. Remove it; if it is a record, set `exact = true`.", locate(row.line));
      }
    }
    for (const size_t position : header_.unnamed) {
      if (!is_blank(row[position])) fail_on_unnamed(row, position);
    }
    return true;
  }

  /// Joined files and paged reports repeat their header.
  [[nodiscard]] bool repeats_header(const RowView& row) const {
    for (size_t index = 0; index < row.kept; ++index) {
      if (filter_.is_surely_data(row[index])) return false;
    }
    std::set<std::string> seen;
    bool is_in_order = true;
    for (size_t index = 0; index < header_.names.size(); ++index) {
      std::string name = as_name(row[index]);
      if (!names_.contains(name)) return false;
      is_in_order &= name == header_.names[index];
      seen.insert(std::move(name));
    }
    if (is_in_order && seen.size() > 1) return true;
    if (!is_in_order && seen.size() < names_.size()) return false;
    if (!is_in_order) {
      fail("{}: this row is a header with the columns in another order. Remove it, and put every row in one order.",
           locate(row.line));
    }
    if (!options_.header) return false;
    fail(
        "{}: this row repeats the header. Remove it; if it is a record, set `header = false`, `columns` and "
        "`skip_rows`.",
        locate(row.line));
  }

  [[noreturn]] void fail_on_count(const RowView& row) const {
    fail("{}: the row has {}, but {} has {}. {}", locate(row.line), counted(row.count, "cell"),
         options_.header ? "the header" : "`columns`", header_.cells,
         row.count > header_.cells
             ? "A cell that holds the delimiter needs quotes; or set `delimiter` or `skip_rows`."
             : "Is the file cut short, or is this a note, a total, or a line break outside quotes?");
  }

  [[noreturn]] void fail_on_unnamed(const RowView& row, size_t position) const {
    fail(
        "{}: column {} holds a value but has no name in the header. List the columns to read in `columns`, or set "
        "`skip_rows` if a title was taken for the header.",
        locate(row.line), position + 1);
  }

  void check_sizes(const Batch& batch) const {
    for (size_t index = 0; index < header_.names.size(); ++index) {
      for (size_t row = 0; row < batch.rows(); ++row) {
        if (batch.at(row, index).size <= limits::field_bytes) continue;
        fail("{}: {}", locate(batch.lines[row]), too_long(fmt::format("cell {}", index + 1), limits::field_bytes));
      }
    }
  }

  const ReadOptions options_;
  TextReader text_;
  const CsvHeader header_;
  const std::set<std::string> names_;
  const CellFilter filter_;
  CsvSplitter splitter_;
};

}  // namespace

std::unique_ptr<Source> read_csv(std::unique_ptr<ByteReader> bytes, const ReadOptions& options) {
  return std::make_unique<CsvSource>(std::move(bytes), options);
}

}  // namespace sluice::formats
