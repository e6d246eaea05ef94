#include "run/alert_text.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "run/explanation.h"
#include "run/journal.h"
#include "run/without_values.h"
#include "store/event_record.h"

namespace sluice::run {
namespace {

/// Chat services refuse a long message.
constexpr size_t most_bullets = 20;
constexpr size_t longest_bullet = 600;

std::string bullets(std::span<const std::string> items) {
  std::vector<std::string> lines;
  for (const std::string& item : items.first(std::min(items.size(), most_bullets)))
    lines.push_back("- " + printable(item, longest_bullet));
  if (items.size() > most_bullets)
    lines.push_back(fmt::format("- and {} more", with_commas(items.size() - most_bullets)));
  return join(lines, "\n");
}

class AlertWriter {
 public:
  AlertWriter(const Environment& environment, const job::Notification& notification, store::Alert alert)
      : environment_(environment),
        queue_(notification.channel.queue),
        shows_values_(notification.alerts->settings.show_values),
        alert_(std::move(alert)) {}

  AlertText write() {
    if (alert_.event == "held") {
      write_hold();
    } else if (alert_.event == "blocked") {
      write_block();
    } else if (alert_.event == "recovered") {
      write_recovery();
    } else if (alert_.event == "stale") {
      write_staleness();
    } else if (alert_.event == "no_worker") {
      write_wait();
    } else if (alert_.event == "undelivered") {
      write_loss();
    } else {
      write_failure();
    }
    return std::move(text_);
  }

  [[nodiscard]] bool has_loaded_since() const {
    return alert_.event != "recovered" && !environment_.store.get(store::is_in_trouble, queue_, alert_.job);
  }

 private:
  [[nodiscard]] store::RunRecord shown(const store::RunRecord& run) const {
    return shows_values_ ? run : without_values(run, environment_.catalog);
  }

  [[nodiscard]] store::RunRecord run(int64_t id) const {
    const store::RunRecord gone{
        .id = id, .job = alert_.job, .status = store::Status::failed, .error = "its record is no longer kept"};
    return shown(environment_.store.get(store::find_run, id).value_or(gone));
  }

  [[nodiscard]] std::string when(Instant instant) const {
    const auto job = environment_.catalog.jobs.find(alert_.job);
    return format_time(instant, "%Y-%m-%d %H:%M %Z",
                       job == environment_.catalog.jobs.end() ? "UTC" : job->second.timezone);
  }

  void say(std::string paragraph) { text_.details.push_back(std::move(paragraph)); }

  /// How a hold ended.
  static std::string decision_on(const store::RunRecord& held) {
    if (held.decided_by.empty()) return "is held no longer";
    return fmt::format("was {} by {}", held.status == store::Status::rolled_back ? "rolled back" : "approved",
                       held.decided_by);
  }

  void list_trips(const store::RunRecord& held) {
    std::vector<std::string> all;
    std::ranges::transform(held.trips, std::back_inserter(all), store::describe);
    // Without their names, several groups may read the same.
    std::vector<std::string> reasons;
    for (auto reason = all.begin(); reason != all.end(); ++reason) {
      if (std::find(all.begin(), reason, *reason) != reason) continue;
      const auto others = std::count(reason + 1, all.end(), *reason);
      reasons.push_back(others == 0 ? *reason
                                    : fmt::format("{} (likewise in {})", *reason, counted(others, "other group")));
    }
    if (!reasons.empty()) say("Why:\n" + bullets(reasons));
  }

  void explain(const store::RunRecord& held) {
    try {
      const auto sentences = explain_in_words(environment_.store, &environment_.catalog, held, shows_values_);
      if (!sentences.empty()) say("What changed:\n" + bullets(sentences));
    } catch (const Error& error) {
      // The hold must be heard of all the same.
      log::write(log::Level::warning, presentable(fmt::format("the hold cannot be explained: {}", error.what())),
                 {.job = held.job, .run = held.id});
    }
  }

  void offer_decision(const store::RunRecord& held) {
    text_.commands = {{"To see the changes", fmt::format("changes {} --run {}", held.job, held.id)},
                      {"To load them", fmt::format("approve {} --run {}", held.decided_at(), held.id)},
                      {"To discard them", fmt::format("rollback {} --run {}", held.decided_at(), held.id)}};
  }

  void write_hold() {
    const store::RunRecord held = run(alert_.run);
    if (held.status != store::Status::held) {
      text_ = {"info", fmt::format("{} run {} needs no decision: it {}", held.job, held.id, decision_on(held))};
      say(fmt::format("The safeguard stopped run {} of {} at {}. Before this message could leave, it {}.", held.id,
                      held.job, when(alert_.time), decision_on(held)));
      return list_trips(held);
    }
    text_ = {"critical", (alert_.count == 0 ? "" : "Reminder: ") + store::summary_of(held)};
    say(fmt::format(
        "Run {} of {} has been held since {}. Nothing was loaded, and the job is blocked until someone decides.",
        held.id, held.job, when(alert_.time)));
    list_trips(held);
    explain(held);
    offer_decision(held);
  }

  void write_block() {
    const store::RunRecord held = run(run(alert_.run).blocked_by);
    const std::string blocked = fmt::format("Run {} of {} did not start at {}, as run {} of {}", alert_.run, alert_.job,
                                            when(alert_.time), held.id, held.job);
    if (held.status != store::Status::held) {
      text_ = {"info", fmt::format("{} run {} was blocked by run {}, which {}", alert_.job, alert_.run, held.id,
                                   decision_on(held))};
      return say(fmt::format("{} awaited a decision. It no longer does.", blocked));
    }
    text_.summary = fmt::format("{} run {} is blocked, as run {} is held", alert_.job, alert_.run, held.id);
    say(blocked + " is held.");
    list_trips(held);
    offer_decision(held);
  }

  void write_failure() {
    const store::RunRecord ended = run(alert_.run);
    const bool has_failed = alert_.event == "failed";
    text_ = {has_failed ? "critical" : "warning", store::summary_of(ended)};
    say(fmt::format("Run {} of {} {} at {}.", ended.id, ended.job, has_failed ? "failed" : "was partly loaded",
                    when(alert_.time)));
    std::vector<std::string> faults;
    if (!ended.error.empty()) faults.push_back(ended.error);
    add_faults(ended, ended.error, faults);
    for (const store::RunRecord& child : environment_.store.get(store::runs_under, ended.id))
      add_faults(shown(child), ended.error, faults);
    if (!faults.empty()) say(bullets(faults));
    if (has_loaded_since()) say("A later run has loaded.");
    text_.commands = {{"To see its log", fmt::format("log --run {}", ended.id)}};
  }

  static void add_faults(const store::RunRecord& member, const std::string& known, std::vector<std::string>& faults) {
    for (const store::LoadRecord& load : member.loads) {
      const std::string name = fmt::format("{}.{}", member.job, load.name);
      if (!load.error.empty() && load.error != known) faults.push_back(fmt::format("{}: {}", name, load.error));
      if (load.rejected != 0) faults.push_back(fmt::format("{} rejected {}", name, counted(load.rejected, "record")));
    }
  }

  void write_recovery() {
    const store::RunRecord loaded = run(alert_.run);
    text_ = {"info", fmt::format("{} has recovered", alert_.job)};
    if (loaded.status == store::Status::loaded) say(store::summary_of(loaded) + ".");
    if (!loaded.decided_by.empty()) say(fmt::format("It {}.", decision_on(loaded)));
    say(fmt::format("The trouble lasted from {} to {}{}.", when(alert_.since), when(alert_.time),
                    alert_.count == 0 ? "" : ", and affected " + counted(alert_.count, "run")));
  }

  void write_staleness() {
    const char* severity = alert_.count > 1 ? "critical" : "warning";
    text_ = {severity,
             fmt::format("{} is stale ({}): no run has loaded since {}", alert_.job, severity, when(alert_.since))};
    say(fmt::format("{} had no loaded run between {} and {}.", alert_.job, when(alert_.since), when(alert_.time)));
    if (has_loaded_since()) return say("A later run has loaded.");
    const store::JobState state = environment_.store.get(store::find_job, alert_.job);
    const int64_t telling = state.held_run != 0 ? state.held_run : state.last_run;
    say(telling == 0 ? "It has never run." : store::summary_of(run(telling)));
    text_.commands = {{"To see its runs", "runs " + alert_.job}, {"To see the fleet", "status"}};
  }

  void write_wait() {
    text_ = {"critical",
             "no worker takes the work of " + (alert_.count == 1 ? alert_.job : counted(alert_.count, "job"))};
    say(fmt::format("At {}, work had waited since {} for {}.", when(alert_.time), when(alert_.since), alert_.detail));
    text_.commands = {{"To see the fleet", "status"}};
  }

  void write_loss() {
    text_ = {"critical", fmt::format("undelivered messages of {} were dropped", alert_.job)};
    say(fmt::format("At {}, housekeeping {}.", when(alert_.time), alert_.detail));
    text_.commands = {{"To see the agent", "agent show " + alert_.job},
                      {"To send it the current state", "agent resync " + alert_.job}};
  }

  const Environment& environment_;
  const std::string& queue_;
  const bool shows_values_;
  const store::Alert alert_;
  AlertText text_;
};

}  // namespace

AlertText write_alert(const Environment& environment, const job::Notification& notification,
                      const store::Alert& alert) {
  return AlertWriter(environment, notification, alert).write();
}

AlertText write_digest(const Environment& environment, const job::Notification& notification,
                       std::span<const store::AlertNote> notes) {
  AlertText digest;
  std::map<std::string, uint64_t> totals;
  std::set<std::string> jobs;
  std::vector<std::string> items;
  for (const store::AlertNote& note : notes) {
    totals[note.topic] += note.untold;
    jobs.insert(note.job);
    std::string& item = items.emplace_back();
    if (items.size() > most_bullets) continue;
    AlertWriter writer(environment, notification, store::Alert::decode(note.latest));
    const AlertText latest = writer.write();
    item = latest.summary;
    if (note.untold > 1)
      item = fmt::format("{} {} {} times. The last: {}", note.job, note.topic, with_commas(note.untold), item);
    if (writer.has_loaded_since()) item += " (a later run has loaded)";
    if (latest.severity == "critical") digest.severity = latest.severity;
    if (notes.size() == 1) digest.commands = latest.commands;
  }
  std::vector<std::string> counts;
  counts.reserve(totals.size());
  for (const auto& [event, total] : totals) counts.push_back(fmt::format("{} {}", with_commas(total), event));
  digest.summary =
      fmt::format("Digest for {}: {}", jobs.size() == 1 ? *jobs.begin() : counted(jobs.size(), "job"), join(counts));
  digest.details = {"Since the last message:\n" + bullets(items)};
  if (digest.commands.empty()) digest.commands = {{"To see how the jobs stand", "status"}};
  return digest;
}

std::string message_record(const job::Notification& notification, const store::Alert& alert, const AlertText& text) {
  using Json = nlohmann::ordered_json;
  const std::string prefix(trim(notification.alerts->settings.command_prefix));
  std::vector<std::string> commands;
  commands.reserve(text.commands.size());
  for (const auto& [purpose, words] : text.commands)
    commands.push_back(fmt::format("{}:\n  {}{}sluice {}", purpose, prefix, prefix.empty() ? "" : " ", words));
  const std::string details = join(text.details, "\n\n");
  const Json record{{"event", alert.event},
                    {"severity", text.severity},
                    {"job", alert.job},
                    {"run", alert.run == 0 ? Json() : Json(alert.run)},
                    {"time", format_time(alert.time, "%Y-%m-%dT%H:%M:%SZ", "UTC")},
                    {"summary", text.summary},
                    {"text", commands.empty() ? details : details + "\n\n" + join(commands, "\n")},
                    {"details", details},
                    {"commands", join(commands, "\n")},
                    {"notification", notification.name}};
  return record.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sluice::run
