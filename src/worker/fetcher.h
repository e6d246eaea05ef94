#pragma once

#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <string>

#include "worker/mailbox.h"
#include "worker/service.h"
#include "zone/reader.h"

namespace sluice::worker {

/// Reads subscribers' queues for the leader, on a few threads of its own, since a filter may take long to find a
/// message. Thread-safe.
class Fetcher {
 public:
  struct Order {
    std::string agent;
    zone::PacketLimits limits;
    zone::Position after;
    /// Is called from the mailbox. `fault` is empty unless the queue cannot be read, though the store can.
    std::function<void(zone::Packet packet, const std::string& fault)> done;
  };

  Fetcher(store::Database& store, const zone::Config& config, Mailbox& mailbox);

  void add(Order order);

 private:
  Milliseconds step();

  zone::Reader reader_;
  Mailbox& mailbox_;
  std::mutex mutex_;
  std::deque<Order> orders_;
  std::list<Service> services_;
};

}  // namespace sluice::worker
