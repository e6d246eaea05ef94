#include "worker/outbox.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace sluice::worker {
namespace {

constexpr size_t few_doubts = 3;
constexpr size_t most_doubts = 100;

}  // namespace

Outbox::Outbox(zone::Position head, size_t most_messages, bool is_failing)
    : most_messages_(most_messages),
      packet_size_(most_messages),
      read_to_(head),
      settled_(head),
      trust_(is_failing ? 0 : few_doubts) {}

bool Outbox::is_below(zone::PacketLimits limits) const { return size() < limits.messages && bytes_ < limits.bytes; }

void Outbox::add(zone::Packet packet) {
  ahead_.erase(ahead_.begin(), ahead_.begin() + static_cast<ptrdiff_t>(std::exchange(first_, 0)));
  for (const zone::Message& message : packet.messages) bytes_ += message.text.size();
  std::ranges::move(packet.messages, std::back_inserter(ahead_));
  read_to_ = packet.through;
}

std::span<const zone::Message> Outbox::next() const {
  // A subscriber that is mended in the midst of a search has good messages set aside, so a long one is not repeated.
  const bool has_untried = most_doubted_ < std::min(most_doubts, size());
  if (doubts_.size() >= few_doubts && !has_untried) return {};
  const auto rest = std::span(ahead_).subspan(first_ + doubts_.size());
  return rest.first(std::min(rest.size(), packet_size_));
}

Receipt Outbox::accept(size_t count) {
  packet_size_ = std::min(2 * packet_size_, most_messages_);
  trust_ = few_doubts;
  return settle(count);
}

void Outbox::doubt(size_t count, const std::string& reason) {
  packet_size_ = std::max<size_t>(count / 2, 1);
  if (count > 1) return;
  doubts_.push_back(reason);
  most_doubted_ = std::max(most_doubted_, doubts_.size());
}

Receipt Outbox::settle(size_t delivered) {
  Receipt receipt;
  for (size_t index = 0; index < doubts_.size() + delivered; ++index) {
    zone::Message message = std::move(ahead_[first_++]);
    bytes_ -= message.text.size();
    settled_ = message.position;
    if (index < doubts_.size()) receipt.set_aside.push_back({std::move(message), doubts_[index]});
  }
  doubts_.clear();
  most_doubted_ = 0;
  if (size() == 0) settled_ = read_to_;
  receipt.through = settled_;
  return receipt;
}

bool Outbox::spend_trust() {
  if (doubts_.size() < size() || doubts_.size() > trust_) return false;
  trust_ -= doubts_.size();
  return true;
}

std::string Outbox::start_over() {
  const std::vector<std::string> doubts = std::exchange(doubts_, {});
  return doubts.empty() ? "" : doubts.front();
}

}  // namespace sluice::worker
