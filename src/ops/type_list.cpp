#include "ops/type_list.h"

#include "connectors/queue/queue_agent.h"
#include "job/types.h"
#include "zone/config.h"

namespace sluice::ops {
namespace {

std::vector<std::string> job_kinds(bool realtime, bool action) {
  std::vector<std::string> kinds{"batch"};
  if (realtime) kinds.emplace_back("realtime");
  if (action) kinds.emplace_back("action");
  return kinds;
}

TypeSummary summarise(const connectors::AgentType& type) {
  TypeSummary summary{type.name, type.summary, type.roles(),
                      job_kinds(type.load_shape.has_value(), type.load_shape.has_value())};
  const bool is_stream = type.name == connectors::queue_agent_name || type.name == zone::zone_agent_name;
  if (type.extract_shape) summary.source_kinds = job_kinds(is_stream, false);
  return summary;
}

}  // namespace

std::vector<TypeSummary> list_agent_types() {
  std::vector<TypeSummary> types;
  for (const connectors::AgentType& type : job::agent_types()) types.push_back(summarise(type));
  return types;
}

std::vector<TypeSummary> list_step_types() {
  std::vector<TypeSummary> types;
  for (const steps::StepType& type : job::step_types())
    types.push_back(
        {type.name, type.summary, {"step"}, job_kinds(!type.needs_all_records, true), {}, type.takes, type.gives});
  return types;
}

}  // namespace sluice::ops
