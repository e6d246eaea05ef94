#include "diff/key_index.h"

#include <algorithm>
#include <bit>

#include "base/parallel.h"
#include "diff/segment_reader.h"

namespace sluice::diff {
namespace {

/// How many keys ahead memory is asked for, so that cache misses overlap.
constexpr size_t lookahead = 32;

}  // namespace

KeyIndex::KeyIndex(const store::Blobs& blobs, Segments segments, unsigned threads, const Repeat& on_repeat)
    : entries_(total_size(segments)),
      slots_(std::min<size_t>(2 * total_live(segments) + 1, UINT32_MAX)),
      position_mask_(static_cast<uint32_t>(std::bit_ceil(entries_.size() + 1) - 1)) {
  const Bitmap live = live_positions(segments);
  const std::vector<Stretch> stretches = find_stretches(segments, live);
  run_ordered(threads, stretches.size(), [&](size_t index) -> Finish {
    const Stretch& stretch = stretches[index];
    read_entries(blobs, stretch, &entries_[stretch.first]);
    for (size_t position = stretch.first; !on_repeat && position < stretch.end; ++position) entries_[position].line = 0;
    return [&] { insert(stretch.first, stretch.end, live, on_repeat); };
  });
}

inline size_t KeyIndex::skip_strangers(const Entry& key, size_t slot) const {
  while (slots_[slot] != 0 && (slots_[slot] & ~position_mask_) != tag(key)) {
    if (++slot == slots_.size()) slot = 0;
  }
  return slot;
}

size_t KeyIndex::probe(const Entry& key, size_t slot) const {
  while (true) {
    slot = skip_strangers(key, slot);
    if (slots_[slot] == 0 || entries_[position_in(slots_[slot])].same_key(key)) return slot;
    if (++slot == slots_.size()) slot = 0;
  }
}

void KeyIndex::insert(size_t first, size_t end, const Bitmap& live, const Repeat& on_repeat) {
  for (size_t position = first; position < end; ++position) {
    if (position + lookahead < end) __builtin_prefetch(&slots_[home(entries_[position + lookahead])], 1);
    if (!live.has(position)) continue;
    const Entry& key = entries_[position];
    uint32_t& slot = slots_[probe(key)];
    if (slot == 0) {
      slot = tag(key) | static_cast<uint32_t>(position + 1);
    } else if (on_repeat) {
      on_repeat(*this, position_in(slot), static_cast<uint32_t>(position));
    }
  }
}

std::vector<uint32_t> KeyIndex::find(std::span<const Entry> keys) const {
  std::vector<uint32_t> found(keys.size(), absent);
  if (entries_.size() == 0) return found;
  // Each key passes three stages, `lookahead` keys apart: fetch its slot, fetch its entry, compare.
  for (size_t step = 0; step < keys.size() + 2 * lookahead; ++step) {
    if (step < keys.size()) __builtin_prefetch(&slots_[home(keys[step])]);
    if (const size_t at = step - lookahead; at < keys.size()) {
      found[at] = static_cast<uint32_t>(skip_strangers(keys[at], home(keys[at])));
      if (const uint32_t slot = slots_[found[at]]; slot != 0) {
        const Entry& entry = entries_[position_in(slot)];
        __builtin_prefetch(&entry.key_high, 1);
        __builtin_prefetch(&entry.digest);
      }
    }
    if (const size_t at = step - 2 * lookahead; at < keys.size())
      found[at] = position_in(slots_[probe(keys[at], found[at])]);
  }
  return found;
}

}  // namespace sluice::diff
