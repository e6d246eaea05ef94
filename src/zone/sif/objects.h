#pragma once

#include <set>
#include <string>
#include <string_view>

#include "zone/config.h"
#include "zone/sif/fault.h"
#include "zone/sif/xml.h"

/// An object's topic has its name. In a context other than the default, it is "Object:Context".
namespace sluice::zone::sif {

using Topics = std::set<std::string>;

constexpr std::string_view zone_status_object = "SIF_ZoneStatus";
constexpr std::string_view agent_acl_object = "SIF_AgentACL";

inline bool is_provided_by_zone(std::string_view object) {
  return object == zone_status_object || object == agent_acl_object;
}

std::string object_of(std::string_view topic);
std::string context_of(std::string_view topic);
bool is_object_topic(std::string_view topic);

/// Throws a Fault: `if_bad` for the object's name, or the one for a context that no agent's config names.
std::string topic_for(const Config& config, const std::string& object, const std::string& context, Code if_bad);

struct ObjectList {
  Topics topics;
  /// Those with SIF_ExtendedQuerySupport.
  Topics extended;
};

/// Of the SIF_Objects in `list`. Throws as `topic_for` does.
ObjectList read_objects(const Config& config, const Element& list, Code if_bad);
/// Always with their contexts, without which OpenADK takes no notice of one.
std::string objects_xml(const Topics& topics, const Topics* extended = nullptr);

/// Those that the config names in full, and SIF's usual ones. A list of rights can hold no `*`, so it names these.
Topics known_topics(const Config& config);

}  // namespace sluice::zone::sif
