#include "zone/sif/open_request.h"

#include "store/encoding.h"
#include "zone/publish.h"
#include "zone/sif/outgoing.h"

namespace sluice::zone::sif {

Terms Terms::of(const Request& request) {
  store::Decoder decoder(request.notes, "a SIF request's terms");
  const auto text = [&] { return std::string(decoder.text()); };
  Terms terms{text(), {text(), text()}, decoder.number()};
  while (!decoder.at_end()) terms.versions.push_back(text());
  return terms;
}

std::string Terms::encode() const {
  store::Encoder encoder;
  encoder.text(source_id).text(dialect.space).text(dialect.version).number(max_buffer);
  for (const std::string& version : versions) encoder.text(version);
  return encoder.take();
}

void respond_as_zone(sql::Connection& transaction, const Config& config, const Request& request, std::string_view xml) {
  const Terms terms = Terms::of(request);
  const Heading heading{.dialect = terms.dialect,
                        .source_id = config.source_id(),
                        .destination = terms.source_id,
                        .context = context_of(request.topic)};
  const auto response = [&](std::string_view content) {
    return message_xml(heading, "SIF_Response",
                       fmt::format("{}{}{}{}", leaf("SIF_RequestMsgId", request.reference),
                                   leaf("SIF_PacketNumber", std::to_string(request.next_packet)),
                                   leaf("SIF_MorePackets", "No"), content));
  };
  std::string text = response(xml);
  if (text.size() > terms.max_buffer)
    text = response(error_xml(Fault(unmet_buffer, "the answer does not fit in SIF_MaxBufferSize")));
  publish_as_zone(transaction, config,
                  {.kind = MessageKind::response,
                   .topic = request.topic,
                   .text = std::move(text),
                   .is_opaque = true,
                   .label = Label{heading.id, heading.source_id, heading.dialect}.encode(),
                   .to = request.requester});
}

void end_request(sql::Connection& transaction, const Config& config, const Request& request, const Fault& why) {
  close_request(transaction, request.reference);
  if (request.is_opaque) respond_as_zone(transaction, config, request, error_xml(why));
}

void end_requests_to(sql::Connection& transaction, const Config& config, const std::string& responder,
                     const Fault& why) {
  for (const Request& request : list_requests(transaction, responder)) {
    if (request.responder == responder) end_request(transaction, config, request, why);
  }
}

void tell_of_expiry(sql::Connection& transaction, const Config& config, const Request& request) {
  respond_as_zone(transaction, config, request, error_xml(Fault(request_expired, "the request has expired")));
}

}  // namespace sluice::zone::sif
