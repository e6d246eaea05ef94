#include "base/large_array.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace sluice {

std::shared_ptr<void> map_memory(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail_with_errno("allocate", counted(bytes, "byte"));
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [bytes](void* start) { munmap(start, bytes); }};
}

}  // namespace sluice
