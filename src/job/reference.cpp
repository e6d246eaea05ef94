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

std::string section(std::string_view title, std::string_view introduction, const Shape& table) {
  return fmt::format("\n{}\n\n{}{}{}", title, introduction, introduction.empty() ? "" : "\n\n",
                     config::markdown_table(table));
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
  std::string text =
      "# Config reference\n\nEvery key, as printed by `sluice schema --markdown`. "
      "[Configuration](jobs/configuration.md) "
      "says how "
      "the files are read.\n";
  text += section("## Every agent", "`[agents.NAME]`", shape_of<AgentSettings>());
  text += section("## Jobs", "`[jobs.NAME]`", shape_of<JobSettings>());
  text += section("## Every extract", "`[jobs.NAME.extract]` and `[jobs.NAME.extracts.NAME]`",
                  shape_of<ExtractSettings, steps::CastSettings>());
  text += section("### A job's own extract", "", shape_of<OwnExtractSettings>());
  text += section("### A further extract", "", shape_of<FurtherExtractSettings>());
  text += section("## Every step", "`[[jobs.NAME.steps]]`", shape_of<StepSettings>());
  text += section("## Every load", "`[[jobs.NAME.loads]]`", shape_of<LoadSettings>());
  text += section("## Every event handler", "`[[jobs.NAME.on]]`", shape_of<HandlerSettings>());
  text += section("### A handler that loads", "It also takes its agent's keys for a load.",
                  shape_of<LoadHandlerSettings>());
  text += section("### A handler that triggers", "", shape_of<TriggerHandlerSettings>());
  text += section("## Reply", "`[jobs.NAME.reply]`", shape_of<ReplySettings>());
  text += section("## Safeguard", "The `safeguard` table of an agent, a job or a load.", shape_of<safeguard::Limits>());
  Shape variant = shape_of<VariantSettings>();
  field(variant, "schedule").parts.back().parts.clear();
  text += section("## Variants", "`[jobs.NAME.variants.NAME]`", variant);
  text += notification_reference();
  text += section("## Tests", "`[tests.NAME]`", shape_of<TestSettings>());
  text += section("## Retention", "`[retention]`", shape_of<Retention>());
  text += section("## Zone", "`[zone]`", shape_of<zone::Settings>());
  text += section("## API", "`[api]`", shape_of<ApiSettings>());
  text += section("### API tokens", "`[api.tokens.NAME]`", shape_of<ApiToken>());
  text += section("### API TLS", "`[api.tls]`", shape_of<ApiTls>());
  for (const connectors::AgentType& type : agent_types()) {
    text += is_built_in(type) ? fmt::format("\n## Built-in agent `{}`\n\n{}\n", type.name, type.summary)
                              : section(fmt::format("## Agent type `{}`", type.name), type.summary, type.agent_shape);
    if (type.extract_shape) text += section(fmt::format("### Extract from `{}`", type.name), "", *type.extract_shape);
    if (type.load_shape) text += section(fmt::format("### Load into `{}`", type.name), "", *type.load_shape);
  }
  for (const steps::StepType& type : step_types())
    text += section(fmt::format("## Step type `{}`", type.name), type.summary, type.shape);
  return text;
}

}  // namespace sluice::job
