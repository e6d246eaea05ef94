#pragma once

#include <curl/curl.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <set>

#include "base/clock.h"

namespace sluice::net {

/// Lets one thread's libcurl handles send only until a deadline, even if the process is frozen between its last check
/// and the write. A timer signals that very thread, so the handler shuts the sockets before it runs another
/// instruction of its own. Only the thread that made it may use it, and it must outlive the handles.
class SocketFence {
 public:
  /// It starts shut.
  SocketFence();
  SocketFence(const SocketFence&) = delete;
  SocketFence& operator=(const SocketFence&) = delete;
  ~SocketFence();

  /// Moves the deadline to `time` from now. Sockets that it has shut stay so. Check the right to send after this call.
  void open_for(Milliseconds time);
  [[nodiscard]] bool is_shut() const { return is_shut_; }

  /// For CURLOPT_OPENSOCKETFUNCTION and CURLOPT_CLOSESOCKETFUNCTION, with this object as their data.
  static curl_socket_t open(void* self, curlsocktype purpose, curl_sockaddr* address) noexcept;
  static int close(void* self, curl_socket_t socket) noexcept;

 private:
  static void shut(int number, siginfo_t* info, void* context) noexcept;

  timer_t timer_{};
  std::atomic<bool> is_shut_ = true;
  /// Changed only while the signal is blocked.
  std::set<curl_socket_t> sockets_;
};

}  // namespace sluice::net
