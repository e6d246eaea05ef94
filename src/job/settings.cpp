#include "job/settings.h"

#include <algorithm>

#include "job/types.h"
#include "sql/scan.h"

namespace sluice::job {
namespace {

template <class Types>
std::vector<std::string> names_of(const Types& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const auto& type : types) names.push_back(type.name);
  return names;
}

std::vector<std::string> declarable_types() {
  std::vector<connectors::AgentType> types = agent_types();
  std::erase_if(types, is_built_in);
  return names_of(types);
}

}  // namespace

void RootSettings::describe(config::Fields<RootSettings>& fields) {
  fields.optional("agents", &RootSettings::agents, "The systems that Sluice exchanges data with, by name.");
  fields.optional("jobs", &RootSettings::jobs, "The workflows, by name.");
  fields.optional("api", &RootSettings::api, "Who may use a worker's HTTP API, and how.");
  fields.optional("notifications", &RootSettings::notifications, "Who is told of what, by name.");
  fields.optional("retention", &RootSettings::retention, "How long the store keeps what is past.");
  fields.optional("zone", &RootSettings::zone, "What the zone is called, whom it trusts, and how long messages wait.");
  fields.optional("tests", &RootSettings::tests, "Cases for `sluice test`, by name.");
}

void AgentSettings::describe(config::Fields<AgentSettings>& fields) {
  fields.required("type", &AgentSettings::type, "What kind of system it is.").one_of(declarable_types());
  fields.optional("description", &AgentSettings::description, "A note for people.");
  fields.optional("safeguard", &AgentSettings::safeguard,
                  "Limits for every load into it, unless the job or load has its own.");
}

void JobSettings::describe(config::Fields<JobSettings>& fields) {
  fields.optional("key", &JobSettings::key,
                  "The columns that identify a record, such as `[\"student_id\"]`. Without one, its loads append.");
  fields.optional("extract", &JobSettings::extract,
                  "Where the records come from. An action has none, and a job with a `token` needs none.");
  fields.optional("extracts", &JobSettings::extracts,
                  "Further extracts by name, for steps to look up in or unite with.");
  fields.optional("steps", &JobSettings::steps, "What is done to them.");
  fields.required("loads", &JobSettings::loads, "Where they go: one `[[jobs.NAME.loads]]` for each destination.");
  fields.optional("safeguard", &JobSettings::safeguard, "Limits for each of its loads, unless the load has its own.");
  fields.optional(
      "sensitive", &JobSettings::sensitive,
      "Columns that are never shown, and that a load gets only by naming them. So is whatever is derived from them.");
  fields.optional("enabled", &JobSettings::enabled,
                  "A job that is not enabled refuses to run, and keeps its baselines.");
  fields.optional(
      "kind", &JobSettings::kind,
      "A batch job runs when it is triggered. A realtime job takes records as they come, from a queue or over "
      "HTTP. An action loads one record, its parameters.");
  fields.optional("schedule", &JobSettings::schedule,
                  "When the leader triggers it: cron's five fields, `\"off\"`, or a table.");
  fields.optional(
      "parent", &JobSettings::parent,
      "It runs whenever this job does, is judged and held with it, and loads in the order that foreign keys need. "
      "It inherits that job's `safeguard`, `pool`, `timezone`, `params` and `variants`.");
  fields.optional("after", &JobSettings::after, "It is triggered whenever a run of one of these jobs has loaded.");
  fields.optional("on", &JobSettings::on, "What is done about its events: one `[[jobs.NAME.on]]` for each handler.");
  fields.optional("timezone", &JobSettings::timezone,
                  "The zone of its schedule, its calendar day, and dates in templates and expressions.");
  fields.optional("baseline", &JobSettings::baseline,
                  "What a load with no baseline starts from. \"destination\" adopts the records there that the source "
                  "also has, so that the first run is diffed and guarded too.");
  fields.optional("pool", &JobSettings::pool, "Only workers that serve this pool run it.");
  fields.optional("threads", &JobSettings::threads, "The most threads that it takes on one worker; 0 for no limit.")
      .between(0, 1024);
  fields.optional("timeout", &JobSettings::timeout,
                  "How long a run, or one claim of a realtime job, may take, such as `\"2h\"`.");
  fields.optional("retries", &JobSettings::retries, "How often a triggered run that fails is tried again.")
      .between(0, 100);
  fields.optional("retry_backoff", &JobSettings::retry_backoff,
                  "The wait before the first retry. It doubles each time.");
  fields.optional("params", &JobSettings::params,
                  "Its parameters and their defaults: `{{name}}` in paths and names, `:name` in SQL and expressions.");
  fields.optional("variants", &JobSettings::variants, "More jobs from this definition, each named `JOB/NAME`.");
  fields.optional("variants_only", &JobSettings::variants_only, "Only its variants are jobs; it is not one itself.");
  fields.optional(
      "token", &JobSettings::token,
      "Lets a realtime job take records at `POST /v1/jobs/NAME/records`, from callers that have this token.");
  fields.optional("max_waiting", &JobSettings::max_waiting, "Those callers get 429 while this many records wait.")
      .between(1, 1'000'000'000);
  fields.optional("reply", &JobSettings::reply, "What they are answered with.");
  fields.optional("description", &JobSettings::description, "A note for people.");
}

void VariantSettings::describe(config::Fields<VariantSettings>& fields) {
  fields.optional("params", &VariantSettings::params, "Other defaults for some of the job's parameters.");
  fields.optional("agents", &VariantSettings::agents,
                  "For an agent that the job names, the one to use in its place. Loads keep their names.");
  fields.optional("safeguard", &VariantSettings::safeguard,
                  "Limits that win over the job's and its loads', key by key.");
  fields.optional("pool", &VariantSettings::pool, "In place of the job's.");
  fields.optional("schedule", &VariantSettings::schedule, "In place of the job's; `\"off\"` for none.");
  fields.optional("after", &VariantSettings::after, "In place of the job's.");
  fields.optional("timezone", &VariantSettings::timezone, "In place of the job's.");
  fields.optional("enabled", &VariantSettings::enabled, "In place of the job's.");
  fields.optional("description", &VariantSettings::description, "A note for people.");
}

void ExtractSettings::describe(config::Fields<ExtractSettings>& fields) {
  fields.required("agent", &ExtractSettings::agent, "The agent to read from.");
}

void OwnExtractSettings::describe(config::Fields<OwnExtractSettings>& fields) {
  fields
      .optional("duplicates", &OwnExtractSettings::duplicates,
                "When records share a key: fail the run, or load the first or last of them and report the others. "
                "For tasks and with `delta`, the default is `\"last\"`.")
      .shows_default("\"fail\"");
  fields.optional("delta", &OwnExtractSettings::delta,
                  "It has only what has changed, so a record's absence is no delete. A queue or a cursor always has.");
  fields.optional("delete_when", &OwnExtractSettings::delete_when,
                  "A condition that makes a record a delete, such as `status = 'tobedeleted'`. It implies `delta`.");
  fields.optional("scope", &OwnExtractSettings::scope,
                  "Confines a full extract's deletes: to the records that meet a condition or, given one or more "
                  "columns, to those whose values there the extract has.");
}

void FurtherExtractSettings::describe(config::Fields<FurtherExtractSettings>& fields) {
  fields.optional("refresh", &FurtherExtractSettings::refresh,
                  "How long a process may keep using what it has read. By default it is read for each run, claim "
                  "and request.");
}

void ReplySettings::describe(config::Fields<ReplySettings>& fields) {
  fields.optional("from", &ReplySettings::from, "As for a load.");
  fields.optional("where", &ReplySettings::where, "As for a load.");
  fields.optional("columns", &ReplySettings::columns, "As for a load.").shows_default("[\"*\"]");
  fields.optional("body", &ReplySettings::body,
                  "A template for the first record, escaped to suit `content_type`. By default the records as JSON.");
  fields.optional("content_type", &ReplySettings::content_type, "Of `body`.").shows_default("\"text/plain\"");
}

void StepSettings::describe(config::Fields<StepSettings>& fields) {
  fields.required("type", &StepSettings::type, "What the step does.").one_of(names_of(step_types()));
  fields.optional("name", &StepSettings::name, "Lets `from` refer to it.");
  fields.optional(
      "from", &StepSettings::from,
      "What it reads: `extract`, a further extract, a step, or `STEP.OUTPUT`. By default, the step before it. "
      "A `union` takes an array.");
}

void LoadSettings::describe(config::Fields<LoadSettings>& fields) {
  fields.required("agent", &LoadSettings::agent, "The agent to write to.");
  fields.optional("name", &LoadSettings::name, "Names the load and its baseline. By default, the agent's name.");
  fields.optional("from", &LoadSettings::from, "As for a step. By default, the last step.");
  fields.optional("where", &LoadSettings::where, "A route: only records for which this expression is true come here.");
  fields
      .optional("columns", &LoadSettings::columns,
                "The columns to load, the key among them. `*` is all but the sensitive ones.")
      .shows_default("[\"*\"]");
  fields.optional("key", &LoadSettings::key, "In place of the job's, for a load of other things, such as totals.");
  fields.optional("safeguard", &LoadSettings::safeguard, "Limits for this load alone.");
  fields.optional("baseline", &LoadSettings::baseline, "In place of the job's.");
  fields.optional("enabled", &LoadSettings::enabled, "A load that is not enabled is left out, and keeps its baseline.");
}

}  // namespace sluice::job

namespace sluice::config {

job::Scope Codec<job::Scope>::decode(const Node& node, Context& context) {
  const std::vector<std::string> names = Codec<job::Names>::decode(node, context).all;
  // As a condition, a column of numbers would put every record in scope.
  const bool names_columns = node.kind == Node::Kind::array || std::ranges::all_of(names.front(), sql::is_word_byte);
  return names_columns ? job::Scope{.columns = names} : job::Scope{.where = names.front()};
}

}  // namespace sluice::config
