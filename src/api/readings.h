#pragma once

#include <memory>
#include <mutex>

#include "job/catalog.h"
#include "zone/reader.h"

namespace sluice::api {

/// One config, and the reader of queues that its requests share.
struct Reading {
  Reading(store::Database& store, std::shared_ptr<const job::Catalog> config)
      : catalog(std::move(config)), reader(store, *catalog->zone) {}

  const std::shared_ptr<const job::Catalog> catalog;
  zone::Reader reader;
};

/// Keeps the Reading that was last asked for. Thread-safe.
class Readings {
 public:
  std::shared_ptr<Reading> of(store::Database& store, const std::shared_ptr<const job::Catalog>& catalog) {
    const std::lock_guard lock(mutex_);
    if (!last_ || last_->catalog != catalog) last_ = std::make_shared<Reading>(store, catalog);
    return last_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<Reading> last_;
};

}  // namespace sluice::api
