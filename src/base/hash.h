#pragma once

// Inlined, because rows are short and a call through the shared library costs as much as hashing one.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <compare>
#include <cstdint>
#include <string_view>

namespace sluice {

struct Hash128 {
  uint64_t low;
  uint64_t high;

  auto operator<=>(const Hash128&) const = default;
};

/// XXH3. Stores keep these values, so the algorithm is part of their format.
inline uint64_t hash64(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

inline Hash128 hash128(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace sluice
