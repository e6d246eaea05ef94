#include "run/triage.h"

#include <algorithm>
#include <array>

#include "run/alert_text.h"

namespace sluice::run {
namespace {

/// In one digest's time. More than this is an outage that many jobs share, or a job that flaps.
constexpr int64_t most_single_messages = 10;

/// When the current digest's time began, and how many single messages it has had.
constexpr const char* burst_topic = "burst";

/// Each is also the topic of a note, with the time of the newest such alert that was told.
constexpr std::array repeating_events{"blocked", "partial", "failed"};

class Triager {
 public:
  Triager(const Environment& environment, const job::Notification& notification, const store::Alert& alert)
      : environment_(environment),
        notification_(notification),
        queue_(notification.channel.queue),
        settings_(notification.alerts->settings),
        alert_(alert),
        now_(environment.store.get(store::read_clock)) {}

  Triage decide() {
    if (alert_.event == "digest") {
      tell_digest();
    } else if (alert_.event == "recovered") {
      end_trouble(is_wanted() && tell_or_gather());
    } else if (is_wanted() && alert_.event == "held") {
      tell_hold();
    } else if (is_wanted() && (alert_.event == "no_worker" || alert_.event == "undelivered")) {
      tell();
    } else if (is_wanted()) {
      tell_or_gather();
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_wanted() const { return notification_.alerts->is_on(alert_.event); }

  [[nodiscard]] store::AlertNote note(const std::string& job, std::string_view topic) const {
    return environment_.store.get(store::find_note, queue_, job, topic);
  }

  void save(const store::AlertNote& changed) {
    result_.writes.emplace_back([changed](sql::Connection& transaction) { store::save_note(transaction, changed); });
  }

  void queue_later(const store::Alert& alert, Instant due, const std::string& unique) {
    result_.writes.emplace_back([=, queue = queue_](sql::Connection& transaction) {
      store::queue_alert(transaction, queue, alert, due, unique);
    });
  }

  void tell() {
    result_.record = message_record(notification_, alert_, write_alert(environment_, notification_, alert_));
  }

  void tell_hold() {
    const auto run = environment_.store.get(store::find_run, alert_.run);
    const bool is_open = run && run->status == store::Status::held;
    if (is_open || alert_.count == 0) tell();
    if (!is_open || settings_.remind_every.count() == 0) return;
    store::Alert reminder = alert_;
    ++reminder.count;
    queue_later(reminder, now_ + settings_.remind_every, fmt::format("reminder {}", alert_.run));
  }

  /// Returns whether it is told now.
  bool tell_or_gather() {
    const Milliseconds period = settings_.digest_every;
    if (period.count() == 0) return tell(), true;
    store::AlertNote own = note(alert_.job, alert_.event);
    store::AlertNote burst = note("", burst_topic);
    if (now_ - burst.at >= period) burst = {queue_, "", burst_topic, now_};
    const bool repeats = std::ranges::count(repeating_events, alert_.event) != 0;
    const bool is_repeat = repeats && (own.untold != 0 || alert_.time - own.at < period);
    if (is_repeat || burst.total >= most_single_messages) {
      ++own.untold;
      own.latest = alert_.encode();
      save(own);
      const Instant due = (is_repeat && own.at != Instant{} ? own.at : burst.at) + period;
      queue_later({.event = "digest", .time = due}, due, "digest");
      return false;
    }
    ++burst.total;
    save(burst);
    if (repeats) save({queue_, alert_.job, alert_.event, alert_.time});
    tell();
    return true;
  }

  /// The job's next trouble is news. A message of its recovery counts the runs that a digest would have.
  void end_trouble(bool is_told) {
    for (const char* event : repeating_events) {
      const store::AlertNote own = note(alert_.job, event);
      if (own.exists() && (is_told || own.untold == 0)) save({queue_, alert_.job, event});
    }
  }

  void tell_digest() {
    std::vector<store::AlertNote> notes = environment_.store.get(store::list_notes, queue_);
    std::erase_if(notes, [](const store::AlertNote& told) { return told.untold == 0; });
    if (notes.empty()) return;
    result_.record = message_record(notification_, alert_, write_digest(environment_, notification_, notes));
    for (const store::AlertNote& told : notes) {
      const bool goes_on = std::ranges::count(repeating_events, told.topic) != 0 &&
                           environment_.store.get(store::is_in_trouble, queue_, told.job);
      save({queue_, told.job, told.topic, goes_on ? store::Alert::decode(told.latest).time : Instant{}});
    }
  }

  const Environment& environment_;
  const job::Notification& notification_;
  const std::string& queue_;
  const job::AlertSettings& settings_;
  const store::Alert& alert_;
  const Instant now_;
  Triage result_;
};

}  // namespace

Triage triage(const Environment& environment, const job::Notification& notification, const store::Alert& alert) {
  return Triager(environment, notification, alert).decide();
}

}  // namespace sluice::run
