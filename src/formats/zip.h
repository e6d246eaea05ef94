#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/bytes.h"

namespace sluice::formats {

/// A zip archive. Its directory is at its end, so one that is not `OnDisk` is copied, still packed, to a scratch file.
/// Thread-safe.
class Zip {
 public:
  explicit Zip(std::unique_ptr<ByteReader> bytes);
  /// One that should be a workbook, as its messages say.
  static Zip of_workbook(ByteReader& bytes);

  /// Null if there is no such part, in any letter case. It may outlive the archive.
  [[nodiscard]] std::unique_ptr<ByteReader> open(const std::string& part) const;
  /// The names of its parts.
  [[nodiscard]] std::vector<std::string> list() const;
  [[nodiscard]] const std::string& name() const { return bytes_->name(); }

 private:
  std::shared_ptr<const ByteReader> bytes_;
};

}  // namespace sluice::formats
