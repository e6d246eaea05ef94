#include "base/random.h"

#include <sys/random.h>

#include "base/error.h"

namespace sluice {

int64_t random_id() {
  uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) != sizeof bits) fail_with_errno("read", "random bytes");
  return static_cast<int64_t>(bits >> 1 | 1);
}

std::string random_suffix() { return fmt::format("{:08x}", static_cast<uint32_t>(random_id() >> 8)); }

}  // namespace sluice
