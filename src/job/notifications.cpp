#include "job/notifications.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "job/record_notifications.h"
#include "job/types.h"

namespace sluice::job {
namespace {

bool is_about_records(const config::Node& table) {
  const auto is_change = [](const config::Node& event) { return event.text == "change"; };
  const config::Node* on = table.find("on");
  return table.find("query") != nullptr ||
         (on != nullptr && (is_change(*on) || std::ranges::any_of(on->children, is_change)));
}

bool names_job(const std::string& pattern, const std::string& job) {
  const auto matches = [&](const std::string& name) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; };
  return matches(job) || matches(job.substr(0, job.find('/')));
}

}  // namespace

void read_notifications(const config::Map<config::Subtable>& tables, Catalog& catalog, config::Context& context) {
  if (tables.empty()) return;
  const auto notifications = std::make_shared<Notifications>();
  // A query adds a job, whose failures the others must be able to tell of.
  config::Map<config::Subtable> ordered = tables;
  std::ranges::stable_partition(ordered, [](const auto& entry) { return is_about_records(*entry.second.node); });
  for (const auto& [name, table] : ordered) {
    config::Section section(*table.node, context);
    section.attempt({}, [&name = name] { check_name(name); });
    Notification notification =
        (is_about_records(*table.node) ? read_record_notification : read_alert_notification)(name, section, catalog);
    section.finish();
    const std::string queue = notification.channel.queue;
    notifications->all.emplace(queue, std::move(notification));
  }
  catalog.notifications = notifications;
}

const Notification* notification_of(const Catalog& catalog, const std::string& queue) {
  if (!catalog.notifications) return nullptr;
  const auto found = catalog.notifications->all.find(queue);
  return found == catalog.notifications->all.end() ? nullptr : &found->second;
}

std::vector<std::string> choose_jobs(const OneOrMore& patterns, config::Section& section, const Catalog& catalog) {
  std::vector<std::string> all;
  all.reserve(catalog.jobs.size());
  for (const auto& entry : catalog.jobs) all.push_back(entry.first);
  const config::Node* written = section.table().find("jobs");
  if (written == nullptr) return all;
  if (written->kind == config::Node::Kind::array && written->children.empty())
    section.report("jobs", "`jobs` is empty. Leave it out for all jobs.");
  std::set<std::string> chosen;
  for (const std::string& pattern : patterns.all) {
    std::vector<std::string> named;
    std::ranges::copy_if(all, std::back_inserter(named),
                         [&](const std::string& job) { return names_job(pattern, job); });
    if (named.empty())
      section.report("jobs", fmt::format("`jobs`: no job matches {}.{}", quoted_value(pattern), suggest(pattern, all)));
    chosen.insert(named.begin(), named.end());
  }
  return {chosen.begin(), chosen.end()};
}

config::Shape notification_shape() {
  config::Shape either{.kind = config::Shape::Kind::either};
  for (const connectors::AgentType& type : agent_types()) {
    const auto sending = channel_shape(type);
    if (!sending) continue;
    for (const config::Shape& rule : {config::shape_of<AlertSettings>(), record_notification_shape()})
      either.parts.push_back(config::shape_of<ChannelSettings>().plus(rule).plus(*sending));
  }
  return either;
}

std::vector<config::ReferenceSection> notification_sections() {
  std::vector<config::ReferenceSection> sections{
      {"## Every notification", "`[notifications.NAME]`", config::shape_of<ChannelSettings>()},
      {"### A notification of runs and the fleet", "", config::shape_of<AlertSettings>()},
      {"### A notification of records", "", record_notification_shape()}};
  for (const connectors::AgentType& type : agent_types()) {
    if (const auto sending = channel_shape(type))
      sections.push_back({fmt::format("### A notification through `{}`", type.name), "", *sending});
  }
  return sections;
}

}  // namespace sluice::job
