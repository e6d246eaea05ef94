#include "ops/agent_json.h"

#include <algorithm>

#include "base/text.h"
#include "ops/json_parts.h"

namespace sluice::ops {
namespace {

Json count_or_null(std::optional<uint64_t> count) { return count ? Json(*count) : Json(); }

std::string shown_message_json(const ShownMessage& message) {
  Json json{{"id", message.id},
            {"topic", message.topic},
            {"kind", message.kind},
            {"op", or_null(message.op)},
            {"from", or_null(message.publisher)},
            {"bytes", message.bytes}};
  if (message.at != Instant()) json.update({{"set_aside", iso_time(message.at)}, {"reason", message.reason}});
  if (message.values.empty()) return compact(json);
  return fmt::format(R"({}"values":{}}})", unclosed(json), on_one_line(message.values));
}

}  // namespace

Json agent_json(const AgentStatus& agent) {
  return {{"name", agent.name},
          {"type", agent.type},
          {"state", agent.state},
          {"queued", agent.backlog.queued},
          {"light", agent.light.name()},
          {"reason", agent.light.reason},
          {"mode", or_null(agent.mode)},
          {"age_ms", agent.age.count()},
          {"set_aside", agent.backlog.set_aside},
          {"last_contact", or_null(agent.queue.last_contact)},
          {"jobs", agent.jobs}};
}

std::string agents_json(std::span<const AgentStatus> agents) { return line(array_of(agents, agent_json)); }

std::string agent_details_json(const AgentDetails& details) {
  const AgentStatus& agent = details.status;
  Json json = agent_json(agent);
  if (const zone::Subscriber* subscriber = details.subscriber) {
    json.update({{"description", or_null(subscriber->description)},
                 {"language", details.language},
                 {"source_id", details.source_id},
                 {"registered", !subscriber->speaks_sif() || !agent.queue.registration.empty()},
                 {"enabled", agent.queue.enabled},
                 {"sleeping", agent.queue.sleeping},
                 {"blocked", agent.queue.blocked},
                 {"failing_since", or_null(agent.queue.failing_since)},
                 {"publish", details.publishes},
                 {"provide", details.provides},
                 {"open_requests", details.open_requests},
                 {"kept_back", agent.backlog.kept_back}});
  }
  if (agent.has_queue) json["subscribe"] = details.subscribes;
  json["errors"] = array_of(details.errors, entry_json);
  return line(json);
}

std::string messages_json(std::span<const ShownMessage> messages) {
  std::vector<std::string> texts;
  texts.reserve(messages.size());
  for (const ShownMessage& message : messages) texts.push_back(shown_message_json(message));
  return fmt::format("[{}]\n", join(texts, ","));
}

std::string switched_json(const AgentStatus& agent, bool has_changed) {
  return line({{"agent", agent.name}, {"state", agent.state}, {"changed", has_changed}});
}

std::string purged_json(const std::string& agent, const Purged& purged) {
  return line(
      {{"agent", agent}, {"purged", count_or_null(purged.messages)}, {"log_lines", count_or_null(purged.log_lines)}});
}

std::string sent_again_json(const std::string& agent, const zone::SentAgain& sent) {
  const auto left_json = [](const zone::SentAgain::Left& left) {
    return Json{{"id", left.id}, {"reason", left.reason}, {"stale", left.is_stale}};
  };
  return line({{"agent", agent},
               {"retried", sent.queued},
               {"filtered", sent.filtered},
               {"left", array_of(sent.left, left_json)}});
}

std::string agent_resync_json(const std::string& agent, const run::AgentResync& resync) {
  const auto part_json = [](const run::AgentResync::Part& part) {
    return Json{{"topic", part.topic}, {"job", part.job}, {"load", part.load}, {"queued", part.messages}};
  };
  return line({{"agent", agent},
               {"queued", queued_by(resync)},
               {"topics", array_of(resync.parts, part_json)},
               {"without_baseline", resync.without_baseline}});
}

}  // namespace sluice::ops
