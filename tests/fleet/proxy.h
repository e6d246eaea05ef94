#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/descriptor.h"

namespace sluice::test {

/// Stands between workers and a MySQL server on loopback, to see their statements and spoil them. Each worker has a
/// route of its own, by number. Thread-safe.
class Proxy {
 public:
  enum class Fault {
    /// The route finishes the transactions in which it has done something, then goes silent until `mend`. So it keeps
    /// no row locked, and a statement that is the first of its transaction is itself held back.
    stall,
    /// The same, but at once, with whatever its transactions have locked.
    hang,
    /// The transaction commits, and its connection is cut in place of the reply.
    lose_commit_reply,
  };

  /// A statement that the server carried out.
  struct Sighting {
    size_t route = 0;
    std::chrono::steady_clock::time_point sent;
    std::string statement;
  };

  /// `server` is a URL. Statements that have one of `noted` in them are remembered.
  Proxy(const std::string& server, size_t routes, std::vector<std::string> noted = {});
  ~Proxy();

  [[nodiscard]] std::string url(size_t route, const std::string& database) const;

  /// The next statement, on any route, that has all of `parts` in it meets the fault.
  void set_trap(std::vector<std::string> parts, Fault fault);
  /// Returns the route.
  size_t await_trap();

  /// Ends the route's connections. `unplug` also refuses new ones until `mend`.
  void cut(size_t route);
  void unplug(size_t route);
  /// Returns once the route is in use again, so that the next fault does not wipe out what was held back.
  void mend(size_t route);
  /// The route's connections stay open and pass nothing more, as after a failover. New ones work.
  void strand(size_t route);

  /// In the order in which they were sent.
  [[nodiscard]] std::vector<Sighting> sightings() const;

 private:
  class Link;

  struct Route {
    explicit Route(Descriptor socket) : listener(std::move(socket)) {}

    Descriptor listener;
    std::atomic<int> cuts = 0;
    std::atomic<int> replies = 0;
    std::atomic<int> strandings = 0;
    std::atomic<bool> is_hung = false;
    std::atomic<bool> is_stalled = false;
    std::atomic<bool> is_unplugged = false;
    std::jthread acceptor;
  };

  void accept_links(size_t route, const std::stop_token& stop);
  /// The fault that this statement meets, if any.
  std::optional<Fault> spring_trap(std::string_view statement);
  void report_catch(size_t route);
  void note(const Sighting& sighting);

  const int server_port_;
  const std::vector<std::string> noted_;

  mutable std::mutex mutex_;
  std::vector<std::string> trap_;
  Fault fault_ = Fault::stall;
  std::optional<size_t> caught_;
  std::vector<Sighting> sightings_;
  std::vector<std::unique_ptr<Route>> routes_;
};

}  // namespace sluice::test
