#include "worker/push_line.h"

#include <algorithm>

#include "base/limits.h"
#include "base/log.h"
#include "net/retry.h"
#include "zone/packets.h"
#include "zone/sif/push.h"
#include "zone/sif/undelivered.h"

namespace sluice::worker {
namespace {

/// In place of an HTTP status, for failures that are not the subscriber's.
constexpr int bad_settings = -1;
constexpr int unreadable_queue = -2;

}  // namespace

PushLine::PushLine(Exchange& exchange, const zone::Subscriber& agent)
    : exchange_(exchange),
      agent_(agent),
      window_{std::max<size_t>(2 * static_cast<size_t>(agent.max_messages), 500),
              std::max<size_t>(agent.max_buffer, limits::mebibyte)},
      address_(agent, exchange.fence) {}

PushLine::Clock::time_point PushLine::advance(Clock::time_point time) {
  constexpr auto never = Clock::time_point::max();
  newest_epoch_ = std::max(newest_epoch_, state_.epoch);
  if (epoch_ != newest_epoch_) {
    if (is_busy_ || is_reading_ || state_.epoch != newest_epoch_) return never;
    start_afresh();
  }
  if (!route_) return never;
  if (!is_busy_ && time >= send_due_) send_next();
  if (!is_reading_ && time >= read_due_ && has_more_to_read()) read_ahead();
  return std::min(send_due_ > time ? send_due_ : never, read_due_ > time ? read_due_ : never);
}

void PushLine::start_afresh() {
  epoch_ = state_.epoch;
  route_ = zone::sif::push_route(exchange_.config, agent_, state_);
  outbox_.emplace(state_.acknowledged, agent_.max_messages, noted_status_ || !state_.failure.empty());
  address_.forget(false);
  send_due_ = read_due_ = {};
  failures_ = 0;
}

bool PushLine::has_more_to_read() const { return state_.has_news(outbox_->read_to()) && outbox_->is_below(window_); }

void PushLine::read_ahead() {
  is_reading_ = true;
  exchange_.fetcher.add({name(), window_, outbox_->read_to(), [this](zone::Packet packet, const std::string& fault) {
                           take_packet(std::move(packet), fault);
                         }});
}

void PushLine::take_packet(zone::Packet packet, const std::string& fault) {
  is_reading_ = false;
  read_fault_ = fault;
  if (!fault.empty()) {
    read_due_ = Clock::now() + std::chrono::seconds(5);
    return;
  }
  newest_epoch_ = std::max(newest_epoch_, packet.epoch);
  if (packet.epoch != epoch_) return;
  if (packet.through == outbox_->read_to()) read_due_ = Clock::now() + Milliseconds(100);
  outbox_->add(std::move(packet));
}

void PushLine::send_next() {
  const std::span<const zone::Message> messages = outbox_->next();
  try {
    if (!messages.empty()) {
      // The rest of a full packet is only a moment away.
      if (!is_reading_ || outbox_->size() >= static_cast<size_t>(agent_.max_messages)) send(messages);
    } else if (outbox_->has_doubts()) {
      resolve_doubts();
    } else if (outbox_->has_skipped()) {
      record({.receipt = outbox_->settle()});
    } else if (!read_fault_.empty()) {
      back_off(std::exchange(read_fault_, {}), unreadable_queue);
    }
  } catch (const Error& error) {
    back_off(error.what(), bad_settings);
  }
}

void PushLine::send(std::span<const zone::Message> messages) {
  if (const Milliseconds wait = address_.take_turn(); wait.count() > 0) {
    send_due_ = Clock::now() + wait;
    return;
  }
  zone::EncodedPacket packet = zone::encode_packet(*route_->language, messages, route_->max_buffer);
  if (packet.count == 0) {
    const bool is_first = !outbox_->has_doubts();
    outbox_->doubt(1, packet.fault);
    if (is_first) record({.receipt = outbox_->settle()});
    return;
  }
  address_.start(exchange_.transfers, std::move(packet.request), *route_,
                 fmt::format("msg_{}_{}", messages.front().id, messages[packet.count - 1].id));
  sent_ = packet.count;
  sent_at_ = Clock::now();
  is_busy_ = true;
}

void PushLine::resolve_doubts() {
  if (is_reading_ || (has_more_to_read() && read_fault_.empty())) return;
  if (!state_.has_news(outbox_->read_to()) && outbox_->spend_trust()) {
    record({.receipt = outbox_->settle()});
  } else {
    constexpr int refused = 400;
    back_off(fmt::format("it refuses one message after another with {}, so they wait. Check its `url` and `language`",
                         outbox_->start_over()),
             refused);
  }
}

void PushLine::take_reply(const net::ClientReply& reply) {
  is_busy_ = false;
  reply_time_ = Clock::now() - *std::exchange(sent_at_, std::nullopt);
  const auto packet = outbox_->next().first(sent_);
  const zone::Verdict verdict = route_->language->judge(packet, reply);
  switch (verdict.kind) {
    case zone::Verdict::Kind::accepted: note_answer({.receipt = outbox_->accept(sent_)}); break;
    case zone::Verdict::Kind::suspect: outbox_->doubt(sent_, verdict.reason); break;
    case zone::Verdict::Kind::refused:
      outbox_->doubt(1, verdict.reason);
      note_answer({.receipt = outbox_->settle()});
      break;
    case zone::Verdict::Kind::blocked:
      note_answer({.blocked_on = packet.front().id, .epoch = epoch_});
      // What was read ahead is frozen now.
      epoch_ = -1;
      break;
    case zone::Verdict::Kind::retry:
      address_.forget(reply.status == 401);
      back_off(verdict.reason, reply.status, net::retry_after(reply).value_or(Milliseconds(0)));
  }
}

void PushLine::note_answer(Bookkeeper::Entry entry) {
  if (noted_status_ || !since_contact_ || since_contact_->elapsed() > std::chrono::seconds(10)) {
    entry.health = "";
    since_contact_.emplace();
  }
  noted_status_.reset();
  failures_ = 0;
  record(std::move(entry));
}

void PushLine::back_off(const std::string& reason, int status, Milliseconds asked) {
  const net::RetryPolicy& policy = agent_.client;
  outbox_->start_over();
  send_due_ = Clock::now() + std::max(policy.wait_after(++failures_), std::min(asked, policy.max_retry_after));
  // The words of one failure differ from one attempt to the next.
  if (std::exchange(noted_status_, status) == status) return;
  log::write(log::Level::warning, fmt::format("cannot deliver to {}: {}", name(), reason), {.agent = name()});
  record({.health = reason});
}

void PushLine::record(Bookkeeper::Entry entry) {
  if (entry.receipt) {
    for (const auto& [message, reason] : entry.receipt->set_aside) {
      log::write(log::Level::error, fmt::format("message {} for {} is set aside: {}", message.id, name(), reason),
                 {.agent = name()});
    }
  }
  if (agent_.speaks_sif()) {
    entry.before_setting_aside = [&config = exchange_.config, &agent = agent_](sql::Connection& transaction,
                                                                               const zone::Message& message,
                                                                               const std::string& reason) {
      zone::sif::report_set_aside(transaction, config, agent, message, reason);
    };
  }
  is_busy_ = true;
  entry.agent = name();
  entry.done = [this] { is_busy_ = false; };
  exchange_.entries.push_back(std::move(entry));
}

}  // namespace sluice::worker
