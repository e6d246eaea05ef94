#include "net/remote.h"

#include "net/transfers.h"

namespace sluice::net {

Remote::Remote(ClientSettings client_settings)
    : settings(std::move(client_settings)), sign_in(settings), throttle(settings.rate_limit.interval) {}

Remote::~Remote() = default;

ServerUrl Remote::url() const {
  return within("`url`", [&] { return settings.resolve(settings.url); });
}

TransferSetup Remote::setup() const {
  const auto path = [](const config::Text& file) { return file.empty() ? "" : file.resolve_path(); };
  return {path(settings.ca), settings.timeout, path(settings.client_certificate), path(settings.client_key)};
}

std::unique_ptr<Transfers> Remote::borrow() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return std::make_unique<Transfers>(settings.concurrency, setup());
  std::unique_ptr<Transfers> transfers = std::move(idle_.back());
  idle_.pop_back();
  return transfers;
}

void Remote::give_back(std::unique_ptr<Transfers> transfers) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(transfers));
}

}  // namespace sluice::net
