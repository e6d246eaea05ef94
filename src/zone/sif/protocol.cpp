#include "zone/sif/protocol.h"

#include <openssl/evp.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/random.h"
#include "base/secret.h"
#include "base/text.h"
#include "formats/xml_parser.h"
#include "zone/sif/xml.h"

namespace sluice::zone::sif {

bool covers(std::span<const std::string> patterns, std::string_view version) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return topic_matches(pattern, version) ||
           (pattern.ends_with("r*") && pattern.substr(0, pattern.size() - 2) == version);
  });
}

bool is_version_pattern(std::string_view text) {
  constexpr size_t longest = 12;
  if (text == "*") return true;
  if (text.size() > longest || take_digits(text).empty() || !take(text, ".")) return false;
  if (text == "*") return true;
  if (take_digits(text).empty()) return false;
  return text.empty() || text == "r*" || (take(text, "r") && !take_digits(text).empty() && text.empty());
}

std::string best_version(std::span<const std::string> patterns, std::string_view preferred) {
  if (!preferred.empty() && covers(patterns, preferred)) return std::string(preferred);
  std::string_view newest;
  for (const std::string_view version : supported_versions) {
    if (covers(patterns, version)) newest = version;
  }
  return std::string(newest);
}

bool is_id(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789ABCDEF") == std::string_view::npos;
}

std::string new_id() { return fmt::format("{:016X}{:016X}", random_id(), random_id()); }

std::string id_for(std::string_view text) {
  std::array<unsigned char, 16> digest{};
  if (EVP_Q_digest(nullptr, "MD5", nullptr, text.data(), text.size(), digest.data(), nullptr) == 0)
    fail("OpenSSL does not offer MD5 here");
  std::string id;
  for (const unsigned byte : digest) id += fmt::format("{:02X}", byte);
  return id;
}

const std::string& source_id_of(const Subscriber& agent) {
  return agent.source_id.empty() ? agent.name : agent.source_id;
}

const Subscriber* agent_with(const Config& config, std::string_view source_id) {
  for (const auto& [name, agent] : config.subscribers) {
    if (agent.speaks_sif() && source_id_of(agent) == source_id) return &agent;
  }
  return nullptr;
}

std::string opening_tag(const Dialect& dialect) {
  return fmt::format(R"(<SIF_Message xmlns="{}" xmlns:xsi="{}" Version="{}">)", dialect.space, formats::xsi_namespace,
                     dialect.version);
}

std::string contexts_xml(std::span<const std::string> contexts) {
  std::string xml;
  for (const std::string& context : contexts) xml += leaf("SIF_Context", context);
  return tag("SIF_Contexts", xml);
}

std::string status_xml(Status status, std::string_view data) {
  return tag("SIF_Status",
             leaf("SIF_Code", std::to_string(static_cast<int>(status))) + (data.empty() ? "" : tag("SIF_Data", data)));
}

std::string error_xml(const Fault& fault) {
  constexpr size_t most_bytes = 400;
  return tag("SIF_Error", leaf("SIF_Category", std::to_string(fault.code().category)) +
                              leaf("SIF_Code", std::to_string(fault.code().number)) +
                              leaf("SIF_Desc", printable(scrub(fault.what()), most_bytes)));
}

std::string header_xml(const Heading& heading) {
  std::string header = leaf("SIF_MsgId", heading.id) + leaf("SIF_Timestamp", iso_time(heading.at)) +
                       leaf("SIF_SourceId", heading.source_id);
  if (!heading.destination.empty()) header += leaf("SIF_DestinationId", heading.destination);
  if (heading.context != default_context) header += contexts_xml({&heading.context, 1});
  return tag("SIF_Header", header);
}

std::string message_xml(const Heading& heading, std::string_view kind, std::string_view xml) {
  return fmt::format("{0}<{1}>{2}{3}</{1}></SIF_Message>", opening_tag(heading.dialect), kind, header_xml(heading),
                     xml);
}

}  // namespace sluice::zone::sif
