#include "formats/csv_sample.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "formats/csv_cursor.h"

namespace sluice::formats {
namespace {

size_t count_matches(const SampleRow& row, std::set<std::string> folded_names) {
  size_t matches = 0;
  for (const std::string& cell : row.cells) matches += folded_names.erase(fold_name(cell));
  return matches;
}

/// Whether the rows below are as wide as this one would make them.
bool fits_next_row(const Sample& sample, size_t index) {
  if (index + 1 == sample.rows.size()) return true;
  const SampleRow& row = sample.rows[index];
  const SampleRow& next = sample.rows[index + 1];
  return next.cells.size() <= row.cells.size() && next.cells.size() >= row.filled && next.filled < 2 * row.filled;
}

/// With no name to go by, the first row that fills most of the table's usual width.
size_t first_full_row(const Sample& sample) {
  const SampleRow& middle = sample.rows[sample.rows.size() / 2];
  const auto found = std::ranges::find_if(sample.rows, [&](const SampleRow& row) {
    return row.filled * 2 > middle.filled && (row.filled > 2 || row.cells.size() >= middle.cells.size());
  });
  return found - sample.rows.begin();
}

HeaderChoice choose_row(const Sample& sample, const std::set<std::string>& folded_names) {
  HeaderChoice best{.sample = &sample, .index = first_full_row(sample)};
  for (size_t index = 0; index < sample.rows.size() && !folded_names.empty(); ++index) {
    const size_t matches = count_matches(sample.rows[index], folded_names);
    // A title can name a column too, as in "Sorted by,id".
    const bool best_is_title = !fits_next_row(sample, best.index) && sample.rows[index].filled > best.row().filled;
    if (matches > best.matches || (matches > 0 && matches == best.matches && best_is_title)) {
      best = {&sample, index, matches};
    }
    if (best.matches == folded_names.size() && fits_next_row(sample, best.index)) break;
  }
  return best;
}

bool holds_digit(const SampleRow& row) {
  return std::ranges::any_of(
      row.cells, [](const std::string& cell) { return cell.find_first_of("0123456789") != std::string::npos; });
}

}  // namespace

Sample take_sample(std::string_view text, Dialect dialect) {
  CsvText scanned{.first_line = 0};
  scanned.bytes.append(text);
  scanned.finish_last_line();
  scan_rows(scanned.bytes, dialect, scanned.blocks);
  Arena arena;
  // Exact, since the text is not known to be valid.
  CsvCursor cursor(scanned, arena, dialect, true);
  Sample sample{.dialect = dialect};
  for (size_t left = cursor.counts().rows; left > 0 && sample.rows.size() < sample_rows; --left) {
    SampleRow row{.lines_before = cursor.line()};
    cursor.read_row([&](size_t index, Value cell) {
      if (index > limits::columns) return;
      row.cells.emplace_back(trim(trim_padding(cell.view())));
      row.filled += is_blank(row.cells.back()) ? 0 : 1;
    });
    row.lines_through = cursor.line();
    row.end = std::min(cursor.offset(), text.size());
    row.fault = cursor.fault();
    cursor.forgive();
    if (row.filled > 0) sample.rows.push_back(std::move(row));
  }
  return sample;
}

HeaderChoice choose_header(const std::vector<Sample>& samples, const std::vector<std::string>& expected) {
  std::set<std::string> folded_names;
  for (const std::string& name : expected) folded_names.insert(fold_name(name));
  const auto merit = [](const HeaderChoice& choice) {
    const bool is_divided = choice.row().filled > 1 && choice.row().fault.empty();
    // Without names, a later row that some delimiter happens to divide must not displace the header.
    const bool is_sound =
        is_divided && choice.index + 1 < choice.sample->rows.size() && fits_next_row(*choice.sample, choice.index);
    return std::tuple(choice.matches, is_sound, is_divided && choice.index == 0,
                      is_sound || choice.index == 0 ? choice.row().cells.size() : 0);
  };
  HeaderChoice best;
  for (const Sample& sample : samples) {
    const HeaderChoice choice = choose_row(sample, folded_names);
    if (best.sample == nullptr || merit(choice) > merit(best)) best = choice;
  }
  return best;
}

bool looks_like_record(const SampleRow& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) {
    return (cell[0] >= '0' && cell[0] <= '9') || cell.find('@', 1) != std::string::npos;
  });
}

bool looks_like_header(const HeaderChoice& choice, const std::vector<std::string>& expected) {
  const SampleRow& row = choice.row();
  if (looks_like_record(row)) return false;
  const auto below = std::span(choice.sample->rows).subspan(choice.index + 1);
  if (!holds_digit(row) && !below.empty() && std::ranges::all_of(below, holds_digit)) return true;
  return !expected.empty() &&
         std::ranges::all_of(expected, [&](const std::string& name) { return !suggest(name, row.cells).empty(); });
}

}  // namespace sluice::formats
