#include "formats/csv_header.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/csv_cursor.h"
#include "formats/csv_sample.h"

namespace sluice::formats {
namespace {

constexpr size_t sample_bytes = size_t{256} * 1024;
constexpr std::string_view renaming_advice =
    "List the columns to read in `columns`, or name them all there with `header = false` and `skip_rows`.";

/// The start of `text`, with lines enough for any title and header.
std::string_view first_lines(std::string_view text) {
  size_t end = 0;
  for (size_t lines = 0; lines < 4 * sample_rows; ++lines) {
    end = text.find('\n', text.find_first_not_of("\r\n", end));
    if (end == std::string_view::npos) return text;
  }
  return text.substr(0, end + 1);
}

class HeaderReader {
 public:
  HeaderReader(TextReader& text, const ReadOptions& options) : text_(text), options_(options) {}

  CsvHeader read() {
    if (text_.peek(1).empty()) fail("{} is empty: it has not even a header", text_.name());
    for (int line = 0; line < options_.skip_rows && !text_.peek(1).empty(); ++line) skip_line();
    const std::string delimiters = read_delimiters();
    const std::string_view top = first_lines(text_.peek(sample_bytes));
    std::vector<Sample> samples;
    for (const char delimiter : delimiters) {
      Sample sample = take_sample(top, {delimiter, options_.quoting});
      if (!sample.rows.empty()) samples.push_back(std::move(sample));
    }
    if (options_.header) {
      read_header_row(top, samples);
    } else {
      take_declared_names(samples, delimiters.front());
    }
    return std::move(header_);
  }

 private:
  void skip_line() {
    for (std::string_view next = text_.peek(3); !next.empty(); next = text_.peek(3)) {
      text_.skip(1);
      if (next[0] == '\n' || (next[0] == '\r' && !next.starts_with("\r\n") && next != "\r\r\n")) break;
    }
    ++header_.next_line;
  }

  /// The delimiters to try, best first. Consumes Excel's `sep=;` line.
  std::string read_delimiters() {
    std::string delimiters = ",;\t|";
    std::swap(delimiters[0], delimiters[delimiters.find(options_.usual_delimiter)]);
    std::string_view first = text_.peek(8);
    if (first.starts_with('"')) first.remove_prefix(1);
    if (first.size() > 5 && fold_name(first.substr(0, 4)) == "sep=" && delimiters.find(first[4]) != std::string::npos &&
        (first[5] == '\r' || first[5] == '\n' || first[5] == '"' || first[5] == first[4])) {
      delimiters = first[4];
      skip_line();
    }
    return options_.delimiter ? std::string(1, options_.delimiter->byte) : delimiters;
  }

  void take_declared_names(const std::vector<Sample>& samples, char usual_delimiter) {
    const auto merit = [&](const Sample& sample) {
      return std::ranges::count(sample.rows, options_.columns.size(), [](const auto& row) { return row.cells.size(); });
    };
    const auto best = std::ranges::max_element(samples, {}, merit);
    header_.dialect = best == samples.end() ? Dialect{usual_delimiter, options_.quoting} : best->dialect;
    for (const std::string& name : options_.columns) {
      header_.positions.push_back(header_.names.size());
      header_.names.push_back(fold_name(name));
      header_.schema.add({.name = name});
    }
    header_.cells = header_.names.size();
  }

  void read_header_row(std::string_view top, const std::vector<Sample>& samples) {
    if (samples.empty()) {
      fail("{} has no header: it holds only blank or skipped rows, or a quote is never closed", text_.name());
    }
    const std::vector<std::string>& expected = options_.columns.empty() ? options_.expected_columns : options_.columns;
    const HeaderChoice choice = choose_header(samples, expected);
    const SampleRow& row = choice.row();
    place_ = locate(row.lines_before);
    check_text(top.substr(0, row.end));
    check_size(row);
    may_show_ = choice.matches > 0 || looks_like_header(choice, expected);
    if (!may_show_ && !expected.empty()) {
      fail(
          "{}: no header names the column {}. If the file has no header, set `header = false` and `columns`; "
          "otherwise check the name, `delimiter` and `skip_rows`.",
          text_.name(), quoted_value(expected.front()));
    }
    if (expected.empty() && looks_like_record(row)) {
      fail(
          "{}: the header looks like a record. If the file has none, set `header = false` and `columns`; if it is "
          "the header, list its names in `columns`.",
          place_);
    }
    check_rows_above(choice);
    check_rows_below(choice, expected);
    header_.dialect = choice.sample->dialect;
    take_names(row.cells);
    header_.next_line += row.lines_through;
    text_.skip(row.end);
  }

  [[nodiscard]] std::string locate(uint64_t lines_before) const {
    return fmt::format("{}:{}", text_.name(), header_.next_line + lines_before);
  }

  void check_text(std::string_view top) const {
    const auto locate_byte = [&](size_t at) { return locate(std::ranges::count(top.substr(0, at), '\n')); };
    if (const size_t at = top.find('\0'); at != std::string_view::npos) fail("{}: {}", locate_byte(at), nul_advice);
    if (const auto at = find_invalid_utf8(top)) fail("{}: {}", locate_byte(*at), text_.invalid_bytes_advice());
  }

  void check_size(const SampleRow& row) const {
    if (row.cells.size() > limits::columns) {
      fail("{}: there are more than {}, which is the limit", place_, counted(limits::columns, "column"));
    }
    if (row.end == sample_bytes) {
      fail("{}: the header does not end within {}, which is the limit", place_, counted(sample_bytes, "byte"));
    }
    if (!row.fault.empty()) fail("{}: {}", place_, row.fault);
  }

  /// Sorting a sheet can put records above its header, and skipping those would delete them.
  void check_rows_above(const HeaderChoice& choice) const {
    const SampleRow& header = choice.row();
    for (const SampleRow& row : std::span(choice.sample->rows).first(choice.index)) {
      const bool is_full = row.filled * 2 > header.filled && row.filled >= std::min<size_t>(header.filled, 3);
      const bool starts_with_id = row.filled > 1 && parse_integer(row.cells.front()).has_value();
      if (row.cells.size() != header.cells.size() || !(is_full || starts_with_id)) continue;
      const uint64_t lines_above = header_.next_line - 1 + header.lines_before;
      fail(
          "{}: this row looks like a record, but the header is below it, on line {}. If it is none, set "
          "`skip_rows = {}`.",
          locate(row.lines_before), lines_above + 1, lines_above);
    }
  }

  /// A title such as "Sorted by:,id" names the key too, and would turn the real header into a record.
  void check_rows_below(const HeaderChoice& choice, const std::vector<std::string>& expected) const {
    constexpr size_t most_title_rows = 5;
    const std::vector<std::string>& chosen = choice.row().cells;
    const auto below = std::span(choice.sample->rows).subspan(choice.index + 1);
    for (const SampleRow& row : below.first(expected.empty() ? 0 : std::min(below.size(), most_title_rows))) {
      const auto is_named = [&](const std::string& name) { return names_column(row.cells, name); };
      if (!std::ranges::all_of(expected, is_named) ||
          std::ranges::all_of(chosen, [&](const auto& name) { return name.empty() || is_named(name); }))
        continue;
      const uint64_t lines_above = header_.next_line - 1 + row.lines_before;
      fail(
          "{}: either this row or line {} could be the header. Set `skip_rows = {}` for that one, or list this one's "
          "names in `columns`.",
          place_, lines_above + 1, lines_above);
    }
  }

  void take_names(const std::vector<std::string>& cells) {
    header_.cells = cells.size();
    for (const std::string& cell : cells) header_.names.push_back(fold_name(cell));
    while (header_.names.size() > 1 && header_.names.back().empty()) header_.names.pop_back();
    for (const std::string& name : options_.columns) add_column(name, cells);
    for (size_t position = 0; position < header_.names.size() && options_.columns.empty(); ++position) {
      const std::string& cell = cells[position];
      if (cell.empty()) {
        header_.unnamed.push_back(position);
      } else {
        add_column(options_.exact ? cell : compose_accents(cell).value_or(cell), cells);
      }
    }
  }

  void add_column(const std::string& name, const std::vector<std::string>& cells) {
    const std::vector<std::string>& names = header_.names;
    const auto found = std::ranges::find(names, fold_name(name));
    if (found == names.end()) {
      fail("{}: the header lacks {}, which `columns` lists.{}", place_, quoted_value(name), suggest(name, cells));
    }
    if (const auto again = std::find(found + 1, names.end(), *found); again != names.end()) {
      fail("{}: columns {} and {} have the same name{}. {}", place_, found - names.begin() + 1,
           again - names.begin() + 1, may_show_ ? ", " + quoted_value(name) : "", renaming_advice);
    }
    header_.positions.push_back(found - names.begin());
    header_.schema.add({.name = name});
  }

  TextReader& text_;
  const ReadOptions& options_;
  CsvHeader header_;
  std::string place_;
  bool may_show_ = false;
};

}  // namespace

CsvHeader read_csv_header(TextReader& text, const ReadOptions& options) { return HeaderReader(text, options).read(); }

}  // namespace sluice::formats
