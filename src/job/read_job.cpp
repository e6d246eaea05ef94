#include "job/read_job.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "expr/expression.h"
#include "job/cron.h"
#include "job/settings.h"
#include "job/types.h"

namespace sluice::job {
namespace {

using config::Section;
using Role = std::optional<config::Shape> connectors::AgentType::*;

constexpr std::string_view extract_name = "extract";

void check_distinct(Section& section, std::string_view key, const std::vector<std::string>& columns) {
  std::set<std::string> seen;
  for (const std::string& column : columns) {
    if (trim(column).empty()) section.report(key, fmt::format("`{}` has an empty name.", key));
    if (!seen.insert(fold_name(column)).second)
      section.report(key, fmt::format("`{}` names {} twice.", key, quoted_value(column)));
  }
}

/// Never 0. The keys of `ignored` make no difference to it.
int64_t hash_settings(config::Node table, const config::Shape& ignored = {}) {
  std::erase_if(table.children, [&](const config::Node& entry) {
    return std::ranges::count(ignored.parts, entry.key, &config::Shape::name) != 0;
  });
  return static_cast<int64_t>(hash64(table.canonical()) | 1);
}

class JobReader {
 public:
  JobReader(Section& section, const Catalog& catalog)
      : section_(section), catalog_(catalog), settings_(config::read<JobSettings>(section)) {}

  Job read(const std::string& name) {
    job_ = {.name = name,
            .enabled = settings_.enabled,
            .key = settings_.key,
            .sensitive = settings_.sensitive,
            .timezone = settings_.timezone};
    section_.finish();
    section_.attempt({}, [&] { check_name(name); });
    check_distinct(section_, "key", job_.key);
    if (section_.has("schedule")) section_.attempt("schedule", [&] { check_cron(settings_.schedule); });
    if (!is_time_zone(job_.timezone)) {
      section_.report("timezone", fmt::format("{} is not a time zone. Use a name such as \"America/Chicago\".",
                                              quoted_value(job_.timezone)));
    }
    read_part(settings_.extract, &JobReader::read_extract);
    for (const Subtable& step : settings_.steps) read_part(step, &JobReader::read_step);
    for (const Subtable& load : settings_.loads) read_part(load, &JobReader::read_load);
    return std::move(job_);
  }

 private:
  void read_part(const Subtable& table, void (JobReader::*read_keys)(Section&)) {
    if (table.node == nullptr) return;
    Section part(*table.node, section_.context());
    (this->*read_keys)(part);
    part.finish();
  }

  /// Null if the agent is unusable. Then any key that some type knows is let pass, so one fault gives one message.
  const AgentEntry* find_agent(Section& part, const std::string& name, Role role) {
    const AgentEntry* entry = nullptr;
    if (!name.empty()) part.attempt("agent", [&] { entry = &catalog_.agent(name); });
    if (entry != nullptr && entry->type != nullptr) {
      if (entry->type->*role) return entry;
      part.report("agent",
                  fmt::format("an agent of type \"{}\" cannot be used here. See `sluice types`.", entry->type->name));
    }
    for (const connectors::AgentType& type : agent_types()) part.excuse((type.*role).value_or(config::Shape{}));
    return nullptr;
  }

  Input find_input(Section& part, const std::string& from) {
    if (from.empty()) return job_.steps.size();
    const auto found = std::ranges::find(input_names_, from);
    if (found != input_names_.end()) return found - input_names_.begin();
    part.report("from", fmt::format("no earlier step is named {}.{}", quoted_value(from), suggest(from, input_names_)));
    return 0;
  }

  void read_extract(Section& part) {
    const auto settings = config::read<ExtractSettings>(part);
    Extract& extract = job_.extract;
    extract = {.agent = settings.agent,
               .cast = {settings.date_format, settings.timestamp_format, settings.decimal_mark},
               .on_duplicate = settings.duplicates,
               .expected_columns = job_.key,
               .definition = hash_settings(part.table())};
    std::vector<std::string> typed;
    for (const auto& [column, type] : settings.types)
      extract.types.emplace_back(typed.emplace_back(column), static_cast<Type>(type));
    check_distinct(part, "types", typed);
    part.attempt("date_format", [&] { check_cast_options({.date_format = settings.date_format}); });
    part.attempt("timestamp_format", [&] { check_cast_options({.timestamp_format = settings.timestamp_format}); });
    if (const AgentEntry* entry = find_agent(part, settings.agent, &connectors::AgentType::extract_shape)) {
      extract.origin = entry->agent->read_extract(part);
    }
  }

  void read_step(Section& part) {
    const auto settings = config::read<StepSettings>(part);
    StepNode step{.label = settings.name.empty() ? fmt::format("step {}", job_.steps.size() + 1)
                                                 : "step " + quoted_value(settings.name),
                  .location = part.location(),
                  .input = find_input(part, settings.from)};
    if (!settings.name.empty()) {
      part.attempt("name", [&] {
        check_name(settings.name);
        if (std::ranges::count(input_names_, settings.name) != 0)
          fail("the name \"{}\" is taken in this job.", settings.name);
      });
    }
    for (const steps::StepType& type : step_types()) {
      if (settings.type.empty()) part.excuse(type.shape);
      if (type.name == settings.type) step.bind = type.read(part);
    }
    if (const config::Node* made = part.table().find("set")) {
      for (const config::Node& column : made->children) {
        std::erase_if(job_.extract.expected_columns,
                      [&](const std::string& name) { return fold_name(name) == fold_name(column.key); });
      }
    }
    input_names_.push_back(settings.name);
    job_.steps.push_back(std::move(step));
  }

  void read_load(Section& part) {
    static const config::Shape common_keys = config::shape_of<LoadSettings>();
    const auto settings = config::read<LoadSettings>(part);
    Load load{.name = settings.name.empty() ? settings.agent : settings.name,
              .location = part.location(),
              .agent = settings.agent,
              .enabled = settings.enabled,
              .input = find_input(part, settings.from),
              .where = settings.where,
              .columns = settings.columns,
              .definition = hash_settings(part.table(), common_keys)};
    if (part.has("name")) part.attempt("name", [&] { check_name(settings.name); });
    if (const Load* twin = job_.find_load(load.name); twin != nullptr && !load.name.empty()) {
      part.report("name", fmt::format("the load at {} is also named \"{}\". Give one of them another `name`.",
                                      twin->location.text(), load.name));
    }
    if (part.has("where")) part.attempt("where", [&] { expr::check_syntax(load.where); });
    check_columns(part, load.columns);
    if (const AgentEntry* entry = find_agent(part, settings.agent, &connectors::AgentType::load_shape)) {
      load.limits = settings.safeguard.over(settings_.safeguard).over(entry->limits);
      load.destination = entry->agent->read_load(part);
    }
    job_.loads.push_back(std::move(load));
  }

  void check_columns(Section& part, const std::vector<std::string>& columns) const {
    check_distinct(part, "columns", columns);
    for (const std::string& column : job_.key) {
      const bool sensitive = names_column(job_.sensitive, column);
      if (names_column(columns, column) || (!sensitive && names_column(columns, "*"))) continue;
      part.report("columns", fmt::format("`columns` must name the key column {}{}.", quoted_value(column),
                                         sensitive ? ", since \"*\" leaves out sensitive columns" : ""));
    }
  }

  Section& section_;
  const Catalog& catalog_;
  const JobSettings settings_;
  Job job_;
  /// By Input.
  std::vector<std::string> input_names_{std::string(extract_name)};
};

}  // namespace

Job read_job(const std::string& name, config::Section& section, const Catalog& catalog) {
  return JobReader(section, catalog).read(name);
}

}  // namespace sluice::job
