#include "zone/sif/check_agents.h"

#include "base/text.h"
#include "zone/sif/objects.h"
#include "zone/sif/protocol.h"

namespace sluice::zone::sif {
namespace {

void check_source_id(const std::string& id, std::string_view whose) {
  if (id.size() <= most_name_bytes && id == trim(id) && id == printable(id)) return;
  fail("{} SIF_SourceId must be one line of at most {} bytes, with no space at either end.", whose, most_name_bytes);
}

void check_identity(const Config& config, const Subscriber& agent) {
  const std::string& id = source_id_of(agent);
  check_source_id(id, "a SIF agent's");
  check_source_id(config.source_id(), "`state` and `district` of [zone] are too long or odd: the zone's");
  if (id == config.source_id()) fail("{} is the zone's own SIF_SourceId.", quoted_value(id));
  if (const Subscriber* first = agent_with(config, id); first != &agent)
    fail("the agent \"{}\" also has the SIF_SourceId {}.", first->name, quoted_value(id));
}

void check_objects(const config::Node& list) {
  for (const config::Node& entry : list.children) {
    const config::Node* named = entry.find("topic");
    const std::string& topic = named == nullptr ? entry.text : named->text;
    if (!is_topic_name(topic) || is_object_topic(topic)) continue;
    fail(R"({} cannot name a SIF object. Write "StudentPersonal" or, outside {}, "StudentPersonal:Context".)",
         quoted_value(topic), default_context);
  }
}

}  // namespace

void check_agents(const Config& config, const config::Node& root, config::Problems& problems) {
  for (const auto& entry : config.subscribers) {
    const Subscriber& agent = entry.second;
    if (!agent.speaks_sif()) continue;
    const config::Node& table = *root.find("agents")->find(agent.name);
    const config::Node* id = table.find("source_id");
    problems.attempt((id == nullptr ? table : *id).location, [&] { check_identity(config, agent); });
    for (const char* key : {"subscribe", "publish", "provide", "request", "respond"}) {
      if (const config::Node* list = table.find(key)) problems.attempt(list->location, [&] { check_objects(*list); });
    }
    if (const config::Node* unused = table.find("pull_from"))
      problems.add(unused->location, "`pull_from` is for another Sluice, which does not speak SIF to this one.");
  }
}

}  // namespace sluice::zone::sif
