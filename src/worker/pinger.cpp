#include "worker/pinger.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "net/server_url.h"
#include "net/transfers.h"

namespace sluice::worker {
namespace {

constexpr Milliseconds ping_timeout{10'000};

}  // namespace

Pinger::Pinger(Secret url, Milliseconds interval, std::function<bool()> is_leading)
    : url_(std::move(url)), interval_(interval), is_leading_(std::move(is_leading)) {
  const std::string scheme = net::ServerUrl::parse(url_.reveal()).scheme;
  if (scheme != "http" && scheme != "https") fail("it must start with http:// or https://.");
  service_.emplace("ping the heartbeat URL", [this] { return step(); });
}

Milliseconds Pinger::step() {
  if (!is_leading_()) return Milliseconds(250);
  const Stopwatch watch;
  const std::string failure = ping();
  if (std::exchange(is_failing_, !failure.empty()) != !failure.empty()) {
    is_failing_ ? log::write(log::Level::warning, "cannot ping the heartbeat URL: " + failure)
                : log::write(log::Level::info, "the heartbeat URL answers again");
  }
  return std::max(Milliseconds(), (is_failing_ ? std::min(interval_, ping_timeout) : interval_) - watch.elapsed());
}

std::string Pinger::ping() const {
  const net::ClientRequest request{.url = net::ServerUrl::parse(url_.reveal()).text()};
  net::Transfers transfers(1, {.timeout = ping_timeout});
  transfers.start(request, {});
  while (!stop_.stop_requested()) {
    const auto finished = transfers.wait(ping_timeout, stop_.get_token());
    if (!finished.empty()) return finished.front().reply.is_success() ? "" : finished.front().reply.summary();
  }
  transfers.abandon();
  return "";
}

}  // namespace sluice::worker
