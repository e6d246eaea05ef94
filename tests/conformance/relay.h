#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <thread>

#include "base/process_group.h"
#include "net/listener.h"

namespace sluice::test {

/// Passes TCP connections on to a loopback port, until it is told to fail. Thread-safe.
class Relay {
 public:
  enum class Fault { hang_up, silence };

  explicit Relay(int server_port);
  ~Relay() { stop_.writing.close(); }

  [[nodiscard]] int port() const;

  /// After so many more bytes in either direction, every connection meets the fault, new ones too.
  void fail_after(int64_t bytes, Fault fault);
  void mend() { fail_after(INT64_MAX, Fault::hang_up); }

  /// Since the last of those two calls.
  [[nodiscard]] int64_t bytes_passed() const { return allowed_ - left_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  void serve(int client);
  /// False once the connection is over.
  bool pass(int from, int to);

  const int server_port_;
  std::atomic<int64_t> allowed_ = INT64_MAX;
  std::atomic<int64_t> left_ = INT64_MAX;
  std::atomic<Fault> fault_ = Fault::hang_up;
  std::atomic<bool> has_failed_ = false;
  net::Listener listener_{"0"};
  Pipe stop_ = Pipe::open();
  std::list<std::jthread> connections_;
  std::jthread acceptor_;
};

}  // namespace sluice::test
