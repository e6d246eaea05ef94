#include "job/settings.h"

#include "job/types.h"

namespace sluice::job {
namespace {

template <class Types>
std::vector<std::string> names_of(const Types& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const auto& type : types) names.push_back(type.name);
  return names;
}

}  // namespace

void RootSettings::describe(config::Fields<RootSettings>& fields) {
  fields.optional("agents", &RootSettings::agents, "The systems that Sluice exchanges data with, by name.");
  fields.optional("jobs", &RootSettings::jobs, "The workflows, by name.");
}

void AgentSettings::describe(config::Fields<AgentSettings>& fields) {
  fields.required("type", &AgentSettings::type, "What kind of system it is.").one_of(names_of(agent_types()));
  fields.optional("description", &AgentSettings::description, "A note for people.");
  fields.optional("safeguard", &AgentSettings::safeguard,
                  "Limits for every load into it, unless the job or load has its own.");
}

void JobSettings::describe(config::Fields<JobSettings>& fields) {
  fields.required("key", &JobSettings::key, "The columns that identify a record, such as `[\"student_id\"]`.");
  fields.required("extract", &JobSettings::extract, "Where the records come from.");
  fields.optional("steps", &JobSettings::steps, "What is done to them.");
  fields.required("loads", &JobSettings::loads, "Where they go: one `[[jobs.NAME.loads]]` for each destination.");
  fields.optional("safeguard", &JobSettings::safeguard, "Limits for each of its loads, unless the load has its own.");
  fields.optional(
      "sensitive", &JobSettings::sensitive,
      "Columns that are never shown, and that a load gets only by naming them. So is whatever is derived from them.");
  fields.optional("enabled", &JobSettings::enabled,
                  "A job that is not enabled refuses to run, and keeps its baselines.");
  fields.optional("kind", &JobSettings::kind, "How it runs.").one_of({"batch"});
  fields.optional("schedule", &JobSettings::schedule,
                  "When it is meant to run, in cron's five fields. It is checked, but starts nothing: call `sluice "
                  "run` from your scheduler.");
  fields.optional("timezone", &JobSettings::timezone,
                  "The zone of its calendar day, and of dates in templates and expressions.");
  fields.optional("description", &JobSettings::description, "A note for people.");
}

std::vector<std::string> choices_of(DeclaredType /*unused*/) {
  return {type_names.begin(), type_names.begin() + static_cast<size_t>(Type::timestamp) + 1};
}

void ExtractSettings::describe(config::Fields<ExtractSettings>& fields) {
  fields.required("agent", &ExtractSettings::agent, "The agent to read from.");
  fields.optional("types", &ExtractSettings::types, "Types by column. Text stays text unless it is named here.");
  fields.optional("date_format", &ExtractSettings::date_format,
                  "How dates are written where that is ambiguous, such as `%m/%d/%Y`.");
  fields.optional("timestamp_format", &ExtractSettings::timestamp_format,
                  "The same for timestamps, such as `%m/%d/%Y %H:%M`.");
  fields
      .optional("decimal_mark", &ExtractSettings::decimal_mark,
                "What stands before a fraction. The other mark may then group thousands.")
      .one_of({".", ","});
  fields.optional("duplicates", &ExtractSettings::duplicates,
                  "When records share a key: fail the run, or load the first or last of them and report the others.");
}

void StepSettings::describe(config::Fields<StepSettings>& fields) {
  fields.required("type", &StepSettings::type, "What the step does.").one_of(names_of(step_types()));
  fields.optional("name", &StepSettings::name, "Lets `from` refer to it.");
  fields.optional("from", &StepSettings::from, "An earlier step's name, or `extract`. By default, the step before it.");
}

void LoadSettings::describe(config::Fields<LoadSettings>& fields) {
  fields.required("agent", &LoadSettings::agent, "The agent to write to.");
  fields.optional("name", &LoadSettings::name, "Names the load and its baseline. By default, the agent's name.");
  fields.optional("from", &LoadSettings::from, "A step's name, or `extract`. By default, the last step.");
  fields.optional("where", &LoadSettings::where, "A route: only records for which this expression is true come here.");
  fields
      .optional("columns", &LoadSettings::columns,
                "The columns to load, the key among them. `*` is all but the sensitive ones.")
      .shows_default("[\"*\"]");
  fields.optional("safeguard", &LoadSettings::safeguard, "Limits for this load alone.");
  fields.optional("enabled", &LoadSettings::enabled, "A load that is not enabled is left out, and keeps its baseline.");
}

}  // namespace sluice::job
