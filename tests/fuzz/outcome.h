#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "formats/encoder.h"
#include "formats/readers.h"
#include "formats/unicode.h"
#include "support/text_bytes.h"

namespace sluice::fuzz {

inline void require(bool condition) {
  if (!condition) std::abort();
}

/// The records as JSON Lines, or nothing if the input is refused.
template <class Read>
std::optional<std::string> outcome(Read read, const std::string& input, const formats::ReadOptions& options) {
  try {
    const auto source = read(test::file_of(input), options);
    const auto encoder = formats::jsonl_encoder({source->schema(), {}}, formats::Content::records);
    std::string records;
    uint32_t last_line = 0;
    while (const Piece piece = source->next()) {
      const Batch batch = piece();
      for (const uint32_t line : batch.lines) require(std::exchange(last_line, line) < line);
      records +=
          encoder->encode({.ops = std::vector(batch.rows(), Op::insert), .before = Batch(), .after = batch}).view();
    }
    require(!formats::find_invalid_utf8(records));
    return records;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Aborts unless tiny pieces give what large ones do, and that survives being written and read as JSON Lines.
template <class Read>
void check_reader(Read read, const std::string& input, formats::ReadOptions options) {
  const std::optional<std::string> whole = outcome(read, input, options);
  options.piece_bytes = 1 + input.size() % 67;
  require(outcome(read, input, options) == whole);
  if (whole && !whole->empty()) require(outcome(formats::read_jsonl, *whole, {}) == whole);
}

}  // namespace sluice::fuzz
