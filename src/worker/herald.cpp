#include "worker/herald.h"

#include "run/raise_alerts.h"

namespace sluice::worker {

Herald::Herald(store::Database& store, std::shared_ptr<const job::Catalog> catalog, Milliseconds lease,
               std::string worker)
    : catalog_(std::move(catalog)),
      environment_{.store = store,
                   .catalog = *catalog_,
                   .lease = lease,
                   .worker = std::move(worker),
                   .hand_back = end_.get_token()} {
  std::vector<const job::Job*> senders;
  for (const auto& [name, handler] : catalog_->handlers) {
    if (handler.enabled && handler.pool == job::leader_pool) senders.push_back(&handler);
  }
  if (!senders.empty()) courier_.emplace(environment_, senders);
}

void Herald::keep_watch() {
  if (!catalog_->notifications || (since_look_ && since_look_->elapsed() < environment_.lease / 3)) return;
  since_look_.emplace();
  for (const auto& entry : catalog_->notifications->all) run::raise_alerts(environment_, entry.second);
}

}  // namespace sluice::worker
