#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/read_options.h"
#include "formats/scan.h"
#include "formats/text_reader.h"
#include "record/schema.h"

namespace sluice::formats {

/// What the top of a delimited file says about its rows.
struct CsvHeader {
  Dialect dialect;
  /// The name of each cell up to the last that has one, as `fold_name` gives it; "" where it has none.
  std::vector<std::string> names;
  /// With the unnamed cells at the end, which a row may leave out.
  size_t cells = 0;

  Schema schema;
  /// The cell of each column in `schema`.
  std::vector<size_t> positions;
  /// The gaps in `names` whose cells must be empty, or their values would be lost unnoticed.
  std::vector<size_t> unnamed;

  /// The line after the header.
  uint64_t next_line = 1;
};

/// Consumes everything above the first record. Its messages show no row that might be a record.
CsvHeader read_csv_header(TextReader& text, const ReadOptions& options);

}  // namespace sluice::formats
