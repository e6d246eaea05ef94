#include "safeguard/commonest.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/hash.h"

namespace sluice::safeguard {
namespace {

constexpr size_t most_of_a_batch = 64;
constexpr size_t most_kept = 256;
/// More than the characters of a Quote can take.
constexpr size_t most_quoted_bytes = 512;

/// The highest count that must go, with all below it, so that at most `most` stay.
uint64_t cut_for(std::vector<uint64_t> counts, size_t most) {
  if (counts.size() <= most) return 0;
  std::ranges::nth_element(counts, counts.begin() + static_cast<ptrdiff_t>(most), std::greater{});
  return counts[most];
}

}  // namespace

uint64_t hash_of(Value value) { return hash64(value.view()) + static_cast<uint64_t>(value.kind); }

uint64_t join_hashes(uint64_t first, uint64_t second) {
  const uint64_t mixed = (first ^ first >> 32) * 0x9E3779B97F4A7C15 + second;
  return mixed ^ mixed >> 29;
}

void Commonest::Part::count() {
  // Each slot has one more than the place of a distinct item. Those are gathered at the front.
  std::vector<uint32_t> slots(std::bit_ceil(items_.size() * 4));
  const size_t mask = slots.size() - 1;
  uint32_t distinct = 0;
  for (const Item& item : items_) {
    size_t slot = item.hash & mask;
    while (slots[slot] != 0 && items_[slots[slot] - 1].hash != item.hash) slot = (slot + 1) & mask;
    if (slots[slot] != 0) {
      ++items_[slots[slot] - 1].count;
    } else {
      items_[distinct] = item;
      slots[slot] = ++distinct;
    }
  }
  items_.resize(distinct);
  if (distinct > most_of_a_batch) {
    std::vector<uint64_t> repeated;
    for (const Item& item : items_) {
      if (item.count > 1) repeated.push_back(item.count);
    }
    forgotten_ = std::max<uint64_t>(1, cut_for(std::move(repeated), most_of_a_batch));
    std::erase_if(items_, [&](const Item& item) { return item.count <= forgotten_; });
  }
  items_.shrink_to_fit();
}

Commonest::Start::Start(Value value)
    : bytes_(value.view().substr(0, most_quoted_bytes)), size_(value.size), kind_(value.kind) {}

Quote Commonest::Start::quote() const {
  // Of a binary value only the size is told.
  return Quote::of({bytes_.data(), kind_ == Kind::binary ? size_ : static_cast<uint32_t>(bytes_.size()), kind_});
}

void Commonest::merge(const Part& part) {
  forgotten_ += part.forgotten_;
  for (const Part::Item& item : part.items_) {
    auto found = kept_.find(item.hash);
    if (found == kept_.end()) {
      found = kept_.emplace(item.hash, Kept{Start(*item.value)}).first;
      if (item.becomes != nullptr) found->second.becomes.emplace(*item.becomes);
    }
    found->second.count += item.count;
    found->second.unaffected += part.forgotten_;
  }
  if (kept_.size() > most_kept) forget_rarest();
}

void Commonest::forget_rarest() {
  std::vector<uint64_t> counts;
  counts.reserve(kept_.size());
  for (const auto& [hash, kept] : kept_) counts.push_back(kept.count);
  const uint64_t cut = cut_for(std::move(counts), most_kept / 2);
  std::erase_if(kept_, [&](const auto& entry) { return entry.second.count <= cut; });
  forgotten_ += cut;
  for (auto& [hash, kept] : kept_) kept.unaffected += cut;
}

std::vector<Commonest::Counted> Commonest::top(uint64_t least) const {
  std::vector<Counted> found;
  for (const auto& [hash, kept] : kept_) {
    if (kept.count < least) continue;
    const Example example{kept.value.quote(), kept.becomes ? std::optional(kept.becomes->quote()) : std::nullopt,
                          kept.count};
    found.push_back({example, hash, kept.unaffected == forgotten_});
  }
  std::ranges::sort(found, [](const Counted& left, const Counted& right) {
    return std::tie(right.example.count, left.example.value.shown, left.hash) <
           std::tie(left.example.count, right.example.value.shown, right.hash);
  });
  return found;
}

}  // namespace sluice::safeguard
