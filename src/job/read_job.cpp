#include "job/read_job.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/queue/queue_agent.h"
#include "expr/expression.h"
#include "job/check_safeguards.h"
#include "job/checks.h"
#include "job/coverage.h"
#include "job/definition.h"
#include "job/destination_definition.h"
#include "job/graph.h"
#include "job/infer_columns.h"
#include "job/parameter_origin.h"
#include "job/read_zone.h"
#include "job/settings.h"

namespace sluice::job {
namespace {

using config::Section;

/// The extract of a job that takes records over HTTP. Unless it says otherwise, they wait in a queue of the job's name.
config::Node with_own_queue(config::Node extract, std::string job) {
  replace_all(job, "/", ".");
  const auto add = [&](const char* key, const std::string& text) {
    if (extract.find(key) == nullptr)
      extract.children.push_back(
          {.kind = config::Node::Kind::string, .key = key, .text = text, .location = extract.location});
  };
  add("agent", std::string(connectors::queue_agent_name));
  if (extract.find("agent")->text == connectors::queue_agent_name) add("queue", job);
  return extract;
}

class JobReader {
 public:
  JobReader(const Recipe& recipe, const Catalog& catalog, config::Context& context)
      : recipe_(recipe),
        settings_(*recipe.shared),
        variant_(recipe.variant),
        catalog_(catalog),
        section_(*recipe.table, context),
        graph_(job_, context.problems) {}

  Job read() {
    job_ = {.name = recipe_.name,
            .enabled = variant_.enabled.value_or(settings_.enabled),
            .key = settings_.key,
            .sensitive = settings_.sensitive,
            .timezone = variant_.timezone.value_or(settings_.timezone),
            .parent = recipe_.parent,
            .kind = settings_.kind,
            .pool = variant_.pool.value_or(settings_.pool),
            .threads = settings_.threads,
            .timeout = settings_.timeout,
            .retries = settings_.retries,
            .retry_backoff = settings_.retry_backoff,
            .arguments = section_.context().arguments,
            .definition = recipe_.definition,
            .location = recipe_.location};
    section_.context().appends = !section_.has("key");
    read_schedule();
    const size_t earlier_problems = section_.context().problems.count();
    const auto is_sound = [&] {
      return job_.extract.origin && section_.context().problems.count() == earlier_problems;
    };
    read_extracts();
    for (const Subtable& step : settings_.steps) read_part(step, &JobReader::read_step);
    graph_.connect();
    for (const Subtable& load : settings_.loads) read_part(load, &JobReader::read_load);
    if (section_.has("token")) read_collector();
    // One fault should give one message.
    if (is_sound() && !job_.loads.empty()) graph_.check();
    if (is_sound() && is_time_zone(job_.timezone)) infer_columns(job_, section_);
    if (is_sound() && is_time_zone(job_.timezone)) check_safeguards(job_, section_.context().problems);
    return std::move(job_);
  }

 private:
  void read_schedule() {
    const ScheduleSetting& schedule = variant_.schedule ? *variant_.schedule : settings_.schedule;
    if (!schedule.rules || !is_time_zone(job_.timezone)) return;
    section_.context().problems.attempt(schedule.location, [&] {
      if (job_.kind == JobKind::realtime) fail("a realtime job takes its tasks as they come, so it has no `schedule`.");
      job_.schedule = Schedule::make(*schedule.rules, job_.name, job_.timezone);
    });
  }

  void read_part(const Subtable& table, void (JobReader::*read_keys)(Section&)) {
    if (table.node == nullptr) return;
    Section part(*table.node, section_.context());
    (this->*read_keys)(part);
    part.finish();
  }

  const AgentEntry* use_agent(Section& part, const std::string& name, Role role) {
    const AgentEntry* entry = find_agent(catalog_, part, name, role);
    if (entry != nullptr) job_.definition = combine(job_.definition, entry->definition);
    return entry;
  }

  void read_extracts() {
    const config::Node* own = settings_.extract.node;
    graph_.add_extract({.name = std::string(extract_name),
                        .label = "the extract",
                        .location = own == nullptr ? section_.location() : own->location});
    if (job_.kind == JobKind::action) {
      section_.attempt("params", [&] { job_.extract.origin = parameter_origin(job_.name, job_.arguments); });
    } else if (job_.kind == JobKind::realtime && section_.has("token")) {
      const config::Node extract =
          with_own_queue(own == nullptr ? config::Node{.location = section_.location()} : *own, job_.name);
      read_part({&extract}, &JobReader::read_own_extract);
    } else {
      read_part(settings_.extract, &JobReader::read_own_extract);
    }
    for (const auto& entry : settings_.extracts) read_part(entry.second, &JobReader::read_further_extract);
  }

  Extract read_extract(Section& part) {
    const auto settings = config::read<ExtractSettings>(part);
    const auto cast = steps::CastSettings::read(part);
    Extract extract{.agent = recipe_.swapped(settings.agent),
                    .types = cast.column_types(),
                    .cast = cast.options(),
                    .definition = hash_with_arguments(part.table(), recipe_.defaults)};
    if (const AgentEntry* entry = use_agent(part, extract.agent, &connectors::AgentType::extract_shape))
      extract.origin = entry->agent->read_extract(part);
    if (const auto* topic = connectors::topic_of(extract.origin.get())) extract.origin = with_key(*topic, job_.key);
    return extract;
  }

  void read_own_extract(Section& part) {
    job_.extract = read_extract(part);
    read_coverage(part, job_.extract);
    read_topic_coverage(part, job_.extract);
    if (job_.extract.origin && job_.kind == JobKind::realtime && job_.queue() == nullptr && topic_of(job_) == nullptr) {
      section_.report("kind",
                      "a realtime job must extract from a queue or a topic, as in `extract = { agent = \"queue\", "
                      "queue = \"NAME\" }`, "
                      "or have a `token` and take its records over HTTP.");
    }
  }

  void read_further_extract(Section& part) {
    Extract extract = read_extract(part);
    extract.refresh = config::read<FurtherExtractSettings>(part).refresh;
    const connectors::Origin* origin = extract.origin.get();
    if (origin != nullptr && (origin->queue() != nullptr || origin->files() != nullptr || origin->has_cursor())) {
      part.report(
          {},
          "a further extract is read whole each time, so it cannot be a queue, a pattern of files or have a `cursor`.");
    }
    if (connectors::topic_of(origin) != nullptr)
      part.report({}, "a further extract is read whole each time, so it cannot be a topic.");
    const std::string& name = part.table().key;
    graph_.add_extract({.name = name,
                        .label = "extract " + quoted_value(name),
                        .location = part.location(),
                        .further_extract = std::make_shared<const Extract>(std::move(extract))});
  }

  void read_step(Section& part) {
    graph_.read_step(part);
    // Columns and routes count in the order written, which the hash of a table leaves out.
    config::Node settings = part.table();
    std::ranges::sort(settings.children, {}, &config::Node::key);
    for (const config::Node& setting : settings.children) {
      for (const config::Node& entry : setting.children)
        job_.definition = combine(job_.definition, hash_text(entry.key));
    }
  }

  void read_collector() {
    Collector collector{settings_.token, static_cast<uint64_t>(settings_.max_waiting)};
    if (settings_.reply.node != nullptr) {
      Section part(*settings_.reply.node, section_.context());
      const auto settings = config::read<ReplySettings>(part);
      part.finish();
      check_columns(part, settings.columns, {});
      if (part.has("content_type") && !part.has("body")) part.report("content_type", "`content_type` needs a `body`.");
      collector.reply = {.name = "the reply",
                         .location = part.location(),
                         .input = graph_.find_input({settings.from, part.location("from")}),
                         .where = settings.where,
                         .columns = settings.columns};
      collector.reply_body = settings.body;
      collector.reply_type = settings.content_type.empty() ? "text/plain" : settings.content_type;
    }
    job_.collector = std::make_shared<const Collector>(std::move(collector));
  }

  void read_load(Section& part) {
    const auto settings = config::read<LoadSettings>(part);
    Load load{.name = settings.name.empty() ? settings.agent : settings.name,
              .location = part.location(),
              .agent = recipe_.swapped(settings.agent),
              .enabled = settings.enabled,
              .input = graph_.find_input({settings.from, part.location("from")}),
              .where = settings.where,
              .columns = settings.columns};
    if (part.has("name")) part.attempt("name", [&] { check_name(settings.name); });
    if (const Load* twin = job_.find_load(load.name); twin != nullptr && !load.name.empty()) {
      part.report("name", fmt::format("the load at {} is also named \"{}\". Give one of them another `name`.",
                                      twin->location.text(), load.name));
    }
    if (part.has("where")) part.attempt("where", [&] { expr::check_syntax(load.where, job_.arguments); });
    load.key = settings.key.empty() ? job_.key : settings.key;
    load.definition = destination_definition(load, part.table(), recipe_, catalog_);
    load.takes_rejects = graph_.has_rejects(load.input);
    check_distinct(part, "key", settings.key);
    if (part.has("key") && (settings.key.empty() || part.context().appends))
      part.report("key", "a load's `key` names columns in place of the job's, so both must have some.");
    check_columns(part, load.columns, load.key);
    if (part.context().appends) refuse_safeguard(part);
    if (const AgentEntry* entry = use_agent(part, load.agent, &connectors::AgentType::load_shape)) {
      load.limits = variant_.safeguard.over(settings.safeguard)
                        .over(settings_.safeguard)
                        .over(recipe_.inherited.inherited())
                        .over(entry->limits.inherited());
      if (load.takes_rejects) load.limits = settings.safeguard.over({.enabled = part.has("safeguard")});
      load.destination = entry->agent->read_load(part);
      check_loop(part, load);
      load.adopts = settings.baseline.value_or(settings_.baseline) == FirstBaseline::destination;
      if (load.adopts && !load.destination->traits().readable) {
        part.report("baseline",
                    fmt::format(R"(load "{}" cannot be read back, which baseline = "destination" needs: that takes )"
                                R"(a `key`, and a table or a "full" file. Give this load baseline = "empty".)",
                                load.name));
      }
    }
    job_.loads.push_back(std::move(load));
  }

  [[nodiscard]] std::string source_queue() const {
    return job_.extract.origin && job_.queue() != nullptr ? job_.queue()->queue : "";
  }

  /// A job with a key passes on only what has changed, which ends the loop.
  void check_loop(Section& part, const Load& load) const {
    if (!part.context().appends || source_queue().empty() || load.destination->queue() != source_queue()) return;
    if (part.has("delay") || part.has("at") || part.has("where") || graph_.is_filtered(load.input)) return;
    part.report("queue",
                "this load would put every task straight back into the job's own queue, without end. Give it a `delay` "
                "or a `where`.");
  }

  void check_columns(Section& part, const std::vector<std::string>& columns,
                     const std::vector<std::string>& key) const {
    if (columns.empty())
      return part.report("columns", "`columns` is empty. Leave it out for all but the sensitive ones.");
    check_distinct(part, "columns", columns);
    for (const std::string& column : key) {
      const bool sensitive = names_column(job_.sensitive, column);
      if (names_column(columns, column) || (!sensitive && names_column(columns, "*"))) continue;
      part.report("columns", fmt::format("`columns` must name the key column {}{}.", quoted_value(column),
                                         sensitive ? ", since \"*\" leaves out sensitive columns" : ""));
    }
  }

  const Recipe& recipe_;
  const JobSettings& settings_;
  const VariantSettings& variant_;
  const Catalog& catalog_;
  Section section_;
  Job job_;
  GraphBuilder graph_;
};

}  // namespace

Job read_job(const Recipe& recipe, const Catalog& catalog, config::Context& context) {
  return JobReader(recipe, catalog, context).read();
}

}  // namespace sluice::job
