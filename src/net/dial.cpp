#include "net/dial.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <future>
#include <memory>
#include <system_error>
#include <thread>

#include "base/error.h"

namespace sluice::net {
namespace {

using AddressList = std::shared_ptr<addrinfo>;

constexpr Milliseconds between_checks{50};

AddressList resolve_aside(const std::string& host, int port, const std::function<void()>& check) {
  std::packaged_task<AddressList()> task([host, port] {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const int code = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
    if (code != 0) fail("cannot find the host {}: {}", host, ::gai_strerror(code));
    return AddressList(found, ::freeaddrinfo);
  });
  std::future<AddressList> result = task.get_future();
  // A look-up cannot be cancelled, only left behind.
  std::thread(std::move(task)).detach();
  while (result.wait_for(between_checks) != std::future_status::ready) within("looking up " + host, std::cref(check));
  return result.get();
}

/// Returns an `errno`, or 0.
int connect_to(int socket, const addrinfo& address, Milliseconds one_address, const std::function<void()>& check) {
  if (::connect(socket, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  pollfd writable{.fd = socket, .events = POLLOUT};
  for (const Stopwatch watch; ::poll(&writable, 1, static_cast<int>(between_checks.count())) <= 0; check()) {
    if (address.ai_next != nullptr && watch.elapsed() > one_address) return ETIMEDOUT;
  }
  int error = 0;
  socklen_t size = sizeof error;
  return ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

}  // namespace

Descriptor dial(const std::string& host, int port, Milliseconds one_address, const std::function<void()>& check) {
  const AddressList addresses = resolve_aside(host, port, check);
  int error = 0;
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    Descriptor socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    error = socket.number() < 0 ? errno : connect_to(socket.number(), *address, one_address, check);
    if (error != 0) continue;
    const int on = 1;
    ::setsockopt(socket.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return socket;
  }
  fail("cannot connect: {}", std::generic_category().message(error));
}

}  // namespace sluice::net
