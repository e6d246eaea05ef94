#pragma once

#include <cstdint>
#include <string>

#include "base/clock.h"

namespace sluice::connectors {

/// What a job keeps, as its checkpoint, of the file that it loaded last.
struct FileMemory {
  /// Hashes of the extract's path, of the file's size and time, and of its marker's.
  int64_t subject = 0;
  int64_t version = 0;
  int64_t marker = 0;
  /// By the server's clock.
  Instant modified;
  /// By ours: when it was written, as near as can be told, and when it was last seen.
  Instant written;
  Instant seen;

  /// Blank if `text` is no such checkpoint.
  static FileMemory decode(const std::string& text);
  [[nodiscard]] std::string encode() const;

  /// Works out `written` from the rest, and from what was known `earlier`.
  void date(const FileMemory& earlier);
};

}  // namespace sluice::connectors
