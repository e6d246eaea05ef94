#include "zone/sif/undelivered.h"

#include "base/secret.h"
#include "base/text.h"
#include "zone/provisions.h"
#include "zone/publish.h"
#include "zone/sif/events.h"
#include "zone/sif/open_request.h"

namespace sluice::zone::sif {
namespace {

constexpr const char* log_entry_object = "SIF_LogEntry";

/// The codes of SIF_LogEntry's category 4.
enum class Cause { other = 1, buffer, security, version, wrong_packet };

Cause cause_of(const Config& config, const Subscriber& agent, const Registration& registration,
               const Message& message) {
  try {
    prepare(config, agent, registration, message);
  } catch (const Fault& fault) {
    if (fault.code() == unmet_buffer) return Cause::buffer;
    return fault.code() == no_secure_path ? Cause::security : Cause::version;
  } catch (const Error&) {
    return Cause::other;
  }
  return Cause::other;
}

std::string original_header(const Document& message) {
  return tag("SIF_OriginalHeader", message.root.children.at(0).need("SIF_Header").xml());
}

/// It goes to each by name, since a JSON subscriber to "*" has not asked for it.
void publish_log_entry(sql::Connection& transaction, const Config& config, const std::string& original, Cause cause,
                       const std::string& description) {
  constexpr size_t most_bytes = 1000;
  const Heading heading{.source_id = config.source_id()};
  const std::string entry = tag(log_entry_object,
                                tag("SIF_LogEntryHeader", header_xml(heading)) + original + leaf("SIF_Category", "4") +
                                    leaf("SIF_Code", std::to_string(static_cast<int>(cause))) +
                                    leaf("SIF_Desc", printable(scrub(description), most_bytes)),
                                R"( Source="ZIS" LogLevel="Error")");
  for (const auto& [name, agent] : config.subscribers) {
    if (!agent.speaks_sif() || agent.subscription_to(log_entry_object) == nullptr ||
        !provisions_of(transaction, agent).subscribes.contains(log_entry_object))
      continue;
    publish_as_zone(transaction, config,
                    {.topic = log_entry_object,
                     .text = event_xml(heading, log_entry_object, Op::insert, entry),
                     .is_opaque = true,
                     .label = Label{heading.id, heading.source_id}.encode(),
                     .to = name});
  }
}

}  // namespace

void report_set_aside(sql::Connection& transaction, const Config& config, const Subscriber& agent,
                      const Message& message, const std::string& reason) {
  const std::optional<Registration> registration = Registration::of(lock_agent(transaction, agent.name));
  // An entry about an entry could go round for ever.
  if (!registration || message.topic == log_entry_object) return;
  const std::string description =
      fmt::format("a message of {} was not delivered to {}: {}", message.topic, source_id_of(agent), reason);
  if (message.kind == MessageKind::request) {
    if (const std::optional<Request> request = find_request(transaction, Label::of(config, message).id))
      end_request(transaction, config, *request, Fault(failed_request, description));
  }
  publish_log_entry(transaction, config,
                    message.is_opaque ? original_header(read_xml(message.text, Keep::envelope)) : "",
                    cause_of(config, agent, *registration, message), description);
}

void report_wrong_packet(sql::Connection& transaction, const Config& config, const Received& packet, const Fault& why) {
  publish_log_entry(transaction, config, original_header(packet.document), Cause::wrong_packet, why.what());
}

}  // namespace sluice::zone::sif
