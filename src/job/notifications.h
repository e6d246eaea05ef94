#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "config/shape_text.h"
#include "job/alert_rule.h"
#include "job/channel.h"

namespace sluice::job {

struct RecordRule;

/// One `[notifications.NAME]`. It has one of the two rules.
struct Notification {
  std::string name;
  Channel channel;
  /// For one that tells of runs and of the fleet.
  std::shared_ptr<const AlertRule> alerts;
  /// For one that tells of records.
  std::shared_ptr<const RecordRule> records;
};

/// `Catalog::notifications`, which is null if the config has none.
struct Notifications {
  /// By `Channel::queue`.
  std::map<std::string, Notification> all;
};

/// Adds the notifications and their jobs to a catalog that has all its own jobs and handlers.
void read_notifications(const config::Map<config::Subtable>& tables, Catalog& catalog, config::Context& context);

/// The notification whose messages wait in this queue, or null.
const Notification* notification_of(const Catalog& catalog, const std::string& queue);

/// The jobs that the patterns in a notification's `jobs` name, each with its variants, in the order of their names. All
/// jobs if the table lacks that key. A pattern that names none is reported.
std::vector<std::string> choose_jobs(const OneOrMore& patterns, config::Section& section, const Catalog& catalog);

/// Of one notification's table, and its part of the reference page.
config::Shape notification_shape();
std::vector<config::ReferenceSection> notification_sections();

}  // namespace sluice::job
