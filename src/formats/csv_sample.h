#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/read_options.h"
#include "formats/scan.h"

namespace sluice::formats {

/// How far the header may lie from the top, in rows that are not blank.
constexpr size_t sample_rows = 100;

struct SampleRow {
  /// Trimmed. No more are kept than one past the limit of columns.
  std::vector<std::string> cells;
  /// How many are not blank.
  size_t filled = 0;
  /// How many lines lie before it and before the next row, and where that starts.
  uint32_t lines_before = 0;
  uint32_t lines_through = 0;
  size_t end = 0;
  std::string_view fault;
};

/// The first rows of a file that are not blank, as one delimiter divides them.
struct Sample {
  Dialect dialect;
  std::vector<SampleRow> rows;
};

struct HeaderChoice {
  const Sample* sample = nullptr;
  size_t index = 0;
  /// How many of the expected columns it names.
  size_t matches = 0;

  [[nodiscard]] const SampleRow& row() const { return sample->rows[index]; }
};

Sample take_sample(std::string_view text, Dialect dialect);

/// The likeliest header in any of the samples, of which the earlier are preferred. None may be without rows.
HeaderChoice choose_header(const std::vector<Sample>& samples, const std::vector<std::string>& expected);

/// Whether a cell starts with a digit or is a mail address, as names of columns rarely do.
bool looks_like_record(const SampleRow& row);

/// Whether a row that names none of the expected columns is still surely no record, so that messages may show it.
bool looks_like_header(const HeaderChoice& choice, const std::vector<std::string>& expected);

}  // namespace sluice::formats
