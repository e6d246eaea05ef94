#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "formats/read_options.h"
#include "formats/text_reader.h"

namespace sluice::formats {

/// Some records, not yet checked.
struct JsonText {
  Buffer bytes;
  /// Where each ends. A line feed follows, since the parser looks one byte past a record that is left open.
  std::vector<uint32_t> ends;
  /// As `Batch::lines`.
  std::vector<uint32_t> lines;

  [[nodiscard]] std::string_view record(size_t index) const {
    const uint32_t start = index == 0 ? 0 : ends[index - 1] + 1;
    return bytes.view().substr(start, ends[index] - start);
  }
};

/// Finds where records start and end, without parsing them.
class JsonSplitter {
 public:
  virtual ~JsonSplitter() = default;

  /// Consumes the next record and returns it, with its line or number in `line`; "" once the end has been checked.
  /// The text lasts until the next call.
  virtual std::string_view next(uint32_t& line) = 0;

  /// Thread-safe.
  [[nodiscard]] virtual std::string locate(uint32_t line) const = 0;
};

std::unique_ptr<JsonSplitter> split_array(TextReader& text, const ReadOptions& options);
std::unique_ptr<JsonSplitter> split_lines(TextReader& text, const ReadOptions& options);

}  // namespace sluice::formats
