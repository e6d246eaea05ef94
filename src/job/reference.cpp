#include "job/reference.h"

#include <algorithm>

#include "config/shape_text.h"
#include "job/handler_settings.h"
#include "job/notifications.h"
#include "job/settings.h"
#include "job/test_case.h"
#include "job/types.h"

namespace sluice::job {
namespace {

using config::Shape;
using config::shape_of;

Shape& field(Shape& table, std::string_view name) { return *std::ranges::find(table.parts, name, &Shape::name); }

/// The table of one type: the common keys with `type` pinned, and the type's own.
Shape typed(Shape common, const std::string& type, const Shape& own) {
  field(common, "type").choices = {type};
  return common.plus(own);
}

}  // namespace

Shape config_shape() {
  const Shape either{.kind = Shape::Kind::either};
  Shape agents = either;
  Shape extracts = either;
  Shape further_extracts = either;
  Shape loads = either;
  Shape handlers = either;
  handlers.parts = {shape_of<HandlerSettings, TriggerHandlerSettings>()};
  Shape steps = either;
  for (const connectors::AgentType& type : agent_types()) {
    if (!is_built_in(type)) agents.parts.push_back(typed(shape_of<AgentSettings>(), type.name, type.agent_shape));
    if (type.extract_shape) {
      extracts.parts.push_back(
          shape_of<ExtractSettings, steps::CastSettings, OwnExtractSettings>().plus(*type.extract_shape));
      further_extracts.parts.push_back(
          shape_of<ExtractSettings, steps::CastSettings, FurtherExtractSettings>().plus(*type.extract_shape));
    }
    if (type.load_shape) {
      loads.parts.push_back(shape_of<LoadSettings>().plus(*type.load_shape));
      handlers.parts.push_back(shape_of<HandlerSettings, LoadHandlerSettings>().plus(*type.load_shape));
    }
  }
  for (const steps::StepType& type : step_types())
    steps.parts.push_back(typed(shape_of<StepSettings>(), type.name, type.shape));

  Shape job = shape_of<JobSettings>();
  field(job, "extract").kind = either.kind;
  field(job, "extract").parts = extracts.parts;
  field(job, "extracts").parts = {further_extracts};
  field(job, "reply").parts = shape_of<ReplySettings>().parts;
  field(job, "steps").parts = {steps};
  field(job, "loads").parts = {loads};
  field(job, "on").parts = {handlers};
  field(job, "variants").parts = {shape_of<VariantSettings>()};
  Shape root = shape_of<RootSettings>();
  field(root, "agents").parts = {agents};
  field(root, "jobs").parts = {job};
  field(root, "notifications").parts = {notification_shape()};
  field(root, "tests").parts = {shape_of<TestSettings>()};
  return root;
}

std::string config_reference() {
  std::vector<config::ReferenceSection> sections;
  const auto add = [&](std::string heading, std::string_view introduction, Shape table) {
    sections.push_back({std::move(heading), std::string(introduction), std::move(table)});
  };
  add("## Every agent", "`[agents.NAME]`", shape_of<AgentSettings>());
  add("## Jobs", "`[jobs.NAME]`", shape_of<JobSettings>());
  add("## Every extract", "`[jobs.NAME.extract]` and `[jobs.NAME.extracts.NAME]`",
      shape_of<ExtractSettings, steps::CastSettings>());
  add("### A job's own extract", "", shape_of<OwnExtractSettings>());
  add("### A further extract", "", shape_of<FurtherExtractSettings>());
  add("## Every step", "`[[jobs.NAME.steps]]`", shape_of<StepSettings>());
  add("## Every load", "`[[jobs.NAME.loads]]`", shape_of<LoadSettings>());
  add("## Every event handler", "`[[jobs.NAME.on]]`", shape_of<HandlerSettings>());
  add("### A handler that loads", "It also takes its agent's keys for a load.", shape_of<LoadHandlerSettings>());
  add("### A handler that triggers", "", shape_of<TriggerHandlerSettings>());
  add("## Reply", "`[jobs.NAME.reply]`", shape_of<ReplySettings>());
  add("## Safeguard", "The `safeguard` table of an agent, a job or a load.", shape_of<safeguard::Limits>());
  add("## Variants", "`[jobs.NAME.variants.NAME]`", shape_of<VariantSettings>());
  add("## Tests", "`[tests.NAME]`", shape_of<TestSettings>());
  add("## Retention", "`[retention]`", shape_of<Retention>());
  add("## Zone", "`[zone]`", shape_of<zone::Settings>());
  add("## API", "`[api]`", shape_of<ApiSettings>());
  add("### API tokens", "`[api.tokens.NAME]`", shape_of<ApiToken>());
  add("### API TLS", "`[api.tls]`", shape_of<ApiTls>());
  for (const connectors::AgentType& type : agent_types()) {
    add(fmt::format("## {} `{}`", is_built_in(type) ? "Built-in agent" : "Agent type", type.name), type.summary,
        is_built_in(type) ? Shape{} : type.agent_shape);
    if (type.extract_shape) add(fmt::format("### Extract from `{}`", type.name), "", *type.extract_shape);
    if (type.load_shape) add(fmt::format("### Load into `{}`", type.name), "", *type.load_shape);
  }
  for (const steps::StepType& type : step_types())
    add(fmt::format("## Step type `{}`", type.name), type.summary, type.shape);
  std::ranges::move(notification_sections(), std::back_inserter(sections));
  return "# Config reference\n\nEvery key, as printed by `sluice schema --markdown`. "
         "[Configuration](jobs/configuration.md) says how the files are read.\n" +
         config::markdown_reference(sections);
}

}  // namespace sluice::job
