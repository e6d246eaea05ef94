#include "formats/csv_cursor.h"

#include <algorithm>
#include <cstring>

namespace sluice::formats {
namespace {

bool is_space(char byte) { return byte == ' ' || byte == '\t'; }

}  // namespace

std::string_view trim_padding(std::string_view cell) {
  while (!cell.empty() && (is_space(cell.front()) || cell.starts_with(no_break_space))) {
    cell.remove_prefix(is_space(cell.front()) ? 1 : no_break_space.size());
  }
  while (!cell.empty() && (is_space(cell.back()) || cell.ends_with(no_break_space))) {
    cell.remove_suffix(is_space(cell.back()) ? 1 : no_break_space.size());
  }
  return cell;
}

bool is_blank(std::string_view cell) { return trim_padding(cell).find_first_not_of('\x1A') == std::string_view::npos; }

CsvCursor::CsvCursor(CsvText& text, Arena& arena, Dialect dialect, bool exact)
    : text_(text),
      arena_(arena),
      dialect_(dialect),
      exact_(exact),
      cells_(std::make_unique_for_overwrite<CellBlock[]>(text.blocks.size())),
      counts_(scan_cells(text.bytes.view(), dialect, text.blocks, cells_.get())),
      line_(text.first_line),
      ends_(text.blocks.empty() ? 0 : cells_[0].ends) {
  find_untidy(0);
}

void CsvCursor::find_untidy(size_t from) {
  uint64_t wanted = ~uint64_t{0} << (from % block_size);
  for (size_t index = from / block_size; index < text_.blocks.size(); ++index, wanted = ~uint64_t{0}) {
    if (const uint64_t found = cells_[index].untidy & wanted; found != 0) {
      next_untidy_ = index * block_size + std::countr_zero(found);
      return;
    }
  }
  next_untidy_ = text_.bytes.size();
}

Value CsvCursor::tidy(size_t start, size_t end) {
  find_untidy(end);
  char* const first = text_.bytes.data() + start;
  char* const last = text_.bytes.data() + end;
  std::string_view cell(first, last);
  if (!exact_ && cell.find('\0') != std::string_view::npos) fault_ = nul_advice;
  char* const lead = std::find_if_not(first, last, is_space);
  if (dialect_.quoting && lead != last && *lead == '"') {
    line_ += text_.lines_between(start, end);
    cell = unquote(lead, last);
  } else if (!exact_) {
    cell = trim_padding(cell);
  }
  if (!exact_ && has_high_byte(cell)) {
    if (const auto composed = compose_accents(cell)) return arena_.copy(Kind::text, *composed);
  }
  return Value::of(Kind::text, cell);
}

std::string_view CsvCursor::unquote(char* quote, const char* end) {
  char* const first = quote + 1;
  char* out = first;
  const char* in = first;
  while (in < end) {
    const char byte = *in++;
    if (byte == '"') {
      if (in == end || *in != '"') break;
      ++in;
    }
    *out++ = byte;
  }
  if (!trim_padding({in, end}).empty()) {
    fault_ =
        "text follows the closing quote of a cell in this row. A quote within a quoted cell must be doubled; if the "
        "file's quotes are ordinary text, set `quoting = false`.";
  }
  return {first, out};
}

}  // namespace sluice::formats
