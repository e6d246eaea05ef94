#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "zone/pack.h"

namespace sluice::zone {

/// The packs that were last read, up to a fixed weight. A pack never changes, and its last id names it. Thread-safe.
class PackCache {
 public:
  using Shared = std::shared_ptr<const OpenPack>;

  /// The pack as `selection` leaves it. Of the threads that want it at once, only one calls `open`.
  Shared get(MessageId last_id, const std::string& selection, const std::function<Shared()>& open);

 private:
  using Key = std::pair<MessageId, std::string>;

  struct Slot {
    std::mutex opening;
    Shared pack;
  };

  struct Entry {
    Key key;
    std::shared_ptr<Slot> slot;
    size_t weight = 0;
  };

  std::shared_ptr<Slot> find_slot(const Key& key);
  void weigh(const Key& key, size_t weight);

  std::mutex mutex_;
  /// The last to be used comes first.
  std::list<Entry> entries_;
  std::map<Key, std::list<Entry>::iterator> places_;
  size_t weight_ = 0;
};

}  // namespace sluice::zone
