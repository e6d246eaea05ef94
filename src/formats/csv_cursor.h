#pragma once

#include <bit>
#include <memory>
#include <string_view>

#include "formats/csv_text.h"
#include "record/batch.h"

namespace sluice::formats {

/// Walks the cells of whole rows. Values point into the text, which is changed in place, or into `arena`.
class CsvCursor {
 public:
  CsvCursor(CsvText& text, Arena& arena, Dialect dialect, bool exact);

  [[nodiscard]] const CellCounts& counts() const { return counts_; }

  /// Where the next row starts.
  [[nodiscard]] size_t offset() const { return start_; }
  [[nodiscard]] uint32_t line() const { return line_; }

  /// Calls `take(index, value)` for each cell of the next row, and returns their count. There are `counts().rows`.
  template <class Take>
  size_t read_row(Take take) {
    // The state is kept in locals, so that the stores in `take` do not push it out of registers.
    const char* const bytes = text_.bytes.data();
    const char delimiter = dialect_.delimiter;
    const char quote = dialect_.quoting ? '"' : '\0';
    size_t start = start_;
    size_t block = block_;
    uint64_t ends = ends_;
    size_t count = 0;
    for (bool is_last = false; !is_last; ++count) {
      while (ends == 0) ends = cells_[++block].ends;
      const size_t next = block * block_size + std::countr_zero(ends) + 1;
      ends &= ends - 1;
      size_t end = next - 1;
      is_last = bytes[end] != delimiter;
      while (is_last && end > start && bytes[end - 1] == '\r') --end;
      if (next_untidy_ < end) [[unlikely]] {
        take(count, tidy(start, end));
      } else {
        const size_t quotes = bytes[start] == quote ? 1 : 0;
        take(count, Value{bytes + start + quotes, static_cast<uint32_t>(end - start - 2 * quotes), Kind::text});
      }
      start = next;
    }
    start_ = start;
    block_ = block;
    ends_ = ends;
    ++line_;
    return count;
  }

  /// What is wrong with a cell that was read, as the end of a message; empty if nothing is.
  [[nodiscard]] std::string_view fault() const { return fault_; }
  void forgive() { fault_ = {}; }

 private:
  Value tidy(size_t start, size_t end);
  std::string_view unquote(char* quote, const char* end);
  void find_untidy(size_t from);

  CsvText& text_;
  Arena& arena_;
  Dialect dialect_;
  bool exact_;
  std::unique_ptr<CellBlock[]> cells_;
  CellCounts counts_;

  size_t start_ = 0;
  uint32_t line_;
  size_t block_ = 0;
  /// The ends in `block_` that have not been passed.
  uint64_t ends_;
  size_t next_untidy_ = 0;
  std::string_view fault_;
};

/// Drops spaces, tabs and no-break spaces at both ends.
std::string_view trim_padding(std::string_view cell);

/// Whether a cell holds only padding, or the MS-DOS end-of-file mark.
bool is_blank(std::string_view cell);

}  // namespace sluice::formats
