#include "ops/rulings.h"

#include <algorithm>

#include "base/log.h"
#include "run/held_runs.h"
#include "run/pipeline.h"
#include "run/sequel.h"
#include "run/thaw.h"
#include "store/controls.h"
#include "store/live_fleet.h"
#include "store/scratch_blobs.h"

namespace sluice::ops {
namespace {

/// Throws if the fleet has the job and would leave it waiting: an approval should not take effect at a time that nobody
/// has chosen.
bool is_for_a_worker(sql::Connection& connection, const std::string& job) {
  const store::LiveFleet fleet = store::LiveFleet::read(connection);
  if (fleet.newest(job) == nullptr) return false;
  const std::string obstacle = store::find_controls(connection, job).paused
                                   ? fmt::format("it is paused until `sluice job resume {}`", job)
                                   : fleet.why_untaken(job);
  if (!obstacle.empty())
    fail("no worker would load job \"{}\": {}. See to that, or add --here to load it in this process.", job, obstacle);
  return true;
}

void require_loadable(const run::Environment& environment, const Ruling& ruling) {
  run::require_enabled(environment.catalog.job(ruling.job));
  const store::ScratchBlobs blobs(environment.store);
  for (const store::RunRecord& held : ruling.runs)
    run::thaw(environment.store, blobs, run::job_of_held_run(environment.catalog, held), held);
}

using FindRuns = std::function<std::vector<store::RunRecord>(const std::string& job)>;

/// The runs of an approval whose rest this one would send; or none. A worker resumes its own.
std::vector<store::RunRecord> runs_to_finish(const run::Environment& environment, const std::string& job,
                                             const run::Decision& decision, bool here) {
  if (!environment.catalog.jobs.contains(job)) return {};
  auto runs = run::unfinished_approval(environment, environment.catalog.job(job), decision);
  if (runs.empty() || (!here && environment.store.get(store::LiveFleet::read).newest(job) != nullptr)) return {};
  if (!decision.is_whole()) {
    fail("job \"{}\" is not held. {} To send what is left of that, approve again without choosing a part.", job,
         run::decision_on(runs.front()));
  }
  return runs;
}

std::vector<Ruling> find_rulings(const run::Environment& environment, std::span<const std::string> jobs,
                                 const run::Decision& decision, const FindRuns& find_unfinished) {
  std::vector<Ruling> rulings;
  std::vector<store::RunRecord> all;
  for (const std::string& job : jobs) {
    Ruling ruling{job, decision, find_unfinished(job)};
    ruling.is_sequel = !ruling.runs.empty();
    if (!ruling.is_sequel) ruling.runs = run::held_runs(environment, job, decision.child, decision.runs);
    ruling.decision.runs.clear();
    for (const store::RunRecord& held : ruling.runs) {
      if (std::ranges::count(all, held.id, &store::RunRecord::id) != 0)
        fail<UsageError>("job \"{}\" is named twice.", held.job);
      all.push_back(held);
      ruling.decision.runs.push_back(held.id);
    }
    rulings.push_back(std::move(ruling));
  }
  run::require_reviewed(environment.store, all, decision.runs);
  return rulings;
}

}  // namespace

std::vector<Ruling> prepare_rollbacks(const run::Environment& environment, std::span<const std::string> jobs,
                                      const run::Decision& decision) {
  return find_rulings(environment, jobs, decision, [](const std::string&) { return std::vector<store::RunRecord>(); });
}

std::vector<Ruling> prepare_approvals(const run::Environment& environment, std::span<const std::string> jobs,
                                      const run::Decision& decision, bool here) {
  std::vector<Ruling> rulings = find_rulings(environment, jobs, decision, [&](const std::string& job) {
    return runs_to_finish(environment, job, decision, here);
  });
  for (Ruling& ruling : rulings) {
    if (ruling.is_sequel) continue;
    ruling.goes_to_worker = !here && environment.store.get(is_for_a_worker, ruling.job);
    // A worker goes by its own config and secrets.
    if (!ruling.goes_to_worker) require_loadable(environment, ruling);
    ruling.portions = within(rulings.size() == 1 ? "" : fmt::format("job \"{}\"", ruling.job),
                             [&] { return run::apportion(environment, ruling.runs, ruling.decision); });
  }
  return rulings;
}

std::vector<run::Result> carry_out(std::span<const Ruling> rulings,
                                   const std::function<run::Result(const Ruling&)>& act) {
  std::vector<run::Result> results;
  for (const Ruling& ruling : rulings) {
    try {
      results.push_back(act(ruling));
    } catch (const Error& error) {
      if (rulings.size() == 1) throw;
      const store::RunRecord& held = ruling.runs.front();
      const std::string why = run::presentable(error.what());
      log::write(log::Level::error, why, {held.job, held.id});
      results.push_back({{.job = ruling.job,
                          .command = held.command,
                          .status = store::Status::failed,
                          .started = held.started,
                          .error = why}});
    }
  }
  return results;
}

}  // namespace sluice::ops
