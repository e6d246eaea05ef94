#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "worker/bookkeeper.h"
#include "worker/fetcher.h"
#include "worker/push_address.h"
#include "zone/agents.h"

namespace sluice::worker {

/// The pushes to one subscriber. A packet is sent only once the last one's fate is committed, so no crash repeats more
/// than one. It lives on the Pusher's thread, and never waits.
class PushLine {
 public:
  using Clock = std::chrono::steady_clock;

  /// What the lines share.
  struct Exchange {
    const zone::Config& config;
    net::Transfers& transfers;
    net::SocketFence& fence;
    Fetcher& fetcher;
    /// For the Bookkeeper.
    std::vector<Bookkeeper::Entry> entries;
  };

  PushLine(Exchange& exchange, const zone::Subscriber& agent);

  [[nodiscard]] const std::string& name() const { return agent_.name; }
  /// A packet is on its way, or its fate is.
  [[nodiscard]] bool is_busy() const { return is_busy_; }
  [[nodiscard]] bool has_sent(const net::ClientRequest* request) const { return address_.has_sent(request); }

  /// If a packet is on its way, and the last one was answered within `patience`: when this one has had as long.
  [[nodiscard]] Clock::time_point awaited_until(Clock::duration patience) const {
    return sent_at_ && reply_time_ < patience ? *sent_at_ + patience : Clock::time_point::min();
  }

  void see(const zone::AgentState& state) { state_ = state; }
  /// Does what can be done now. Returns when to call it again, if nothing happens before.
  Clock::time_point advance(Clock::time_point time);
  void take_reply(const net::ClientReply& reply);

 private:
  void start_afresh();
  [[nodiscard]] bool has_more_to_read() const;
  void read_ahead();
  void take_packet(zone::Packet packet, const std::string& fault);
  void send_next();
  void send(std::span<const zone::Message> messages);
  void resolve_doubts();
  void note_answer(Bookkeeper::Entry entry);
  void back_off(const std::string& reason, int status, Milliseconds asked = {});
  void record(Bookkeeper::Entry entry);

  Exchange& exchange_;
  const zone::Subscriber& agent_;
  /// It reads ahead whenever it holds less than this, and as much again.
  const zone::PacketLimits window_;
  PushAddress address_;

  /// As it was last seen, which may be a moment ago.
  zone::AgentState state_;
  /// The epoch that the next two are of, and the newest that is known to have begun.
  int64_t epoch_ = -1;
  int64_t newest_epoch_ = 0;
  std::optional<zone::PushRoute> route_;
  std::optional<Outbox> outbox_;

  bool is_busy_ = false;
  bool is_reading_ = false;
  size_t sent_ = 0;
  std::optional<Clock::time_point> sent_at_;
  Clock::duration reply_time_{};
  Clock::time_point send_due_;
  Clock::time_point read_due_;
  std::string read_fault_;

  int failures_ = 0;
  /// Of the failure that the store was last told of.
  std::optional<int> noted_status_;
  std::optional<Stopwatch> since_contact_;
};

}  // namespace sluice::worker
