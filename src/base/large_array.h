#pragma once

#include <cstddef>
#include <memory>

namespace sluice {

/// Zeroed memory straight from the kernel, in huge pages where it allows them. Throws if there is not enough.
std::shared_ptr<void> map_memory(size_t bytes);

/// A zeroed array of plain values, for tables that are read at random: huge pages spare them most TLB misses.
template <class Plain>
class LargeArray {
 public:
  explicit LargeArray(size_t size) : memory_(map_memory(size * sizeof(Plain))), size_(size) {}

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] Plain& operator[](size_t index) const { return static_cast<Plain*>(memory_.get())[index]; }

 private:
  std::shared_ptr<void> memory_;
  size_t size_;
};

}  // namespace sluice
