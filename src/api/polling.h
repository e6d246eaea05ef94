#pragma once

#include <memory>
#include <optional>

#include "api/readings.h"
#include "api/server.h"
#include "api/turns.h"
#include "net/message.h"
#include "zone/watch.h"

namespace sluice::api {

/// Answers long polls. While they wait they share one watch on the store, and hold no turn. Thread-safe.
class Polling {
 public:
  Polling(const Backend& backend, Turns& turns) : backend_(backend), turns_(turns), watch_(backend.store) {}

  /// A packet of up to `most` messages from the head of the agent's queue, or 204 if there is none within `wait`.
  /// `on_read` is called whenever the queue could be read.
  net::Response poll(const net::Request& request, const std::shared_ptr<const job::Catalog>& catalog,
                     const zone::Subscriber& agent, size_t most, Milliseconds wait,
                     const std::function<void()>& on_read);

 private:
  zone::Packet hand_out(Reading& reading, const zone::Subscriber& agent, size_t most);
  /// Nothing if the first message had to be set aside.
  std::optional<net::Response> respond(const net::Request& request, const zone::Config& config,
                                       const zone::Subscriber& agent, const zone::Packet& packet);
  /// Whether the agent may have more than it had when `last` was read.
  bool has_news(const zone::Subscriber& agent, const zone::Packet& last);

  const Backend& backend_;
  Turns& turns_;
  zone::Watch watch_;
  Readings readings_;
};

}  // namespace sluice::api
