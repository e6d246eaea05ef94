#include "run/stage.h"

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "diff/differ.h"
#include "diff/segment_reader.h"
#include "run/adopt.h"
#include "run/freeze.h"
#include "run/resume.h"
#include "run/scope.h"
#include "run/shared_place.h"

namespace sluice::run {
namespace {

/// A feed that has only some of the records cannot fill a new place, so that is owed the records of the old one.
diff::Baseline new_baseline(const Staging& staging, const job::Load& load, const store::BaselineRecord* old) {
  const job::Job& job = staging.job;
  const bool is_partial = has_scope(job) || (leaves_pending(job) && !job.extract.origin->has_cursor());
  if (!is_partial || starts_afresh(old, "", load.key)) return {};
  return diff::start_over(staging.blobs, current_baseline(staging.blobs, *old), staging.threads);
}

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
    record.first_load = starts_afresh(stored, record.place, load->key);
    staged.push_back({.load = load,
                      .baseline = record.first_load ? new_baseline(staging, *load, stored)
                                                    : current_baseline(staging.blobs, *stored),
                      .is_first_attempt = record.first_load || stored->untried});
    record.baseline = staged.back().baseline.records();
    if (stored != nullptr)
      staged.back().overwrites = staging.environment.store.get(store::held_blobs, stored->overwrite_holder());
  }
  return staged;
}

diff::DiffOptions options_for(const Staging& staging, const StagedLoad& staged, const Extraction& extraction) {
  const job::Job& job = staging.job;
  const job::Load& load = *staged.load;
  return {.on_duplicate = load.takes_rejects ? diff::OnDuplicate::last : job.extract.on_duplicate,
          .coverage = extraction.coverage(),
          .redelivers = job.queue() != nullptr,
          .repeats_lines = job.nodes[load.input.node].repeats_lines,
          .ignore_deletes = load.destination->traits().ignores_deletes,
          .replaces_whole = load.destination->traits().whole,
          .resend = staging.options.resend,
          .doubted_keys = read_overwrites(staging.blobs, staged.overwrites),
          .keep_index_as = job.kind == job::JobKind::realtime ? job.name + "." + load.name : "",
          .threads = staging.threads,
          .locate = [&extraction](uint32_t line) { return extraction.flow().locate(line); }};
}

void report_duplicates(const Staging& staging, const Flow& source, const diff::Differ& differ,
                       const StagedLoad& staged) {
  const job::Extract& extract = staging.job.extract;
  // It is no fault for a later change to overtake an earlier one.
  if (extract.coverage == Coverage::delta && extract.on_duplicate == diff::OnDuplicate::last) return;
  const job::Load& load = *staged.load;
  const auto& dropped = differ.dropped();
  staging.journal.warn_of_each(dropped.size(), fmt::format("left out of load \"{}\" for a repeated key", load.name),
                               load.agent, [&](size_t i) {
                                 return fmt::format("{}: left out of load \"{}\", because {} has the same key",
                                                    source.locate(staged.source_line(dropped[i].line)), load.name,
                                                    source.locate(staged.source_line(dropped[i].kept_line)));
                               });
}

void report_withheld(Journal& journal, size_t withheld, const job::Load& load) {
  if (withheld == 0) return;
  journal.warn(fmt::format("load \"{}\": withheld {}, because a rejected record has no key, and so may be any record "
                           "that seems to have gone. Mend it, or drop such rows for good with a `filter` step.",
                           load.name, counted(withheld, "delete")),
               load.agent);
}

void report_empty_scope(Journal& journal, const job::Job& job, const job::Load& load) {
  journal.warn(fmt::format("load \"{}\": no record has a value of {}, so nothing is in `scope` and nothing is deleted",
                           load.name, join(job.extract.scope.columns)),
               load.agent);
}

}  // namespace

std::vector<uint32_t> lines_of_changes(const store::Blobs& blobs, const StagedLoad& staged, const Bitmap& numbers) {
  std::vector<uint32_t> lines;
  diff::for_each_entry(blobs, staged.changes.segments, numbers, [&](size_t, const diff::Entry& entry) {
    if (entry.line != diff::no_line) lines.push_back(staged.source_line(entry.line));
  });
  return lines;
}

bool starts_afresh(const store::BaselineRecord* baseline, const std::string& place,
                   const std::vector<std::string>& key) {
  return baseline == nullptr || (!place.empty() && baseline->place != place) ||
         diff::key_signature(baseline->key) != diff::key_signature(key);
}

bool leaves_pending(const job::Job& job) {
  const job::Extract& extract = job.extract;
  return !job.key.empty() && job.queue() == nullptr && extract.coverage == Coverage::delta;
}

bool can_clear(const store::LoadRecord& load) { return !load.place.empty() || !load.first_load || load.manifest == 0; }

bool can_clear_all(const store::RunRecord& run) {
  return run.invalid == 0 && std::ranges::all_of(run.loads, can_clear);
}

const job::Load* find_owner(const job::Catalog& catalog, const store::BaselineRecord& baseline) {
  const auto job = catalog.jobs.find(baseline.job);
  const job::Load* load = job == catalog.jobs.end() ? nullptr : job->second.find_load(baseline.load);
  return load == nullptr || starts_afresh(&baseline, load->known_place(), load->key) ? nullptr : load;
}

diff::Baseline current_baseline(const store::Blobs& blobs, const store::BaselineRecord& record) {
  diff::Baseline baseline = diff::Baseline::load(blobs, record.manifest);
  if (record.pending == 0) return baseline;
  const diff::ChangeSet changes = diff::ChangeSet::load(blobs, record.pending);
  return diff::advance(blobs, std::move(baseline), changes, {.unknown = record.sending ? changes.all() : Bitmap{}});
}

std::vector<StagedLoad> stage_changes(const Staging& staging) {
  const job::Job& job = staging.job;
  store::RunRecord& run = staging.run;
  if (staging.options.adopt_columns) run.extract = {.checkpoint = run.extract.checkpoint};

  std::vector<store::LoadRecord> records;
  std::vector<StagedLoad> staged = find_baselines(staging, records);
  choose_start(staging, records);
  const std::string start = run.extract.checkpoint;
  Scopes scopes(job, run.started, staging.threads);
  std::vector<const job::Load*> readers = job.enabled_loads();
  std::ranges::copy(scopes.taps(), std::back_inserter(readers));

  Extraction extraction(staging, readers);
  std::vector<std::unique_ptr<diff::Differ>> differs(staged.size());
  extraction.read_all([&](size_t i, const Layout& layout) -> Flow::Receive {
    if (i >= staged.size()) return scopes.connect(i - staged.size(), layout);
    diff::DiffOptions options = options_for(staging, staged[i], extraction);
    if (has_scope(job)) {
      options.scope = [&, i, stored = layout](diff::Segments rows) mutable {
        stored.schema.mark_sensitive(staged[i].baseline.sensitive);
        return scopes.find(*staged[i].load, stored, staging.blobs, rows);
      };
    }
    differs[i] = std::make_unique<diff::Differ>(staging.blobs, staged[i].baseline, layout, std::move(options));
    return [&differ = *differs[i]](const Batch& share) { return differ.compare(share); };
  });

  for (size_t i = 0; i < staged.size(); ++i) {
    const job::Load& load = *staged[i].load;
    extraction.locating([&] { staged[i].changes = differs[i]->finish(); });
    // Even if this extract was full, the next may be a delta, which will not repeat it.
    staged[i].changes.stays_pending |= leaves_pending(job);
    staged[i].source_lines = differs[i]->take_source_lines();
    report_duplicates(staging, extraction.flow(), *differs[i], staged[i]);
    report_withheld(staging.journal, differs[i]->withheld(), load);
    if (scopes.has_no_values(load)) report_empty_scope(staging.journal, job, load);
    differs[i].reset();
    if (load.adopts && staged[i].is_first_attempt && records[i].error.empty())
      adopt_destination(staging, staged[i], records[i]);
  }

  run.loads = std::move(records);
  const int64_t reach = choose_end(staging, start);
  for (size_t i = 0; i < staged.size(); ++i) {
    diff::ChangeSet& changes = staged[i].changes;
    changes.reach = reach;
    if (has_scope(job)) changes.scope = scopes.fingerprint(*staged[i].load);
    freeze(staging.blobs, staged[i], run.loads[i]);
  }
  return staged;
}

}  // namespace sluice::run
