#include "base/buffer.h"

#include <algorithm>

namespace sluice {

void Buffer::grow(size_t capacity) {
  capacity = std::max(capacity, capacity_ * 2);
  auto larger = std::make_unique_for_overwrite<char[]>(capacity + slack);
  if (size_ > 0) std::memcpy(larger.get(), bytes_.get(), size_);
  bytes_ = std::move(larger);
  capacity_ = capacity;
}

}  // namespace sluice
