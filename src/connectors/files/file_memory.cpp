#include "connectors/files/file_memory.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace sluice::connectors {

FileMemory FileMemory::decode(const std::string& text) {
  const std::vector<std::string> words = split(text, ' ');
  if (words.size() != 7 || words[0] != "file") return {};
  const auto number = [&](size_t index) { return parse_integer(words[index]).value_or(0); };
  const auto time = [&](size_t index) { return Instant(Milliseconds(number(index))); };
  return {number(1), number(2), number(3), time(4), time(5), time(6)};
}

std::string FileMemory::encode() const {
  return fmt::format("file {} {} {} {} {} {}", subject, version, marker, modified.time_since_epoch().count(),
                     written.time_since_epoch().count(), seen.time_since_epoch().count());
}

// Whatever the server's clock says, a file was written before it was first seen, and after its forerunner was last
// seen.
void FileMemory::date(const FileMemory& earlier) {
  if (version == earlier.version) {
    written = earlier.written;
    return;
  }
  const bool is_successor = earlier.version != 0 && modified > earlier.modified;
  written = std::min(is_successor ? std::max(modified, earlier.seen) : modified, seen);
}

}  // namespace sluice::connectors
