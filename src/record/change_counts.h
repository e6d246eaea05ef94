#pragma once

#include <cstdint>

namespace sluice {

struct ChangeCounts {
  uint64_t inserts = 0;
  uint64_t updates = 0;
  uint64_t deletes = 0;

  [[nodiscard]] uint64_t total() const { return inserts + updates + deletes; }
  bool operator==(const ChangeCounts&) const = default;

  ChangeCounts& operator+=(const ChangeCounts& more) {
    inserts += more.inserts;
    updates += more.updates;
    deletes += more.deletes;
    return *this;
  }
};

}  // namespace sluice
