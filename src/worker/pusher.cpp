#include "worker/pusher.h"

#include <algorithm>
#include <list>

#include "base/log.h"
#include "base/sleep.h"
#include "net/socket_fence.h"
#include "worker/push_line.h"
#include "zone/watch.h"

namespace sluice::worker {
namespace {

bool may_be_pushed_to(const zone::Subscriber& agent) { return agent.speaks_sif() || agent.mode == zone::Mode::push; }

class PushLoop {
 public:
  PushLoop(store::Lease& lease, Milliseconds duration, const zone::Config& config)
      : lease_(lease),
        duration_(duration),
        transfers_(std::make_unique<net::Transfers>(2 * config.subscribers.size())),
        fetcher_(lease.database(), config, mailbox_),
        bookkeeper_(lease, mailbox_),
        exchange_{config, *transfers_, fence_, fetcher_},
        watch_(lease.database()) {
    for (const auto& entry : config.subscribers) {
      if (may_be_pushed_to(entry.second)) lines_.emplace_back(exchange_, entry.second);
    }
  }
  PushLoop(const PushLoop&) = delete;
  PushLoop& operator=(const PushLoop&) = delete;
  /// The transfers point into the lines.
  ~PushLoop() { transfers_.reset(); }

  void run(const std::stop_token& stop) {
    constexpr std::chrono::seconds parting_time{2};
    const std::stop_callback ring(stop, [this] { mailbox_.post([] {}); });
    while (!stop.stop_requested()) turn(true);
    for (const Stopwatch parting; parting.elapsed() < parting_time && lease_.is_fresh() && is_busy();) turn(false);
  }

 private:
  [[nodiscard]] bool is_busy() const { return std::ranges::any_of(lines_, &PushLine::is_busy); }

  Milliseconds look() {
    const zone::Watch::States states = watch_.states();
    if (std::exchange(seen_, states) == states) return zone::Watch::interval;
    mailbox_.post([this, states] {
      for (PushLine& line : lines_) {
        if (const zone::AgentState* state = zone::state_in(states, line.name())) line.see(*state);
      }
    });
    return zone::Watch::interval;
  }

  /// A lease that is fresh has a third of its time left, so the fence shuts before there can be a successor.
  bool may_send() {
    if (fence_.is_shut() || since_opening_.elapsed() > duration_ / 30) {
      since_opening_ = {};
      fence_.open_for(duration_ / 4);
    }
    return lease_.is_fresh();
  }

  void turn(bool starts_packets) {
    const std::stop_token bell = mailbox_.open();
    if (!may_send()) {
      take_replies(transfers_->abandon());
      hand_over_entries();
      sleep_unless_stopped(duration_ / 30, bell);
      return;
    }
    const auto time = PushLine::Clock::now();
    auto due = time + duration_ / 30;
    if (starts_packets) {
      for (PushLine& line : lines_) due = std::min(due, line.advance(time));
    }
    due = std::min(due, hand_over_entries());
    if (starts_packets || is_busy()) take_replies(transfers_->wait(std::chrono::ceil<Milliseconds>(due - time), bell));
  }

  void take_replies(const std::vector<net::Transfers::Finished>& finished) {
    for (const net::Transfers::Finished& one : finished) {
      std::ranges::find_if(lines_, [&](const PushLine& line) {
        return line.has_sent(one.request);
      })->take_reply(one.reply);
    }
  }

  /// Waits for the replies that should come sooner than a commit would end, or their packets would each wait for two.
  /// Returns when to call it again, if nothing happens before.
  PushLine::Clock::time_point hand_over_entries() {
    constexpr auto never = PushLine::Clock::time_point::max();
    constexpr std::chrono::nanoseconds longest_wait = Milliseconds(10);
    if (exchange_.entries.empty() || !bookkeeper_.is_idle()) return never;
    const auto patience = std::min(bookkeeper_.commit_time(), longest_wait);
    const auto time = PushLine::Clock::now();
    for (const PushLine& line : lines_) {
      if (const auto until = line.awaited_until(patience); until > time) return until;
    }
    bookkeeper_.take(std::exchange(exchange_.entries, {}));
    return never;
  }

  store::Lease& lease_;
  const Milliseconds duration_;
  net::SocketFence fence_;
  Stopwatch since_opening_;
  std::unique_ptr<net::Transfers> transfers_;
  Mailbox mailbox_;
  Fetcher fetcher_;
  Bookkeeper bookkeeper_;
  PushLine::Exchange exchange_;
  std::list<PushLine> lines_;

  /// These two are the watcher's.
  zone::Watch watch_;
  zone::Watch::States seen_;
  Service watcher_{"watch the zone", [this] { return look(); }};
};

}  // namespace

Pusher::Pusher(store::Lease& lease, Milliseconds duration, const zone::Config& config)
    : thread_([&lease, duration, &config](const std::stop_token& stop) {
        do {
          try {
            PushLoop(lease, duration, config).run(stop);
          } catch (const std::exception& error) {
            log::write(log::Level::error, fmt::format("cannot push messages: {}", error.what()));
          }
        } while (sleep_unless_stopped(std::chrono::seconds(5), stop));
      }) {}

bool Pusher::is_needed(const zone::Config& config) {
  return std::ranges::any_of(config.subscribers, [](const auto& entry) { return may_be_pushed_to(entry.second); });
}

}  // namespace sluice::worker
