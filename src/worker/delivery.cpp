#include "worker/delivery.h"

#include "zone/requests.h"
#include "zone/sif/open_request.h"

namespace sluice::worker {

Delivery::Delivery(store::Lease& lease, Milliseconds duration, std::shared_ptr<const job::Catalog> catalog)
    : lease_(lease), catalog_(std::move(catalog)) {
  const zone::Config& config = *catalog_->zone;
  if (Pusher::is_needed(config)) pusher_.emplace(lease, duration, config);
  for (const auto& entry : config.subscribers) {
    if (!entry.second.pull_from.empty()) pullers_.emplace_back(lease, config, entry.second);
  }
}

void Delivery::expire_requests() {
  const zone::Config& config = *catalog_->zone;
  if (config.subscribers.empty() || !lease_.database().get(zone::has_expired_requests)) return;
  lease_.write([&](const store::Fenced& fenced) {
    zone::expire_requests(fenced.connection(), config, [&](const zone::Request& request) {
      zone::sif::tell_of_expiry(fenced.connection(), config, request);
    });
  });
}

}  // namespace sluice::worker
