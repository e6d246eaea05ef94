#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice::formats {

/// "the row is longer than 64 MiB, which is the limit".
inline std::string too_long(std::string_view what, size_t limit) {
  return fmt::format("{} is longer than {} MiB, which is the limit", what, limit / limits::mebibyte);
}

inline void check_row_count(const std::string& name, uint64_t rows) {
  if (rows > limits::rows) fail("{} has more than {}, which is the limit", name, counted(limits::rows, "row"));
}

}  // namespace sluice::formats
