#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/large_array.h"
#include "diff/entry.h"
#include "diff/segment.h"

namespace sluice::diff {

/// Finds the live rows of some segments by key, in 32 bytes a row. Lookups are thread-safe.
class KeyIndex {
 public:
  static constexpr uint32_t absent = UINT32_MAX;

  /// Told of each row whose key an earlier row has. The index keeps the earlier one.
  using Repeat = std::function<void(const KeyIndex& index, uint32_t earlier, uint32_t later)>;

  /// Without `on_repeat`, every entry's `line` starts at 0, for a diff to note where it meets the key.
  KeyIndex(const store::Blobs& blobs, Segments segments, unsigned threads, const Repeat& on_repeat = {});

  /// The position of each key, or `absent`.
  [[nodiscard]] std::vector<uint32_t> find(std::span<const Entry> keys) const;
  [[nodiscard]] uint32_t find(const Entry& key) const { return position_in(slots_[probe(key)]); }

  [[nodiscard]] Entry& entry(size_t position) const { return entries_[position]; }

 private:
  [[nodiscard]] size_t home(const Entry& key) const { return (key.key_high >> 32) * slots_.size() >> 32; }
  [[nodiscard]] uint32_t tag(const Entry& key) const { return key.key_low & ~position_mask_; }
  [[nodiscard]] uint32_t position_in(uint32_t slot) const { return (slot & position_mask_) - 1; }

  /// The first slot from `slot` on that is free or has the key's tag.
  [[nodiscard]] size_t skip_strangers(const Entry& key, size_t slot) const;
  /// The slot that holds the key, or the free one where it belongs.
  [[nodiscard]] size_t probe(const Entry& key) const { return probe(key, home(key)); }
  [[nodiscard]] size_t probe(const Entry& key, size_t slot) const;

  void insert(size_t first, size_t end, const Bitmap& live, const Repeat& on_repeat);

  LargeArray<Entry> entries_;
  /// Open addressing, at most half full. A slot is 0, or a position plus one with bits of the hash in the spare room,
  /// which saves fetching the entries of most other keys.
  LargeArray<uint32_t> slots_;
  uint32_t position_mask_;
};

}  // namespace sluice::diff
