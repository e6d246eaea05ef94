#include "formats/csv_text.h"

#include <algorithm>
#include <bit>

#include "formats/input_limits.h"

namespace sluice::formats {
namespace {

/// The mask of the bytes of block `index` that lie before the offset `end`.
uint64_t bytes_before(size_t end, size_t index) {
  const size_t count = end - std::min(end, index * block_size);
  return count >= block_size ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// The offset after the last row that ends before `end`, or 0.
size_t end_of_rows(const CsvText& text, size_t end) {
  for (size_t index = text.blocks.size(); index-- > 0;) {
    const uint64_t ends = text.blocks[index].row_ends() & bytes_before(end, index);
    if (ends != 0) return index * block_size + std::bit_width(ends);
  }
  return 0;
}

/// The size of `text` without the CRs at its end that may yet prove to be the start of a longer line end.
size_t settled_size(std::string_view text) {
  if (text.ends_with("\r\r")) return text.size() - 2;
  return text.ends_with('\r') ? text.size() - 1 : text.size();
}

}  // namespace

uint32_t CsvText::lines_between(size_t from, size_t to) const {
  uint32_t lines = 0;
  for (size_t index = from / block_size; index * block_size < to; ++index) {
    const uint64_t ends = blocks[index].line_ends & bytes_before(to, index) & ~bytes_before(from, index);
    if (ends != 0) lines += std::popcount(ends);
  }
  return lines;
}

void CsvText::finish_last_line() {
  bytes.resize(bytes.view().find_last_not_of('\x1A') + 1);
  if (!bytes.empty() && !bytes.view().ends_with('\n') && !bytes.view().ends_with('\r')) bytes.push_back('\n');
  blocks.clear();
}

CsvText CsvSplitter::next() {
  CsvText rows{.bytes = Buffer(piece_bytes_ + block_size), .first_line = static_cast<uint32_t>(line_)};
  for (;;) {
    const bool is_last = !text_.read(rows.bytes, piece_bytes_);
    if (is_last) rows.finish_last_line();
    if (rows.bytes.empty()) return rows;
    const size_t size = rows.bytes.size();
    const size_t lines = scan_rows(rows.bytes, dialect_, rows.blocks);
    if (const size_t end = end_of_rows(rows, is_last ? size : settled_size(rows.bytes.view())); end > 0) {
      line_ += lines - rows.lines_between(end, size);
      check_row_count(text_.name(), line_ - 1);
      text_.unread(rows.bytes.view().substr(end));
      rows.bytes.resize(end);
      rows.blocks.resize((end + block_size - 1) / block_size);
      return rows;
    }
    if (is_last) {
      fail(
          "{}:{}: a quote opens in this row and is never closed, so the file may be cut short. If its quotes are "
          "ordinary text, set `quoting = false`.",
          text_.name(), line_);
    }
    if (size > limits::row_bytes) {
      fail("{}:{}: {}. Is a quote left open?", text_.name(), line_, too_long("the row", limits::row_bytes));
    }
  }
}

}  // namespace sluice::formats
