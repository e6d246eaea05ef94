#include "formats/header.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/unicode.h"

namespace sluice::formats {
namespace {

constexpr std::string_view renaming_advice =
    "List the columns to read in `columns`, or name them all there with `header = false` and `skip_rows`.";

class HeaderTaker {
 public:
  HeaderTaker(const ReadOptions& options, const SamplePlace& sample) : options_(options), sample_(sample) {}

  Header take(const HeaderChoice& choice) {
    const std::vector<std::string>& expected = options_.header_names();
    const SampleRow& row = choice.row();
    place_ = locate(row.lines_before);
    if (row.cells.size() > limits::columns) {
      fail("{}: there are more than {}, which is the limit", place_, counted(limits::columns, "column"));
    }
    may_show_ = choice.matches > 0 || looks_like_header(choice, expected);
    if (!may_show_ && !expected.empty()) {
      fail(
          "{}: no header names the column {}. If the file has no header, set `header = false` and `columns`; "
          "otherwise check the name, `delimiter` and `skip_rows`.",
          sample_.file, quoted_value(expected.front()));
    }
    if (expected.empty() && looks_like_record(row)) {
      fail(
          "{}: the header looks like a record. If the file has none, set `header = false` and `columns`; if it is "
          "the header, list its names in `columns`.",
          place_);
    }
    check_rows_above(choice);
    check_rows_below(choice, expected);
    take_names(row.cells);
    return std::move(header_);
  }

 private:
  [[nodiscard]] std::string locate(uint64_t lines_before) const {
    return sample_.locate(static_cast<uint32_t>(sample_.first_line + lines_before));
  }

  /// Sorting a sheet can put records above its header, and skipping those would delete them.
  void check_rows_above(const HeaderChoice& choice) const {
    const SampleRow& header = choice.row();
    for (const SampleRow& row : std::span(choice.sample->rows).first(choice.index)) {
      const bool is_full = row.filled * 2 > header.filled && row.filled >= std::min<size_t>(header.filled, 3);
      const bool starts_with_id = row.filled > 1 && parse_integer(row.cells.front()).has_value();
      if (row.cells.size() != header.cells.size() || !(is_full || starts_with_id)) continue;
      const uint64_t lines_above = sample_.first_line - 1 + header.lines_before;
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
      const uint64_t lines_above = sample_.first_line - 1 + row.lines_before;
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
    for (const std::string& name : header_.names) positions_.emplace(name, positions_.size());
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
    const auto [found, end] = positions_.equal_range(fold_name(name));
    if (found == end) {
      fail("{}: the header lacks {}, which `columns` lists.{}", place_, quoted_value(name), suggest(name, cells));
    }
    if (const auto again = std::next(found); again != end) {
      fail("{}: columns {} and {} have the same name{}. {}", place_, found->second + 1, again->second + 1,
           may_show_ ? ", " + quoted_value(name) : "", renaming_advice);
    }
    header_.positions.push_back(found->second);
    header_.schema.add({.name = name});
  }

  const ReadOptions& options_;
  const SamplePlace& sample_;
  Header header_;
  /// Of `header_.names`.
  std::multimap<std::string_view, size_t> positions_;
  std::string place_;
  bool may_show_ = false;
};

}  // namespace

Header take_header(const HeaderChoice& choice, const ReadOptions& options, const SamplePlace& place) {
  return HeaderTaker(options, place).take(choice);
}

Header declared_header(const std::vector<std::string>& columns) {
  Header header;
  for (const std::string& name : columns) {
    header.positions.push_back(header.names.size());
    header.names.push_back(fold_name(name));
    header.schema.add({.name = name});
  }
  header.cells = header.names.size();
  return header;
}

}  // namespace sluice::formats
