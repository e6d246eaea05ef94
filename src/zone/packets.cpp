#include "zone/packets.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "formats/text_reader.h"
#include "zone/json_parts.h"
#include "zone/packet_xml.h"

namespace sluice::zone {
namespace {

constexpr size_t most_in_a_packet = 100'000;

std::string packet_json(std::span<const Message> messages, bool more) {
  std::string json = R"({"messages":[)";
  for (const Message& message : messages) {
    if (&message != messages.data()) json += ',';
    if (message.is_opaque) {
      json += json_of(message);
    } else {
      json += message.text;
    }
  }
  json += more ? R"(],"more":true})" : "]}";
  return json;
}

class PlainLanguage : public PushLanguage {
 public:
  PlainLanguage(bool is_xml, std::string source_id) : is_xml_(is_xml), source_id_(std::move(source_id)) {}

  [[nodiscard]] net::ClientRequest encode(std::span<const Message> packet, bool more) const override {
    return {.headers = {{"Content-Type", is_xml_ ? "application/xml; charset=utf-8" : "application/json"},
                        {"Sluice-Source-Id", source_id_}},
            .body = is_xml_ ? packet_xml(packet, more) : packet_json(packet, more)};
  }

  /// The reply's body is left out of the reason, since it may quote a sensitive value.
  [[nodiscard]] Verdict judge(std::span<const Message> /*packet*/, const net::ClientReply& reply) const override {
    if (reply.is_success()) return {};
    const int status = reply.status;
    const bool blames_content = status == 400 || status == 409 || status == 413 || status == 422;
    return {blames_content ? Verdict::Kind::suspect : Verdict::Kind::retry, reply.summary()};
  }

 private:
  const bool is_xml_;
  const std::string source_id_;
};

size_t count_within(std::span<const Message> messages, size_t most_bytes) {
  size_t count = 1;
  for (size_t bytes = messages[0].text.size(); count < messages.size(); ++count) {
    bytes += messages[count].text.size() + 1;
    if (bytes > most_bytes) break;
  }
  return count;
}

std::span<const Message> to_last_whole_run(std::span<const Message> messages) {
  const auto last = std::ranges::find(messages.rbegin(), messages.rend(), false, &Message::more);
  return last == messages.rend() ? messages : messages.first(messages.rend() - last);
}

std::string id_in(const JsonParts::Part& member) {
  if (member.kind != Kind::text && member.kind != Kind::number) fail("`{}` must be text or a number.", member.name);
  return member.text;
}

bool flag_in(const JsonParts::Part& member) {
  if (member.kind != Kind::boolean && member.text != "true" && member.text != "false")
    fail("`{}` must be true or false.", member.name);
  return member.text == "true";
}

MessageKind kind_in(const JsonParts::Part& member) {
  if (member.text == "request") return MessageKind::request;
  if (member.text == "response") return MessageKind::response;
  if (member.text != "event") fail("`kind` is one of event, request and response.");
  return MessageKind::event;
}

Incoming incoming_from(JsonParts::Part item, JsonParts& parts) {
  if (item.kind != Kind::json || !item.text.starts_with('{')) fail("it must be an object.");
  Incoming message;
  for (const JsonParts::Part& member : parts.of(item.text)) {
    if (member.kind == Kind::null) continue;
    if (member.name == "id") message.id = id_in(member);
    if (member.name == "topic") message.topic = id_in(member);
    if (member.name == "kind") message.kind = kind_in(member);
    if (member.name == "request_id") message.request_id = id_in(member);
    if (member.name == "packet") message.packet = parse_integer(member.text).value_or(0);
    if (member.name == "more_packets") message.more_packets = flag_in(member);
  }
  message.text = std::move(item.text);
  return message;
}

DecodedPacket packet_from(std::string_view json) {
  constexpr std::string_view form = R"(the body must be {"messages": [...]}, or <messages> in XML.)";
  if (!json.starts_with('{')) throw Error(std::string(form));
  JsonParts parts;
  DecodedPacket packet;
  int lists = 0;
  for (const JsonParts::Part& member : parts.of(json)) {
    if (member.name == "more") packet.more = flag_in(member);
    if (member.name != "messages") continue;
    if (member.kind != Kind::json || !member.text.starts_with('[') || ++lists > 1) throw Error(std::string(form));
    for (JsonParts::Part& item : within("`messages`", [&] { return parts.of(member.text, most_in_a_packet); })) {
      packet.messages.push_back(within(fmt::format("message {}", packet.messages.size() + 1),
                                       [&] { return incoming_from(std::move(item), parts); }));
    }
  }
  if (lists == 0) throw Error(std::string(form));
  return packet;
}

}  // namespace

std::unique_ptr<PushLanguage> plain_language(const Config& config, const Subscriber& agent) {
  return std::make_unique<PlainLanguage>(agent.language == Language::xml, config.source_id_for(agent));
}

EncodedPacket encode_packet(const PushLanguage& language, std::span<const Message> messages, size_t most_bytes) {
  messages = messages.first(language.is_one_at_a_time() ? 1 : count_within(messages, most_bytes));
  while (true) {
    messages = to_last_whole_run(messages);
    size_t fewer = messages.size() / 2;
    std::string fault;
    try {
      net::ClientRequest request = language.encode(messages, messages.back().more);
      const size_t bytes = request.body.size();
      if (bytes <= most_bytes) return {messages.size(), std::move(request)};
      fewer = messages.size() * most_bytes / bytes;
      fault = fmt::format("its packet has {}, and `max_buffer` is {}", counted(bytes, "byte"), with_commas(most_bytes));
    } catch (const Error& error) {
      fault = error.what();
    }
    if (messages.size() == 1) return {.fault = fault};
    messages = messages.first(std::max<size_t>(fewer, 1));
  }
}

DecodedPacket decode_packet(std::string_view body) {
  take(body, formats::utf8_mark);
  body = trim(body);
  try {
    return body.starts_with('<') ? packet_from(packet_xml_as_json(body)) : packet_from(body);
  } catch (const Refused&) {
    throw;
  } catch (const Error& error) {
    std::string message = error.what();
    replace_all(message, "the record", "the body");
    throw Refused(Refused::Why::malformed, message);
  }
}

}  // namespace sluice::zone
