#include "ops/agent_messages.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>

#include "base/secret.h"
#include "base/text.h"
#include "job/read_zone.h"
#include "zone/change_json.h"
#include "zone/reader.h"
#include "zone/set_aside.h"

namespace sluice::ops {
namespace {

bool uses_topic(const job::Job& job, std::string_view topic) {
  if (const auto* extract = job::topic_of(job); extract != nullptr && extract->topic == topic) return true;
  return std::ranges::any_of(job.loads, [&](const job::Load& load) {
    const connectors::TopicLoad* target = connectors::topic_of(load.destination.get());
    return target != nullptr && target->topic == topic;
  });
}

/// A message does not say what is sensitive in it, so a name that any job calls so is hidden in all.
class MessageViewer {
 public:
  MessageViewer(const job::Catalog& catalog, bool with_values) : catalog_(catalog), with_values_(with_values) {
    for (const job::Job* job : catalog.jobs_and_handlers())
      std::ranges::transform(job->sensitive_columns(), std::back_inserter(sensitive_), fold_name);
  }

  ShownMessage show(const zone::Message& message) {
    constexpr std::array kinds{"event", "request", "response"};
    ShownMessage shown{.id = message.id,
                       .topic = std::string(message.topic),
                       .kind = kinds.at(static_cast<size_t>(message.kind)),
                       .publisher = std::string(message.publisher),
                       .bytes = message.text.size()};
    if (message.is_opaque) {
      if (with_values_) shown.values = opaque_values(message);
    } else if (message.kind == zone::MessageKind::event) {
      zone::JsonChange change = parser_.change(message.text);
      shown.op = name_of(change.op);
      for (zone::Members* part : {&change.key, &change.before, &change.after, &change.others}) hide(*part, message);
      if (with_values_) shown.values = change.json();
    } else if (with_values_) {
      zone::Members members = parser_.object(message.text);
      hide(members, message);
      shown.values = zone::json_object(members);
    }
    return shown;
  }

 private:
  /// Nothing tells what was sensitive to a job that has left the config.
  [[nodiscard]] bool is_from_unknown_job(const zone::Message& message) const {
    const auto job = zone::job_named_by(message.publisher);
    if (!job) return false;
    const std::string name(*job);
    return !catalog_.jobs.contains(name) && !catalog_.handlers.contains(name);
  }

  [[nodiscard]] bool mentions_sensitive(std::string_view text) const {
    const std::string folded = fold_name(text);
    return std::ranges::any_of(sensitive_,
                               [&](const std::string& name) { return folded.find(name) != std::string::npos; });
  }

  void hide(zone::Members& members, const zone::Message& message) const {
    const bool hides_all = is_from_unknown_job(message);
    for (auto& [name, value] : members) {
      if (hides_all || std::ranges::count(sensitive_, fold_name(name)) != 0 ||
          (value.kind == Kind::json && mentions_sensitive(value.view())))
        value = Value::of(Kind::text, hidden_text);
    }
  }

  /// Its parts need not be named as the columns are, so it is shown whole or not at all.
  [[nodiscard]] std::string opaque_values(const zone::Message& message) const {
    const auto guards = [&](const job::Job* job) {
      return !job->sensitive.empty() &&
             (message.publisher == zone::queue_of_job(job->name) || uses_topic(*job, message.topic));
    };
    const bool is_hidden = is_from_unknown_job(message) || mentions_sensitive(message.text) ||
                           std::ranges::any_of(catalog_.jobs_and_handlers(), guards);
    const zone::Member body{"body", Value::of(Kind::text, is_hidden ? hidden_text : message.text)};
    return zone::json_object({&body, 1});
  }

  const job::Catalog& catalog_;
  bool with_values_;
  /// Folded.
  std::vector<std::string> sensitive_;
  zone::MessageParser parser_;
};

}  // namespace

std::vector<ShownMessage> show_messages(store::Database& store, const job::Catalog& catalog, const AgentStatus& agent,
                                        const MessageQuery& query) {
  if (query.most > most_shown_messages)
    fail<UsageError>("at most {} can be shown.", counted(most_shown_messages, "message"));
  MessageViewer viewer(catalog, query.with_values);
  std::vector<ShownMessage> shown;
  if (query.aside) {
    for (const zone::SetAside& listed : store.get(zone::list_set_aside, agent.name, query.most)) {
      const std::optional<zone::WholeSetAside> found = store.get(zone::find_set_aside, agent.name, listed.id);
      if (!found) continue;
      const zone::WholeSetAside& kept = *found;
      shown.push_back(viewer.show({.id = kept.id,
                                   .kind = kept.kind,
                                   .is_opaque = kept.is_opaque,
                                   .topic = kept.topic,
                                   .publisher = kept.publisher,
                                   .text = kept.text}));
      shown.back().at = kept.at;
      shown.back().reason = kept.reason;
    }
    return shown;
  }
  zone::Reader reader(store, *catalog.zone);
  for (zone::Position position; shown.size() < query.most;) {
    const zone::Packet packet = reader.peek(agent.name, {query.most - shown.size()}, position);
    if (packet.messages.empty()) break;
    for (const zone::Message& message : packet.messages) shown.push_back(viewer.show(message));
    position = packet.through;
  }
  return shown;
}

}  // namespace sluice::ops
