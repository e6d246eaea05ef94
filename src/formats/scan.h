#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "record/value.h"

/// The loops that look at every byte, in the best vector code that the processor has. Text is taken in blocks of 64
/// bytes, and each bit of a mask stands for one byte.
namespace sluice::formats {

constexpr size_t block_size = 64;

struct Dialect {
  char delimiter = ',';
  /// Whether a double quote at the start of a cell quotes it.
  bool quoting = true;
};

struct CsvBlock {
  /// From each opening quote up to, but without, its closing one.
  uint64_t quoted;
  /// The last byte of each line end (LF, CR, CR LF or CR CR LF), quoted or not.
  uint64_t line_ends;

  [[nodiscard]] uint64_t row_ends() const { return line_ends & ~quoted; }
};

/// Extends `blocks` over `text`, which starts at a row and may have grown since the last call. A CR in its last two
/// bytes is judged as if nothing followed. Returns the count of line ends.
size_t scan_rows(Buffer& text, Dialect dialect, std::vector<CsvBlock>& blocks);

struct CellBlock {
  /// The delimiter or line end after each cell.
  uint64_t ends;
  /// Bytes whose cell may need more than the removal of its outer quotes: padding, inner quotes and line ends, NUL,
  /// separated accents.
  uint64_t untidy;
};

struct CellCounts {
  size_t cells = 0;
  size_t rows = 0;
};

/// Fills one of `cells` for each of `blocks`, which `scan_rows` made from this text or a longer one.
CellCounts scan_cells(std::string_view text, Dialect dialect, std::span<const CsvBlock> blocks, CellBlock* cells);

/// The length of the JSON object or array that `text` starts with, judged only by its brackets and strings; 0 if it
/// does not end there. `text` needs a Buffer's slack.
size_t json_container_size(std::string_view text);

struct ValueSizes {
  size_t all = 0;
  size_t flagged = 0;
};

/// Sets a flag for each value that is binary, or holds a control character, a double quote or `special`.
ValueSizes flag_values(std::span<const Value> values, char special, uint8_t* flags);

}  // namespace sluice::formats
