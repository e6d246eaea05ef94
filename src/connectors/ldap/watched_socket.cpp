#include "connectors/ldap/watched_socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <functional>
#include <future>
#include <memory>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/sleep.h"

namespace sluice::connectors::ldap {
namespace {

constexpr Milliseconds glance{50};

using Addresses = std::shared_ptr<addrinfo>;

/// The resolver cannot be interrupted, so it gets a thread that can be left behind.
std::future<Addresses> look_up(const net::ServerUrl& url) {
  std::packaged_task<Addresses()> task([host = url.host, port = std::to_string(url.port)] {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int code = getaddrinfo(host.c_str(), port.c_str(), &hints, &found); code != 0)
      fail("cannot find the host: {}", gai_strerror(code));
    return Addresses(found, freeaddrinfo);
  });
  std::future<Addresses> addresses = task.get_future();
  std::thread(std::move(task)).detach();
  return addresses;
}

/// Returns 0 or an `errno`.
int connect_while(int socket, const addrinfo& address, const std::function<bool()>& may_wait) {
  if (connect(socket, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  pollfd writable{.fd = socket, .events = POLLOUT};
  while (poll(&writable, 1, static_cast<int>(glance.count())) <= 0) {
    if (!may_wait()) return ETIMEDOUT;
  }
  int fault = 0;
  socklen_t size = sizeof fault;
  return getsockopt(socket, SOL_SOCKET, SO_ERROR, &fault, &size) == 0 ? fault : errno;
}

}  // namespace

WatchedSocket::WatchedSocket(const net::ServerUrl& url, Milliseconds timeout, std::stop_token stop)
    : timeout_(timeout),
      stop_(std::move(stop)),
      socket_(connect_to(url)),
      watcher_([this](const std::stop_token& done) { keep_watch(done); }) {}

Descriptor WatchedSocket::connect_to(const net::ServerUrl& url) const {
  const Clock::time_point deadline = Clock::now() + timeout_;
  const auto is_before = [&](Clock::time_point end) {
    if (stop_.stop_requested()) fail("it was told to stop");
    return Clock::now() < end;
  };
  std::future<Addresses> pending = look_up(url);
  while (pending.wait_for(glance) != std::future_status::ready) {
    if (!is_before(deadline)) fail("cannot find the host: timed out after {}", duration_text(timeout_));
  }
  const Addresses addresses = pending.get();
  int fault = 0;
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    // A domain's name stands for all its controllers, so a silent one must leave time for the others.
    const Clock::time_point end = address->ai_next == nullptr ? deadline : deadline - (deadline - Clock::now()) / 2;
    Descriptor made(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    fault = made.number() < 0 ? errno : connect_while(made.number(), *address, [&] { return is_before(end); });
    if (fault != 0) continue;
    const int on = 1;
    setsockopt(made.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    fcntl(made.number(), F_SETFL, 0);
    return made;
  }
  fail("cannot connect: {}", std::generic_category().message(fault));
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
