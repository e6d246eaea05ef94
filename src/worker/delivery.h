#pragma once

#include <list>
#include <memory>
#include <optional>

#include "job/catalog.h"
#include "worker/puller.h"
#include "worker/pusher.h"

namespace sluice::worker {

/// The leader's duties in the zone, for one config and one term. The lease must outlive it.
class Delivery {
 public:
  Delivery(store::Lease& lease, Milliseconds duration, std::shared_ptr<const job::Catalog> catalog);

  [[nodiscard]] bool has(const job::Catalog& catalog) const { return catalog_.get() == &catalog; }

  /// Closes the requests that have waited too long for a response.
  void expire_requests();

 private:
  store::Lease& lease_;
  const std::shared_ptr<const job::Catalog> catalog_;
  std::optional<Pusher> pusher_;
  std::list<Puller> pullers_;
};

}  // namespace sluice::worker
