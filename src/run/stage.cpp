#include "run/stage.h"

#include <deque>

#include "base/limits.h"
#include "base/text.h"
#include "diff/differ.h"
#include "run/intake.h"
#include "run/progress.h"
#include "run/redact.h"
#include "run/shared_place.h"

namespace sluice::run {
namespace {

/// Finds where each load writes and what it starts from. A load whose place is unknown is still compared and judged.
std::vector<StagedLoad> find_baselines(const Staging& staging, std::vector<store::LoadRecord>& records) {
  std::vector<StagedLoad> staged;
  for (const job::Load* load : staging.job.enabled_loads()) {
    store::LoadRecord& record =
        records.emplace_back(store::LoadRecord{.name = load->name, .definition = load->definition});
    try {
      record.place = load->destination->place();
    } catch (const Error& error) {
      record.error = presentable(error.what());
    }
    const store::BaselineRecord* stored = store::find_load(staging.baselines, load->name);
    record.manifest = stored == nullptr ? 0 : stored->manifest;
    record.first_load = starts_afresh(stored, record.place, staging.job.key);
    staged.push_back({load, record.first_load ? diff::Baseline{} : current_baseline(staging.blobs, *stored)});
    record.baseline = staged.back().baseline.records();
    if (stored != nullptr)
      staged.back().overwrites = staging.environment.store.get(store::held_blobs, stored->overwrite_holder());
  }
  return staged;
}

/// Calls the source. A database's error may quote the value that caused it.
template <class Call>
auto ask_source(const job::Job& job, Call call) {
  try {
    return call();
  } catch (const sql::SqlError& error) {
    throw Error(redact(error.what(), job.sensitive));
  }
}

/// One pass over the source, which feeds every load's diff.
class Comparison {
 public:
  Comparison(const Staging& staging, Source& source, std::span<const StagedLoad> staged)
      : staging_(staging),
        source_(source),
        context_{staging.run.started, staging.job.timezone},
        intake_(choose_intake(staging.job, source.schema(), staging.run.extract, context_, staging.journal)),
        flows_(staging.environment.threads) {
    const std::vector<Layout> layouts = flow(0).layouts();
    for (size_t i = 0; i < staged.size(); ++i) {
      differs_.emplace_back(staging.blobs, staged[i].baseline, layouts[i],
                            diff::DiffOptions{.on_duplicate = staging.job.extract.on_duplicate,
                                              .coverage = source.coverage(),
                                              .ignore_deletes = staged[i].load->destination->traits().ignores_deletes,
                                              .resend = staging.options.resend,
                                              .doubted_keys = read_overwrites(staging.blobs, staged[i].overwrites),
                                              .threads = staging.environment.threads,
                                              .locate = [this](uint32_t line) { return source_.locate(line); }});
    }
  }

  void read_all() {
    Progress progress("extracting " + staging_.job.name, 0);
    run_ordered(staging_.environment.threads, [&]() -> Work {
      Piece piece = ask_source(staging_.job, [&] { return source_.next(); });
      if (!piece) return {};
      return [&, piece = std::move(piece)](unsigned thread) { return compare(piece(), flow(thread), progress); };
    });
    warn_of_empty_yields();
  }

  diff::ChangeSet finish(size_t index, const job::Load& load) {
    diff::ChangeSet changes = differs_[index].finish();
    report_duplicates(differs_[index].dropped(), load);
    return changes;
  }

 private:
  Flow& flow(unsigned thread) {
    if (!flows_[thread]) flows_[thread].emplace(staging_.job, intake_, context_);
    return *flows_[thread];
  }

  Finish compare(const Batch& batch, Flow& flow, Progress& progress) {
    if (batch.rows() == 0) return {};
    const std::vector<Batch> shares = flow.apply(batch);
    std::vector<Finish> finishes;
    finishes.reserve(shares.size());
    for (size_t i = 0; i < shares.size(); ++i) finishes.push_back(differs_[i].compare(shares[i]));
    return [this, &progress, finishes = std::move(finishes), rows = batch.rows()] {
      staging_.run.extracted += rows;
      if (staging_.run.extracted > limits::rows)
        fail("the source has more than the limit of {}", counted(limits::rows, "record"));
      for (const Finish& finish : finishes) finish();
      progress.add(rows);
    };
  }

  void warn_of_empty_yields() {
    std::vector<Flow::Yield> totals = flow(0).yields();
    for (size_t thread = 1; thread < flows_.size(); ++thread) {
      const std::vector<Flow::Yield> more = flows_[thread] ? flows_[thread]->yields() : std::vector<Flow::Yield>{};
      for (size_t i = 0; i < more.size(); ++i) {
        totals[i].given += more[i].given;
        totals[i].kept += more[i].kept;
      }
    }
    for (const Flow::Yield& yield : totals) {
      if (yield.given > 0 && yield.kept == 0)
        staging_.journal.warn(fmt::format("{} kept none of {}", yield.label, counted(yield.given, "record")));
    }
  }

  void report_duplicates(std::span<const diff::Duplicates::Dropped> dropped, const job::Load& load) const {
    staging_.journal.warn_of_each(dropped.size(), fmt::format("left out of load \"{}\" for a repeated key", load.name),
                                  load.agent, [&](size_t i) {
                                    return fmt::format("{}: left out of load \"{}\", because {} has the same key",
                                                       source_.locate(dropped[i].line), load.name,
                                                       source_.locate(dropped[i].kept_line));
                                  });
  }

  const Staging& staging_;
  Source& source_;
  const expr::Context context_;
  const Intake intake_;
  std::vector<std::optional<Flow>> flows_;
  std::deque<diff::Differ> differs_;
};

}  // namespace

bool starts_afresh(const store::BaselineRecord* baseline, const std::string& place,
                   const std::vector<std::string>& key) {
  return baseline == nullptr || (!place.empty() && baseline->place != place) ||
         diff::key_signature(baseline->key) != diff::key_signature(key);
}

const job::Load* find_owner(const job::Catalog& catalog, const store::BaselineRecord& baseline) {
  const auto job = catalog.jobs.find(baseline.job);
  const job::Load* load = job == catalog.jobs.end() ? nullptr : job->second.find_load(baseline.load);
  return load == nullptr || starts_afresh(&baseline, load->known_place(), job->second.key) ? nullptr : load;
}

diff::Baseline current_baseline(const store::Blobs& blobs, const store::BaselineRecord& record) {
  diff::Baseline baseline = diff::Baseline::load(blobs, record.manifest);
  if (record.pending == 0) return baseline;
  const diff::ChangeSet changes = diff::ChangeSet::load(blobs, record.pending);
  return diff::advance(blobs, std::move(baseline), changes, {.unknown = record.sending ? changes.all() : Bitmap{}});
}

std::vector<StagedLoad> stage_changes(const Staging& staging) {
  const job::Extract& extract = staging.job.extract;
  store::RunRecord& run = staging.run;
  if (staging.options.adopt_columns) run.extract = {.checkpoint = run.extract.checkpoint};

  std::vector<store::LoadRecord> records;
  std::vector<StagedLoad> staged = find_baselines(staging, records);
  const std::unique_ptr<Source> source = ask_source(staging.job, [&] {
    return extract.origin->open({info_of(run, staging.job), extract.expected_columns, run.extract.checkpoint});
  });
  try {
    Comparison comparison(staging, *source, staged);
    comparison.read_all();
    for (size_t i = 0; i < staged.size(); ++i) {
      const diff::ChangeSet& changes = staged[i].changes = comparison.finish(i, *staged[i].load);
      records[i].change_set = changes.save(staging.blobs);
      set_counts(records[i], changes.count(changes.all()));
    }
  } catch (const RecordError& error) {
    fail("{}: {}", source->locate(error.line()), error.what());
  }
  run.extract.checkpoint = source->checkpoint();
  run.loads = std::move(records);
  return staged;
}

}  // namespace sluice::run
