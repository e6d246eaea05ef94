#include "net/socket_fence.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace sluice::net {
namespace {

class FenceSignalHeld {
 public:
  FenceSignalHeld() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGRTMIN);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  FenceSignalHeld(const FenceSignalHeld&) = delete;
  FenceSignalHeld& operator=(const FenceSignalHeld&) = delete;
  ~FenceSignalHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

SocketFence::SocketFence() {
  struct sigaction action{};
  action.sa_sigaction = shut;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGRTMIN;
  event.sigev_value.sival_ptr = this;
  // This glibc has no public name for the thread's field.
  event._sigev_un._tid = gettid();
  if (sigaction(SIGRTMIN, &action, nullptr) != 0 || timer_create(CLOCK_BOOTTIME, &event, &timer_) != 0)
    fail_with_errno("start", "a timer");
}

SocketFence::~SocketFence() { timer_delete(timer_); }

void SocketFence::open_for(Milliseconds time) {
  const itimerspec deadline{.it_value = {time.count() / 1000, time.count() % 1000 * 1'000'000}};
  const FenceSignalHeld held;
  timer_settime(timer_, 0, &deadline, nullptr);
  is_shut_ = false;
}

void SocketFence::shut(int /*number*/, siginfo_t* info, void* /*context*/) noexcept {
  if (info->si_code != SI_TIMER) return;
  const int interrupted_error = errno;
  auto& fence = *static_cast<SocketFence*>(info->si_value.sival_ptr);
  fence.is_shut_ = true;
  for (const curl_socket_t socket : fence.sockets_) ::shutdown(socket, SHUT_WR);
  errno = interrupted_error;
}

curl_socket_t SocketFence::open(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) noexcept {
  auto& fence = *static_cast<SocketFence*>(self);
  const FenceSignalHeld held;
  if (fence.is_shut_) return CURL_SOCKET_BAD;
  const curl_socket_t socket = ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
  if (socket != CURL_SOCKET_BAD) fence.sockets_.insert(socket);
  return socket;
}

int SocketFence::close(void* self, curl_socket_t socket) noexcept {
  const FenceSignalHeld held;
  static_cast<SocketFence*>(self)->sockets_.erase(socket);
  return ::close(socket);
}

}  // namespace sluice::net
