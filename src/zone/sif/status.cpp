#include "zone/sif/status.h"

#include <array>
#include <vector>

#include "zone/provisions.h"
#include "zone/sif/registration.h"
#include "zone/sif/rights.h"

namespace sluice::zone::sif {
namespace {

struct Node {
  const Subscriber& agent;
  Registration registration;
  Provisions provisions;
  bool is_asleep = false;

  [[nodiscard]] const Topics& topics(Right right) const {
    const Announced& announced = registration.announced;
    switch (right) {
      case Right::provide: return provisions.provides;
      case Right::subscribe: return provisions.subscribes;
      case Right::request: return announced.requests;
      case Right::respond: return announced.responds;
      default: return announced.publishes.at(static_cast<size_t>(right) - static_cast<size_t>(Right::add));
    }
  }
};

struct Listing {
  Right right;
  std::string_view list;
  std::string_view entry;
};

constexpr std::array<Listing, 7> listings{{{Right::provide, "SIF_Providers", "SIF_Provider"},
                                           {Right::subscribe, "SIF_Subscribers", "SIF_Subscriber"},
                                           {Right::add, "SIF_AddPublishers", "SIF_Publisher"},
                                           {Right::change, "SIF_ChangePublishers", "SIF_Publisher"},
                                           {Right::remove, "SIF_DeletePublishers", "SIF_Publisher"},
                                           {Right::respond, "SIF_Responders", "SIF_Responder"},
                                           {Right::request, "SIF_Requesters", "SIF_Requester"}}};

std::string listing_xml(const Listing& listing, const std::vector<Node>& nodes) {
  const bool answers = listing.right == Right::provide || listing.right == Right::respond;
  std::string xml;
  for (const Node& node : nodes) {
    const std::string objects =
        objects_xml(node.topics(listing.right), answers ? &node.registration.announced.extended : nullptr);
    if (objects.empty()) continue;
    xml += tag(listing.entry, tag("SIF_ObjectList", objects),
               fmt::format(R"( SourceId="{}")", escaped(source_id_of(node.agent))));
  }
  return tag(listing.list, xml);
}

template <class Versions>
std::string versions_xml(std::string_view name, const Versions& versions) {
  std::string xml;
  for (const std::string_view version : versions) xml += leaf("SIF_Version", version);
  return tag(name, xml);
}

std::string node_xml(const Node& node) {
  const Registration& registration = node.registration;
  return tag("SIF_SIFNode",
             leaf("SIF_Name", registration.name) + leaf("SIF_SourceId", source_id_of(node.agent)) +
                 leaf("SIF_Mode", registration.is_pushed_to ? "Push" : "Pull") +
                 versions_xml("SIF_VersionList", registration.versions) +
                 leaf("SIF_AuthenticationLevel", std::to_string(registration.security.authentication)) +
                 leaf("SIF_EncryptionLevel", std::to_string(registration.security.encryption)) +
                 leaf("SIF_MaxBufferSize", std::to_string(registration.max_buffer)) +
                 leaf("SIF_Sleeping", node.is_asleep ? "Yes" : "No"),
             R"( Type="Agent")");
}

/// OpenADK compresses only once it has seen this, and fails on a large message if there is no such list.
std::string protocols_xml(Security channel) {
  return tag("SIF_SupportedProtocols",
             tag("SIF_Protocol", tag("SIF_Property", leaf("SIF_Name", "Accept-Encoding") + leaf("SIF_Value", "gzip")),
                 channel.encryption > 0 ? R"( Type="HTTPS" Secure="Yes")" : R"( Type="HTTP" Secure="No")"));
}

}  // namespace

std::string agent_acl_xml(const Config& config, const Subscriber& agent) {
  const Topics known = known_topics(config);
  std::string xml;
  for (const RightFacts& facts : all_rights) {
    Topics allowed = known;
    std::erase_if(allowed, [&](const std::string& topic) { return !has_right(agent, facts.right, topic); });
    xml += tag(fmt::format("SIF_{}Access", facts.name), objects_xml(allowed));
  }
  return tag(agent_acl_object, xml);
}

std::string zone_status_xml(sql::Connection& connection, const Config& config, Security channel) {
  std::vector<Node> nodes;
  for (const AgentState& state : list_agents(connection)) {
    const Subscriber* agent = config.find(state.name);
    const std::optional<Registration> registration = Registration::of(state);
    if (agent == nullptr || !agent->speaks_sif() || !registration) continue;
    nodes.push_back({*agent, *registration, provisions_of(connection, *agent), state.sleeping});
  }
  std::set<std::string> contexts;
  for (const std::string& topic : known_topics(config)) contexts.insert(context_of(topic));

  std::string xml = leaf("SIF_Name", config.source_id()) + tag("SIF_Vendor", leaf("SIF_Product", "Sluice"));
  for (const Listing& listing : listings) xml += listing_xml(listing, nodes);
  std::string agents;
  for (const Node& node : nodes) agents += node_xml(node);
  xml += tag("SIF_SIFNodes", agents) + protocols_xml(channel) +
         versions_xml("SIF_SupportedVersions", supported_versions) +
         contexts_xml(std::vector(contexts.begin(), contexts.end()));
  return tag(zone_status_object, xml, fmt::format(R"( ZoneId="{}")", escaped(config.source_id())));
}

}  // namespace sluice::zone::sif
