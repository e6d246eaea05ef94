#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "formats/scan.h"
#include "formats/text_reader.h"

namespace sluice::formats {

/// Scanned CSV that starts at a row.
struct CsvText {
  Buffer bytes;
  std::vector<CsvBlock> blocks;
  uint32_t first_line = 1;

  /// How many lines end from the offset `from` up to, but not at, `to`.
  [[nodiscard]] uint32_t lines_between(size_t from, size_t to) const;

  /// Drops an MS-DOS end-of-file mark, and ends the last line.
  void finish_last_line();
};

/// Cuts text into runs of whole rows. This is the only work on a file's rows that threads cannot share.
class CsvSplitter {
 public:
  /// `text` stands at the start of a row, on line `line`.
  CsvSplitter(TextReader& text, Dialect dialect, size_t piece_bytes, uint64_t line)
      : text_(text), dialect_(dialect), piece_bytes_(piece_bytes), line_(line) {}

  /// Has no bytes at the end.
  CsvText next();

 private:
  TextReader& text_;
  Dialect dialect_;
  size_t piece_bytes_;
  uint64_t line_;
};

}  // namespace sluice::formats
