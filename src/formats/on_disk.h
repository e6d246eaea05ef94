#pragma once

#include "base/file.h"

namespace sluice::formats {

/// What a ByteReader also is if its content is a file of this machine, which a format may then read in any order.
class OnDisk {
 public:
  virtual ~OnDisk() = default;

  [[nodiscard]] virtual const File& file() const = 0;
};

}  // namespace sluice::formats
