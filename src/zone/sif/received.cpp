#include "zone/sif/received.h"

#include <algorithm>

#include "base/text.h"
#include "zone/sif/grammar.h"

namespace sluice::zone::sif {
namespace {

int small_number(const Element& parent, std::string_view child) {
  constexpr int64_t highest = 99'999;
  const int64_t number = parse_integer(parent.need_text(child)).value_or(-1);
  if (number < 0 || number > highest) refuse(bad_value, "{} has no valid value", child);
  return static_cast<int>(number);
}

void note_sender(Received& message) {
  const Element* header = message.document.root.children.empty() ? nullptr : message.body().find("SIF_Header");
  if (header == nullptr) return;
  if (std::string id = header->text_of("SIF_MsgId"); is_id(id)) message.id = std::move(id);
  if (std::string name = header->text_of("SIF_SourceId"); name.size() <= most_name_bytes)
    message.source_id = std::move(name);
}

void read_dialect(Received& message) {
  const auto& [root, space, text] = message.document;
  if (root.name != "SIF_Message") refuse(invalid, "the root element must be SIF_Message");
  if (space.ends_with("/infrastructure/1.x")) refuse(unsupported_version, "this zone speaks only SIF 2.x");
  if (std::ranges::count(supported_namespaces, space) == 0)
    refuse(invalid, "the default namespace must be SIF 2.x's, such as {}", supported_namespaces[0]);
  message.dialect.space = space;
  const std::string version = root.need_attribute("Version");
  if (std::ranges::count(supported_versions, version) == 0)
    refuse(unsupported_version, "this zone speaks SIF {} to {}", supported_versions.front(), supported_versions.back());
  message.dialect.version = version;
}

void read_header(Received& message, const Element& header) {
  check_grammar(header);
  message.destination = header.text_of("SIF_DestinationId");
  const Element* contexts = header.find("SIF_Contexts");
  message.contexts =
      contexts == nullptr ? std::vector{std::string(default_context)} : contexts->texts_of("SIF_Context");
  if (const Element* security = header.find("SIF_Security")) {
    const Element& channel = security->need("SIF_SecureChannel");
    message.security = {small_number(channel, "SIF_AuthenticationLevel"), small_number(channel, "SIF_EncryptionLevel")};
  }
}

std::string nillable(std::string_view name, const std::string& text) {
  return text.empty() ? tag(name, "", R"( xsi:nil="true")") : leaf(name, text);
}

}  // namespace

void Received::read(std::string_view bytes) {
  document = read_xml(bytes, Keep::envelope);
  note_sender(*this);
  read_dialect(*this);
  const Element& root = document.root;
  if (root.children.empty()) refuse(missing, "SIF_Message is empty");
  if (root.children.size() > 1 || body().is_foreign || !trim(root.text).empty())
    refuse(invalid, "SIF_Message must hold one of SIF's messages, and nothing else");
  const Element& header = body().need("SIF_Header");
  if (header.is_foreign) refuse(invalid, "SIF_Header is of another namespace");
  read_header(*this, header);
}

const std::string& Received::only_context() const {
  if (contexts.size() > 1) refuse(several_contexts, "{} can have only one context", body().name);
  return contexts.front();
}

std::string Received::ack(const Config& config, std::string_view outcome, const std::string& version) const {
  return message_xml(
      {.dialect = {dialect.space, version.empty() ? dialect.version : version}, .source_id = config.source_id()},
      "SIF_Ack",
      fmt::format("{}{}{}", nillable("SIF_OriginalSourceId", source_id), nillable("SIF_OriginalMsgId", id), outcome));
}

AgentAck::AgentAck(const Element& ack)
    : source_id(ack.need_text("SIF_OriginalSourceId")), id(ack.need_text("SIF_OriginalMsgId")) {
  if (const Element* fault = ack.find("SIF_Error")) {
    // An agent may have codes of its own.
    const auto number = std::clamp<int64_t>(parse_integer(fault->text_of("SIF_Code")).value_or(1), 0, INT32_MAX);
    error = Code{small_number(*fault, "SIF_Category"), static_cast<int>(number)};
  } else {
    status = static_cast<Status>(small_number(ack.need("SIF_Status"), "SIF_Code"));
  }
}

std::string AgentAck::summary() const {
  if (error)
    return fmt::format("it answered with the SIF error of category {}, code {}", error->category, error->number);
  if (status == Status::sleeping) return "it answered that it is asleep";
  return fmt::format("it answered with the SIF status {}", static_cast<int>(status));
}

}  // namespace sluice::zone::sif
