#pragma once

#include <string>
#include <vector>

#include "config/settings.h"
#include "job/catalog.h"
#include "job/one_or_more.h"

/// Notifications that tell of runs and of the fleet.
namespace sluice::job {

struct Notification;

/// 0 stands for the default.
struct StaleSettings {
  Milliseconds warning{};
  Milliseconds critical{};

  static void describe(config::Fields<StaleSettings>& fields);
};

struct AlertSettings {
  OneOrMore on;
  OneOrMore jobs;
  std::string command_prefix;
  bool show_values = false;
  Milliseconds remind_every = std::chrono::hours(4);
  Milliseconds digest_every = std::chrono::hours(1);
  StaleSettings stale;
  Milliseconds no_worker_after = std::chrono::minutes(5);

  static void describe(config::Fields<AlertSettings>& fields);
};

struct AlertRule {
  /// `on` is filled in if it was left out.
  AlertSettings settings;
  /// Those that `jobs` names, with their ancestors and descendants, by name.
  std::vector<std::string> jobs;

  [[nodiscard]] bool is_on(std::string_view event) const;
};

/// The members of a message.
const Schema& alert_schema();

/// Its jobs gain listeners. The caller finishes the section.
Notification read_alert_notification(const std::string& name, config::Section& section, Catalog& catalog);

/// The jobs with a schedule that could be held with no notification or handler to tell of it.
std::vector<const Job*> jobs_with_unheard_holds(const Catalog& catalog);

}  // namespace sluice::job
