#pragma once

#include <span>
#include <string>
#include <vector>

#include "zone/reader.h"

namespace sluice::worker {

/// What the store must be told before a subscriber is sent anything more.
struct Receipt {
  struct Rejected {
    zone::Message message;
    std::string reason;
  };

  std::vector<Rejected> set_aside;
  zone::Position through;
};

/// The messages that have been read ahead for one push subscriber, and which of them go next. It does no I/O.
///
/// A packet that is refused for its content is halved until one message is left. That is only doubted, since a wrong
/// address may be refused in the same way, and the next ones are tried singly. The doubted are set aside once one of
/// those is accepted, or if they are very few and nothing follows them.
class Outbox {
 public:
  /// `head` is as far as the queue is acknowledged. `is_failing` if the subscriber's last answer was no acceptance.
  Outbox(zone::Position head, size_t most_messages, bool is_failing);

  [[nodiscard]] zone::Position read_to() const { return read_to_; }
  [[nodiscard]] size_t size() const { return ahead_.size() - first_; }
  /// Whether it holds fewer messages than that, and fewer bytes.
  [[nodiscard]] bool is_below(zone::PacketLimits limits) const;
  void add(zone::Packet packet);

  /// The next packet is these, or the first of them. They last until `add`. None if there is nothing to try.
  [[nodiscard]] std::span<const zone::Message> next() const;
  [[nodiscard]] bool has_doubts() const { return !doubts_.empty(); }
  /// It is empty, but has been read past messages that a filter left out.
  [[nodiscard]] bool has_skipped() const { return size() == 0 && read_to_ != settled_; }

  /// These take the fate of the first `count` of `next`, or of the first one.
  Receipt accept(size_t count);
  void doubt(size_t count, const std::string& reason);
  /// Sets the doubted aside, and `delivered` more have arrived.
  Receipt settle(size_t delivered = 0);

  /// Whether the doubted may be set aside with no proof, which it then counts.
  bool spend_trust();
  /// Forgets the doubts, and returns the reason for the first.
  std::string start_over();

 private:
  const size_t most_messages_;
  size_t packet_size_;
  std::vector<zone::Message> ahead_;
  size_t first_ = 0;
  size_t bytes_ = 0;
  zone::Position read_to_;
  zone::Position settled_;

  /// Why each of the first messages was refused.
  std::vector<std::string> doubts_;
  /// These two count from the last acceptance: the most doubts at once, and how many more may go with no proof.
  size_t most_doubted_ = 0;
  size_t trust_;
};

}  // namespace sluice::worker
