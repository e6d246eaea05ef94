#include "connectors/ldap/watched_socket.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/sleep.h"
#include "net/dial.h"

namespace sluice::connectors::ldap {
namespace {

constexpr Milliseconds glance{50};

}  // namespace

WatchedSocket::WatchedSocket(const net::ServerUrl& url, Milliseconds timeout, std::stop_token stop)
    : timeout_(timeout),
      stop_(std::move(stop)),
      socket_(connect_to(url)),
      watcher_([this](const std::stop_token& done) { keep_watch(done); }) {}

Descriptor WatchedSocket::connect_to(const net::ServerUrl& url) const {
  const Stopwatch dialling;
  // A domain's name stands for all its controllers, so a silent one must leave time for the others.
  Descriptor made = net::dial(url.host, url.port, std::min(timeout_ / 4, Milliseconds(5000)), [&] {
    if (stop_.stop_requested()) fail("it was told to stop");
    if (dialling.elapsed() >= timeout_) fail("cannot connect: timed out after {}", duration_text(timeout_));
  });
  fcntl(made.number(), F_SETFL, 0);
  return made;
}

void WatchedSocket::keep_watch(const std::stop_token& done) {
  while (!has_timed_out_ && !stop_.stop_requested()) {
    if (!sleep_unless_stopped(glance, done)) return;
    has_timed_out_ = Clock::now() > deadline_.load();
  }
  shutdown(socket_.number(), SHUT_RDWR);
}

void WatchedSocket::check() const {
  if (stop_.stop_requested()) fail("it was told to stop");
  if (has_timed_out_) fail("timed out: no answer within {}", duration_text(timeout_));
}

}  // namespace sluice::connectors::ldap
