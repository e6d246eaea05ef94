#include "job/alert_rule.h"

#include <algorithm>
#include <set>

#include "job/definition.h"
#include "job/notifications.h"

namespace sluice::job {
namespace {

std::vector<std::string> alert_events() {
  return {"held", "blocked", "partial", "failed", "recovered", "stale", "no_worker", "undelivered"};
}

/// A family speaks through whichever member heads its run.
std::vector<std::string> with_kin(const std::vector<std::string>& chosen, const Catalog& catalog) {
  std::set<std::string> all;
  for (const std::string& name : chosen) {
    const Job& job = catalog.jobs.at(name);
    for (const Job* member : catalog.family_of(job)) all.insert(member->name);
    for (const Job* member = &job; !member->parent.empty(); member = &catalog.jobs.at(member->parent))
      all.insert(member->parent);
  }
  return {all.begin(), all.end()};
}

std::vector<std::string> events_heard(const AlertRule& rule) {
  std::vector<std::string> events;
  for (const char* event : {"held", "blocked", "partial", "failed"}) {
    if (rule.is_on(event)) events.emplace_back(event);
  }
  if (events.empty() && rule.is_on("recovered") && !rule.is_on("stale")) events = {"held", "partial", "failed"};
  // Even if it is not told, a recovery ends the trouble that a digest would go on counting.
  if (!events.empty() || rule.is_on("stale")) events.emplace_back("recovered");
  return events;
}

void check_alert_settings(const AlertSettings& settings, config::Section& section) {
  if (const config::Node* on = section.table().find("on")) {
    if (on->kind == config::Node::Kind::array && on->children.empty())
      section.report("on", "`on` is empty. Leave it out for every event.");
    std::vector<std::string> choices = alert_events();
    choices.emplace_back("change");
    for (const std::string& event : settings.on.all) {
      const config::Node word{.kind = config::Node::Kind::string, .text = event};
      section.attempt("on", [&] { within("`on`", [&] { config::choose(word, choices); }); });
    }
  }
  const auto& [warning, critical] = settings.stale;
  const config::Node* stale = section.table().find("stale");
  if (stale != nullptr && stale->find("warning") != nullptr && warning.count() == 0 &&
      section.context().problems.count() == 0)
    section.report("stale", "`stale.warning` must be more than 0. To hear of no stale job, leave `stale` out of `on`.");
  if (critical.count() != 0 && critical <= warning)
    section.report("stale", "`stale.critical` must be longer than `stale.warning`.");
}

bool can_be_held(const Job& job, const Catalog& catalog) {
  const auto is_guarded = [](const Job* member) {
    return member->enabled && !member->key.empty() &&
           std::ranges::any_of(member->enabled_loads(), [](const Load* load) { return load->limits.is_enabled(); });
  };
  return job.enabled && std::ranges::any_of(catalog.family_of(job), is_guarded);
}

}  // namespace

void StaleSettings::describe(config::Fields<StaleSettings>& fields) {
  fields.required("warning", &StaleSettings::warning, "How long without a loaded run makes a warning.");
  fields.optional("critical", &StaleSettings::critical, "How long makes it critical. By default twice `warning`.");
}

void AlertSettings::describe(config::Fields<AlertSettings>& fields) {
  fields.optional("on", &AlertSettings::on,
                  "Any of `held`, `blocked`, `partial`, `failed`, `recovered`, `stale`, `no_worker` and `undelivered`. "
                  "By default all.");
  fields.optional("jobs", &AlertSettings::jobs,
                  "Names or patterns, such as `\"sis_*\"`. Each brings its variants and its family. By default all.");
  fields.optional("command_prefix", &AlertSettings::command_prefix,
                  "What stands before `sluice` in a message's commands, such as `kubectl exec -it deploy/sluice --`.");
  fields.optional("show_values", &AlertSettings::show_values,
                  "Lets explanations and errors quote records. Sensitive columns are never shown.");
  fields.optional("remind_every", &AlertSettings::remind_every,
                  "How often a hold is told again until it is decided; `\"0s\"` for never.");
  fields.optional("digest_every", &AlertSettings::digest_every,
                  "Trouble that repeats within this time is gathered into one message; `\"0s\"` to send each.");
  fields.optional("stale", &AlertSettings::stale,
                  "When a job is stale. By default that follows from its schedule, and one with none never is.");
  fields.optional("no_worker_after", &AlertSettings::no_worker_after,
                  "How long work may wait with no live worker to take it.");
}

bool AlertRule::is_on(std::string_view event) const { return std::ranges::count(settings.on.all, event) != 0; }

const Schema& alert_schema() {
  static const Schema schema = Schema::untyped(std::vector<std::string>{
      "event", "severity", "job", "run", "time", "summary", "text", "details", "commands", "notification"});
  return schema;
}

Notification read_alert_notification(const std::string& name, config::Section& section, Catalog& catalog) {
  AlertRule rule{.settings = config::read<AlertSettings>(section)};
  check_alert_settings(rule.settings, section);
  if (!section.has("on")) rule.settings.on.all = alert_events();
  Channel channel = read_channel(name, section, {alert_schema(), "[sluice] {{summary}}"}, catalog);
  const std::vector<std::string> chosen = choose_jobs(rule.settings.jobs, section, catalog);
  // A family that has a fault may have no top.
  if (section.context().problems.count() == 0 && catalog.handlers.at(channel.queue).enabled)
    rule.jobs = with_kin(chosen, catalog);

  const std::vector<std::string> events = events_heard(rule);
  for (const std::string& covered : rule.jobs) {
    Job& job = catalog.jobs.at(covered);
    for (const std::string& event : events) {
      job.listeners.push_back({event, channel.queue});
      // A worker that would not tell of the job must not run it.
      job.definition = combine(job.definition, hash_text(channel.queue + ' ' + event));
    }
  }
  return {.name = name, .channel = std::move(channel), .alerts = std::make_shared<const AlertRule>(std::move(rule))};
}

std::vector<const Job*> jobs_with_unheard_holds(const Catalog& catalog) {
  std::vector<const Job*> unheard;
  for (const auto& [name, job] : catalog.jobs) {
    const auto tells = [&](const store::Listener& listener) {
      const Notification* notification = notification_of(catalog, listener.queue);
      return listener.event == "held" && (notification == nullptr || notification->alerts->is_on("held"));
    };
    if (job.schedule && can_be_held(job, catalog) && std::ranges::none_of(job.listeners, tells))
      unheard.push_back(&job);
  }
  return unheard;
}

}  // namespace sluice::job
