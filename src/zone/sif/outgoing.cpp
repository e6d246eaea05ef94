#include "zone/sif/outgoing.h"

#include "base/text.h"
#include "store/encoding.h"
#include "zone/sif/events.h"

namespace sluice::zone::sif {
namespace {

/// Each version of SIF 2 can read those before it.
bool can_read(const Registration& registration, const std::string& version) {
  return version <= best_version(registration.versions);
}

}  // namespace

Label Label::of(const Received& message) { return {message.id, message.source_id, message.dialect, message.security}; }

Label Label::of(const Config& config, const Message& message) {
  if (!message.is_opaque) return {id_for(fmt::format("{}:{}", config.source_id(), message.id)), config.source_id()};
  store::Decoder decoder(message.label, "a SIF message's label");
  const auto text = [&] { return std::string(decoder.text()); };
  const auto level = [&] { return static_cast<int>(decoder.number()); };
  return {text(), text(), {text(), text()}, {level(), level()}};
}

std::string Label::encode() const {
  store::Encoder encoder;
  encoder.text(id).text(source_id).text(dialect.space).text(dialect.version);
  return encoder.number(security.authentication).number(security.encryption).take();
}

void check_channel(const Label& label, const Registration& recipient) {
  if (!label.dialect.space.empty() && label.dialect.space != recipient.dialect.space)
    refuse(unmet_version, "it is of the namespace {}, and its recipient's is {}", label.dialect.space,
           recipient.dialect.space);
  if (recipient.security.meets(label.security)) return;
  refuse(no_secure_path,
         "it asks for authentication level {} and encryption level {}, and its recipient's channel has {} and {}",
         label.security.authentication, label.security.encryption, recipient.security.authentication,
         recipient.security.encryption);
}

size_t wrapping_bytes(const Config& config, const Subscriber& agent, const Registration& registration) {
  if (registration.is_pushed_to) return 0;
  const Received asking{
      .dialect = {registration.dialect.space, "2.0r1"}, .id = new_id(), .source_id = source_id_of(agent)};
  return asking.ack(config, status_xml(Status::success, " ")).size() - 1;
}

Outgoing prepare(const Config& config, const Subscriber& agent, const Registration& registration,
                 const Message& message) {
  const Label label = Label::of(config, message);
  check_channel(label, registration);
  Outgoing outgoing{message.is_opaque ? std::string(message.text) : event_from_json(label, message),
                    label.dialect.version};
  if (outgoing.version.empty()) {
    outgoing.text.replace(0, outgoing.text.find('>') + 1, opening_tag(registration.dialect));
    outgoing.version = registration.dialect.version;
  }
  // The versions of requests and responses were checked against each other when they came.
  if (message.kind == MessageKind::event && !can_read(registration, outgoing.version))
    refuse(unmet_version, "it is in SIF {}, and the agent has registered for none after {}", outgoing.version,
           best_version(registration.versions));
  if (!covers(registration.versions, outgoing.version)) outgoing.version.clear();

  // A responder fills a packet up to the size that was asked for, and cannot know what will be put around it.
  const size_t bytes =
      outgoing.text.size() + (message.kind == MessageKind::response ? 0 : wrapping_bytes(config, agent, registration));
  if (const size_t most = registration.buffer_for(agent); bytes > most)
    refuse(unmet_buffer, "it comes to {}, and the agent's buffer has {}", counted(bytes, "byte"), with_commas(most));
  return outgoing;
}

}  // namespace sluice::zone::sif
