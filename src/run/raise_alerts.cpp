#include "run/raise_alerts.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "connectors/queue/queue_agent.h"
#include "job/staleness.h"
#include "store/alerts.h"
#include "store/claims.h"
#include "store/controls.h"
#include "store/live_fleet.h"
#include "store/locked_queue.h"
#include "store/triggers.h"

namespace sluice::run {
namespace {

/// Since when the job has had no loaded run, and how many of the two alerts of that were raised.
constexpr const char* silence_topic = "silence";
/// The job is paused or switched off.
constexpr const char* rest_topic = "rest";
/// Since when its work has had no worker, and 1 once that was raised.
constexpr const char* untaken_topic = "untaken";

/// One look at a notification's jobs.
class Inspection {
 public:
  Inspection(sql::Connection& connection, const job::Catalog& catalog, const job::Notification& notification)
      : connection_(connection),
        queue_(notification.channel.queue),
        rule_(*notification.alerts),
        now_(store::read_clock(connection)) {
    for (const store::AlertNote& note : store::list_notes(connection, queue_)) notes_[{note.job, note.topic}] = note;
    for (const store::JobControls& controls : store::list_controls(connection)) {
      if (controls.paused) paused_.insert(controls.job);
    }
    for (const std::string& name : rule_.jobs) jobs_.push_back(&catalog.jobs.at(name));
    if (rule_.is_on("stale")) find_stale();
    if (rule_.is_on("no_worker")) find_untaken();
  }

  [[nodiscard]] bool has_news() const { return !changed_.empty(); }

  void save() const {
    for (const store::AlertNote& note : changed_) store::save_note(connection_, note);
    for (const store::Alert& alert : stale_) store::raise_trouble(connection_, queue_, alert);
    for (const store::Alert& alert : untaken_) store::queue_alert(connection_, queue_, alert);
  }

 private:
  [[nodiscard]] store::AlertNote note(const job::Job& job, const char* topic) const {
    const auto found = notes_.find({job.name, topic});
    return found == notes_.end() ? store::AlertNote{} : found->second;
  }

  /// The epoch removes it.
  void set_note(const job::Job& job, const char* topic, Instant at, int64_t total = 0) {
    const store::AlertNote old = note(job, topic);
    if (old.at != at || old.total != total) changed_.push_back({queue_, job.name, topic, at, total});
  }

  [[nodiscard]] bool is_resting(const job::Job& job) const {
    return !job.enabled || job.enabled_loads().empty() || paused_.contains(job.name);
  }

  void find_stale() {
    std::map<std::string, Instant> successes;
    for (const store::JobTotals& totals : store::list_job_totals(connection_))
      successes[totals.job] = totals.last_success;
    for (const job::Job* job : jobs_) {
      if (!job::stale_times(rule_.settings, *job, successes[job->name])) continue;
      if (!is_resting(*job)) {
        judge_silence(*job, successes[job->name]);
      } else if (!note(*job, rest_topic).exists()) {
        set_note(*job, rest_topic, now_);
      }
    }
  }

  void judge_silence(const job::Job& job, Instant last_success) {
    const store::AlertNote silence = note(job, silence_topic);
    const Instant since = std::max(silence.at, last_success);
    // The time of one that is new, or has just been resumed, starts now.
    if (since == Instant{} || note(job, rest_topic).exists()) {
      set_note(job, rest_topic, {});
      return set_note(job, silence_topic, now_);
    }
    const auto times = job::stale_times(rule_.settings, job, since);
    if (!times || now_ < times->warning) return;
    const int64_t level = now_ < times->critical ? 1 : 2;
    if (since == silence.at && level <= silence.total) return;
    set_note(job, silence_topic, since, level);
    stale_.push_back({.event = "stale", .job = job.name, .time = now_, .since = since, .count = level});
  }

  void find_untaken() {
    std::map<std::string, store::QueueStatus> waiting;
    for (const std::string& queue : store::look_for_work(connection_).ready) waiting[queue];
    const store::LiveFleet fleet = waiting.empty() ? store::LiveFleet() : store::LiveFleet::read(connection_);
    // Commands look too seldom to see when the wait began.
    if (fleet.empty() && !waiting.empty()) {
      for (const store::QueueStatus& queue : store::list_queues(connection_)) {
        if (waiting.contains(queue.name)) waiting[queue.name] = queue;
      }
    }
    std::map<std::string, std::vector<std::string>> jobs_by_reason;
    Instant earliest = now_;
    for (const job::Job* job : jobs_) {
      // Where there is no fleet, `run` may be what empties a realtime job's queue.
      const bool consumes = job->kind == job::JobKind::realtime && job->queue() != nullptr && !fleet.empty();
      const auto work = waiting.find(consumes ? job->queue()->queue : store::trigger_queue(job->name));
      const std::string reason = work == waiting.end() || is_resting(*job) ? "" : fleet.why_untaken(job->name);
      if (reason.empty()) {
        set_note(*job, untaken_topic, {});
        continue;
      }
      const store::AlertNote untaken = note(*job, untaken_topic);
      if (untaken.total != 0) continue;
      const Instant since = untaken.exists() ? untaken.at : now_ - work->second.age;
      const bool is_late = now_ - since >= rule_.settings.no_worker_after;
      set_note(*job, untaken_topic, since, is_late ? 1 : 0);
      if (!is_late) continue;
      jobs_by_reason[reason].push_back(job->name);
      earliest = std::min(earliest, since);
    }
    constexpr size_t longest_list = 1000;
    for (const auto& [reason, names] : jobs_by_reason) {
      untaken_.push_back({.event = "no_worker",
                          .job = names.front(),
                          .time = now_,
                          .since = earliest,
                          .count = std::ssize(names),
                          .detail = fmt::format("{}: {}", printable(join(names), longest_list), reason)});
    }
  }

  sql::Connection& connection_;
  const std::string& queue_;
  const job::AlertRule& rule_;
  const Instant now_;
  std::vector<const job::Job*> jobs_;
  std::set<std::string> paused_;
  std::map<std::pair<std::string, std::string>, store::AlertNote> notes_;

  std::vector<store::AlertNote> changed_;
  std::vector<store::Alert> stale_;
  std::vector<store::Alert> untaken_;
};

}  // namespace

void raise_alerts(const Environment& environment, const job::Notification& notification) {
  if (!notification.alerts || !(notification.alerts->is_on("stale") || notification.alerts->is_on("no_worker"))) return;
  const auto has_news = [&](sql::Connection& connection) {
    return Inspection(connection, environment.catalog, notification).has_news();
  };
  if (!environment.store.get(has_news)) return;
  environment.store.transact([&](sql::Connection& transaction) {
    store::LockedQueue::open(transaction, notification.channel.queue);
    Inspection(transaction, environment.catalog, notification).save();
  });
}

}  // namespace sluice::run
