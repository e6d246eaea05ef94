#include "run/fit_limits.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.h"
#include "job/infer_columns.h"
#include "job/wiring.h"
#include "safeguard/fit.h"

namespace sluice::run {
namespace {

safeguard::Fitted fit_load(const Staging& staging, const StagedLoad& staged) {
  return safeguard::fit(staged.load->limits, staged.changes.layout.schema, safeguard_context(staging));
}

enum class Sighting { none, possible, certain };

/// The columns of the loads that are not `staged`, as far as the config and the last runs tell.
class OtherLoads {
 public:
  OtherLoads(const Staging& staging, std::span<const StagedLoad> staged) : staging_(staging), staged_(staged) {}

  /// Whether one that goes into the agent has the column.
  Sighting find(const std::string& agent, const std::string& column) {
    const auto [known, is_new] = sightings_.try_emplace({agent, column});
    if (is_new) known->second = search(agent, column);
    return known->second;
  }

 private:
  Sighting search(const std::string& agent, const std::string& column) {
    Sighting best = Sighting::none;
    for (const job::Job& job : std::views::values(staging_.environment.catalog.jobs)) {
      std::vector<std::vector<job::Inferred>> outputs;
      for (const job::Load& load : job.loads) {
        if (load.agent != agent || load.key.empty() || is_staged(job, load)) continue;
        if (names_column(load.columns, column) || names_column(load.key, column)) return Sighting::certain;
        if (!names_column(load.columns, "*")) continue;
        if (names_column(source_columns(job), column)) return Sighting::certain;
        if (outputs.empty()) outputs = job::inferred_outputs(job);
        if (outputs[load.input.node][load.input.output].schema.find(column)) return Sighting::certain;
        if (job.enabled && source_columns(job).empty()) best = Sighting::possible;
      }
    }
    return best;
  }

  [[nodiscard]] bool is_staged(const job::Job& job, const job::Load& load) const {
    return job.name == staging_.job.name &&
           std::ranges::any_of(staged_, [&](const StagedLoad& one) { return one.load->name == load.name; });
  }

  const std::vector<std::string>& source_columns(const job::Job& job) {
    if (source_columns_.empty()) {
      for (store::JobState& state : staging_.environment.store.get(store::list_jobs))
        source_columns_[state.name] = std::move(state.extract.columns);
    }
    return source_columns_[job.name];
  }

  const Staging& staging_;
  std::span<const StagedLoad> staged_;
  /// By job. Read when first needed.
  std::map<std::string, std::vector<std::string>> source_columns_;
  /// By agent and column.
  std::map<std::pair<std::string, std::string>, Sighting> sightings_;
};

/// Throws unless the setting is meant for other records than this load's.
void pass_over(const Staging& staging, std::span<const StagedLoad> all, const StagedLoad& staged,
               const safeguard::Misfit& misfit, OtherLoads& others) {
  const job::Load& load = *staged.load;
  const std::string& column = misfit.unknown_column;
  const std::string setting = fmt::format("the safeguard's `{}` of {}", misfit.key, misfit.location.text());
  if (misfit.key == "protect" && names_column(staging.run.extract.columns, column)) {
    fail(
        "{} leaves out the column {}, so {} could not protect its records. Load the column, or give this load "
        "`safeguard.protect = \"\"`.",
        load.label(), quoted_value(column), setting);
  }
  const auto has_column = [&](const StagedLoad& other) {
    return other.load->agent == load.agent && other.changes.layout.schema.find(column).has_value();
  };
  const bool is_proved = !safeguard::has_setting(staging.environment.catalog.agent(load.agent).limits, misfit) ||
                         std::ranges::any_of(all, has_column);
  const Sighting sighting = is_proved ? Sighting::certain : others.find(load.agent, column);
  const std::string hint = suggest(column, staged.changes.layout.schema.names());
  if (sighting == Sighting::none)
    fail("{} names the column {}, which no load into agent \"{}\" has.{}", setting, quoted_value(column), load.agent,
         hint);
  const std::string note =
      fmt::format("{} has no column {}, so {} does not apply to it.", load.label(), quoted_value(column), setting);
  if (sighting == Sighting::possible && !hint.empty()) return staging.journal.warn(note + hint, load.agent);
  staging.journal.info(note, load.agent);
}

}  // namespace

void check_limits_fit(const Staging& staging, std::span<const StagedLoad> staged) {
  const auto names_columns = [](const StagedLoad& each) { return safeguard::names_columns(each.load->limits); };
  if (std::ranges::none_of(staged, names_columns)) return;

  std::vector<safeguard::Subject> subjects;
  for (const StagedLoad& each : staged)
    subjects.push_back({each.load->label(), &each.load->limits, fit_load(staging, each).misfits});
  for (const job::Load& load : staging.job.loads) {
    if (std::ranges::count(staged, &load, &StagedLoad::load) == 0) subjects.push_back({load.label(), &load.limits});
  }
  if (const auto faults = safeguard::faults_among(subjects); !faults.empty())
    fail("{}: {}", faults.front().location.text(), faults.front().message);

  OtherLoads others(staging, staged);
  for (size_t i = 0; i < staged.size(); ++i) {
    for (const safeguard::Misfit& misfit : subjects[i].misfits) pass_over(staging, staged, staged[i], misfit, others);
  }
}

safeguard::Limits fitted_limits(const Staging& staging, const StagedLoad& staged) {
  return fit_load(staging, staged).limits;
}

expr::Context safeguard_context(const Staging& staging) { return job::context_of(staging.job, staging.run.started); }

}  // namespace sluice::run
