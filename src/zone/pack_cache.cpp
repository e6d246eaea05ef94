#include "zone/pack_cache.h"

#include "base/limits.h"

namespace sluice::zone {

PackCache::Shared PackCache::get(MessageId last_id, const std::string& selection, const std::function<Shared()>& open) {
  const Key key{last_id, selection};
  const std::shared_ptr<Slot> slot = find_slot(key);
  const std::lock_guard lock(slot->opening);
  if (!slot->pack) {
    slot->pack = open();
    weigh(key, slot->pack->weight());
  }
  return slot->pack;
}

std::shared_ptr<PackCache::Slot> PackCache::find_slot(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = places_.try_emplace(key);
  if (is_new) {
    place->second = entries_.insert(entries_.begin(), {key, std::make_shared<Slot>()});
  } else {
    entries_.splice(entries_.begin(), entries_, place->second);
  }
  return place->second->slot;
}

void PackCache::weigh(const Key& key, size_t weight) {
  constexpr size_t most_weight = 8 * limits::mebibyte;
  constexpr size_t weight_of_entry = 400;
  const std::lock_guard lock(mutex_);
  if (const auto place = places_.find(key); place != places_.end() && place->second->weight == 0) {
    place->second->weight = weight + weight_of_entry + 2 * key.second.size();
    weight_ += place->second->weight;
  }
  for (; weight_ > most_weight && entries_.size() > 1; entries_.pop_back()) {
    weight_ -= entries_.back().weight;
    places_.erase(entries_.back().key);
  }
}

}  // namespace sluice::zone
