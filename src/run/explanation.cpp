#include "run/explanation.h"

#include <algorithm>
#include <functional>

#include "base/secret.h"
#include "base/text.h"
#include "diff/change_reader.h"
#include "run/outcome.h"
#include "run/stage.h"
#include "safeguard/survey.h"
#include "store/corrections.h"
#include "store/dropped.h"
#include "store/last_load.h"
#include "store/scratch_blobs.h"

namespace sluice::run {
namespace {

using safeguard::Finding;

const job::Job* job_if_any(const job::Catalog* catalog, const std::string& name) {
  return catalog != nullptr && catalog->jobs.contains(name) ? &catalog->jobs.at(name) : nullptr;
}

/// The records that changes are compared with.
struct Population {
  diff::Baseline baseline;
  /// Only the newest baseline is kept, so it may be a later one than the changes start from.
  bool is_as_it_was = false;
};

Population population_of(store::Database& store, const store::Blobs& blobs, const store::RunRecord& run,
                         const store::LoadRecord& load) {
  const bool is_undecided = run.status == store::Status::held || run.status == store::Status::planned;
  if (load.adopted != 0 && is_undecided) return {diff::Baseline::load(blobs, load.adopted), true};
  const auto baselines = store.get(store::baselines_of_job, run.job);
  const store::BaselineRecord* stored = store::find_load(baselines, load.name);
  if (stored == nullptr) return {};
  Population population{current_baseline(blobs, *stored)};
  population.is_as_it_was = stored->manifest == load.manifest && population.baseline.records() == load.baseline;
  return population;
}

void find_tail(const store::Blobs& blobs, diff::Segments baseline, const Bitmap& gone, safeguard::SourceTail& tail) {
  diff::for_each_entry(blobs, baseline, diff::live_positions(baseline), [&](size_t position, const diff::Entry& entry) {
    if (entry.line != diff::no_line) tail.add(entry.line, gone.has(position));
  });
}

/// Gathers the points of an explanation, and then puts them in order.
class Explainer {
 public:
  Explainer(store::Database& store, const store::Blobs& blobs, bool with_values)
      : store_(store), blobs_(blobs), discretion_{with_values} {}

  void add_load(const store::RunRecord& run, const job::Job* job, const store::LoadRecord& load);
  void add_config(const store::RunRecord& run, const job::Job* job);
  Explanation finish(bool names_jobs);

 private:
  struct Ranked {
    Explanation::Point point;
    double rank;
  };

  std::vector<Finding> survey(const store::RunRecord& run, const job::Job* job, const store::LoadRecord& load,
                              const diff::ChangeSet& changes);

  store::Database& store_;
  const store::Blobs& blobs_;
  const safeguard::Discretion discretion_;
  std::vector<Ranked> ranked_;
  std::vector<Explanation::ChangedColumn> columns_;
  size_t loads_ = 0;
};

std::vector<Finding> Explainer::survey(const store::RunRecord& run, const job::Job* job, const store::LoadRecord& load,
                                       const diff::ChangeSet& changes) {
  const Layout& layout = changes.layout;
  const auto read = [&](diff::Segments segments, const std::function<Finish(const Changes&)>& visit) {
    diff::ChangeReader(blobs_, layout, segments, diff::live_positions(segments), diff::Order::stored,
                       std::min(cpu_allowance(), 8U))
        .read([&](const diff::NumberedChanges& batch) { return visit(batch.changes); });
  };
  const ChangeCounts counts = changes.count(changes.all());
  if (counts.total() == 0) return {};
  if (load.baseline == 0 && counts.total() == counts.inserts)
    return {{"first_load", "It starts from no records, so every record is an insert.", counts.inserts, 0.7}};

  safeguard::Survey survey(layout, {counts.inserts, counts.updates, counts.deletes, load.baseline});
  read(changes.segments, [&](const Changes& batch) { return survey.look_at(batch); });
  const Population population = population_of(store_, blobs_, run, load);
  const diff::Segments baseline = population.baseline.segments;
  if (survey.end_changes()) read(baseline, [&](const Changes& batch) { return survey.count_in(batch.records()); });
  const bool has_lines =
      !store::is_correction(run) && load.adopted == 0 && (job == nullptr || job->extract.coverage == Coverage::full);
  if (population.is_as_it_was && has_lines && counts.deletes > 0)
    find_tail(blobs_, baseline, changes.removed, survey.tail());

  const std::vector<uint64_t> changed = survey.changed_columns();
  for (size_t index = 0; index < changed.size(); ++index) {
    if (changed[index] > 0) columns_.push_back({run.job, load.name, layout.schema[index].name, changed[index]});
  }
  return survey.findings(population.is_as_it_was, discretion_);
}

void Explainer::add_load(const store::RunRecord& run, const job::Job* job, const store::LoadRecord& load) {
  ++loads_;
  diff::ChangeSet changes = diff::ChangeSet::load(blobs_, load.change_set);
  if (job != nullptr) changes.layout.schema.mark_sensitive(job->sensitive_columns());

  for (Finding& finding : survey(run, job, load, changes)) {
    finding.text = scrub(std::move(finding.text));
    const double rank = (has_tripped(run, load) ? 1 : 0) + finding.weight;
    const auto same = std::ranges::find_if(ranked_, [&](const Ranked& other) {
      return other.point.job == run.job && other.point.finding.text == finding.text;
    });
    if (same == ranked_.end()) {
      ranked_.push_back({{run.job, {load.name}, "", std::move(finding)}, rank});
    } else {
      same->point.loads.push_back(load.name);
      same->rank = std::max(same->rank, rank);
    }
  }
}

void Explainer::add_config(const store::RunRecord& run, const job::Job* job) {
  const bool is_plan = run.id == 0;
  const int64_t definition = is_plan && job != nullptr ? job->definition : run.definition;
  const auto last = store_.get(store::last_loaded_run, run.job, is_plan ? INT64_MAX : run.id);
  if (definition == 0 || !last || last->definition == 0) return;
  const std::string since = fmt::format("since run {}, the last that loaded", last->id);
  if (definition == last->definition) {
    ranked_.push_back({{.job = run.job, .finding = {"config_same", "The config has not changed " + since + "."}}, -1});
    return;
  }
  std::vector<std::string> parts;
  if (run.extract.definition != last->extract.definition) parts.emplace_back("the extract's settings differ");
  for (const store::LoadRecord& load : run.loads) {
    const auto old = std::ranges::find(last->loads, load.name, &store::LoadRecord::name);
    if (old == last->loads.end()) {
      parts.push_back(fmt::format("load \"{}\" is new", load.name));
    } else if (old->definition != load.definition) {
      parts.push_back(fmt::format("the settings of load \"{}\" differ", load.name));
    }
  }
  const std::string text = fmt::format("The job's config has changed {}{}{}.", since, parts.empty() ? "" : ": ",
                                       safeguard::list_in_words(parts, "and"));
  // Below a pattern that accounts for nearly all that tripped the safeguard, and above the rest.
  ranked_.push_back({{.job = run.job, .finding = {"config_changed", text}}, 1.75});
}

Explanation Explainer::finish(bool names_jobs) {
  std::ranges::stable_sort(ranked_, std::greater{}, &Ranked::rank);
  Explanation explanation{.columns = std::move(columns_)};
  for (Ranked& ranked : ranked_) {
    Explanation::Point& point = explanation.points.emplace_back(std::move(ranked.point));
    std::vector<std::string> names;
    names.reserve(point.loads.size());
    for (const std::string& load : point.loads) names.push_back(names_jobs ? point.job + "." + load : load);
    if (names_jobs || loads_ > names.size()) point.subject = names_jobs && names.empty() ? point.job : join(names);
  }
  // One sentence does for a family in which no job has changed.
  const auto is_same = [](const Explanation::Point& point) { return point.finding.kind == "config_same"; };
  if (names_jobs && std::erase_if(explanation.points, is_same) > 0) {
    const bool any_changed = std::ranges::any_of(
        explanation.points, [](const Explanation::Point& point) { return point.finding.kind == "config_changed"; });
    if (!any_changed)
      explanation.points.push_back({.finding = {"config_same", "No job's config has changed since it last loaded."}});
  }
  return explanation;
}

}  // namespace

std::vector<store::RunRecord> with_descendants(store::Database& store, const job::Catalog* catalog,
                                               const store::RunRecord& run) {
  std::vector<store::RunRecord> runs{run};
  if (run.id == 0) return runs;
  const bool is_head = run.head_run == 0;
  for (store::RunRecord& other : store.get(store::runs_under, run.top_run())) {
    const job::Job* job = job_if_any(catalog, other.job);
    if (is_head || (job != nullptr && std::ranges::count(runs, job->parent, &store::RunRecord::job) != 0))
      runs.push_back(std::move(other));
  }
  return runs;
}

Explanation explain(store::Database& store, const store::Blobs& blobs, const job::Catalog* catalog,
                    std::span<const store::RunRecord> runs, bool with_values) {
  Explainer explainer(store, blobs, with_values);
  for (const store::RunRecord& run : runs) {
    const job::Job* job = job_if_any(catalog, run.job);
    for (const store::LoadRecord& load : run.loads) {
      if (load.change_set != 0 && load.change_set != store::dropped_blob) explainer.add_load(run, job, load);
    }
    if (!run.loads.empty()) explainer.add_config(run, job);
  }
  return explainer.finish(runs.size() > 1);
}

std::vector<std::string> explain_in_words(store::Database& store, const job::Catalog* catalog,
                                          const store::RunRecord& run, bool with_values) {
  const store::ScratchBlobs blobs(store);
  const Explanation explanation = explain(store, blobs, catalog, with_descendants(store, catalog, run), with_values);
  std::vector<std::string> sentences;
  sentences.reserve(explanation.points.size());
  for (const Explanation::Point& point : explanation.points) sentences.push_back(point.in_words());
  return sentences;
}

}  // namespace sluice::run
