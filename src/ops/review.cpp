#include "ops/review.h"

#include <algorithm>
#include <memory>

#include "base/secret.h"
#include "base/text.h"
#include "diff/change_reader.h"
#include "ops/change_filter.h"
#include "run/outcome.h"
#include "store/dropped.h"

namespace sluice::ops {
namespace {

Changes hide_sensitive(const Changes& changes, const Schema& schema) {
  Changes shown = changes;
  const auto arena = std::make_shared<Arena>();
  shown.before.keep(arena);
  shown.after.keep(arena);
  const Value hidden = arena->copy(Kind::text, hidden_text);
  const Value changed = arena->copy(Kind::text, "[hidden, changed]");
  for (size_t index = 0; index < schema.size(); ++index) {
    if (!schema[index].sensitive) continue;
    if (changes.before.width() != 0) std::ranges::fill(shown.before.replace_column(index), hidden);
    if (changes.after.width() == 0) continue;
    const std::span<Value> after = shown.after.replace_column(index);
    for (size_t row = 0; row < after.size(); ++row) {
      const bool differs =
          changes.ops[row] == Op::update && changes.before.at(row, index) != changes.after.at(row, index);
      after[row] = differs ? changed : hidden;
    }
  }
  return shown;
}

}  // namespace

bool appends(const store::RunRecord& run) {
  return std::ranges::count(run.loads, 0, &store::LoadRecord::change_set) != 0;
}

std::vector<store::RunRecord> with_only_load(std::vector<store::RunRecord> runs, const std::string& name) {
  const int64_t id = runs.front().id;
  std::vector<std::string> names;
  for (store::RunRecord& run : runs) {
    for (const store::LoadRecord& load : run.loads) names.push_back((runs.size() > 1 ? run.job + "." : "") + load.name);
    std::erase_if(run.loads, [&](const store::LoadRecord& load) {
      return !name.empty() && name != load.name && name != run.job + "." + load.name;
    });
  }
  std::erase_if(runs, [](const store::RunRecord& run) { return run.loads.empty(); });
  if (runs.empty() && !name.empty())
    fail<UsageError>("run {} has no load {}. It has: {}", id, quoted_value(name), join(names));
  return runs;
}

Review::Review(const store::Blobs& blobs, const store::RunRecord& run, const job::Job* job,
               const std::string& only_load)
    : blobs_(blobs) {
  for (const store::RunRecord& part : with_only_load({run}, only_load)) add(part, job);
}

Review::Review(const store::Blobs& blobs, std::span<const store::RunRecord> runs, const job::Catalog& catalog)
    : blobs_(blobs) {
  for (const store::RunRecord& run : runs) add(run, catalog.jobs.contains(run.job) ? &catalog.job(run.job) : nullptr);
  if (!covers_several_jobs()) return;
  for (Load& load : loads_) load.label = load.job + "." + load.name;
}

void Review::add(const store::RunRecord& run, const job::Job* job) {
  if (appends(run)) fail("run {} of job \"{}\" appended its records, and appends keep no change set.", run.id, run.job);
  store::require_kept_changes(run);
  for (const store::LoadRecord& record : run.loads) {
    Load& load = loads_.emplace_back(Load{.job = run.job,
                                          .name = record.name,
                                          .label = record.name,
                                          .baseline = record.baseline,
                                          .has_tripped = run::has_tripped(run, record),
                                          .changes = diff::ChangeSet::load(blobs_, record.change_set),
                                          .context = {.now = now()}});
    load.chosen = load.changes.all();
    if (job == nullptr) continue;
    load.changes.layout.schema.mark_sensitive(job->sensitive_columns());
    load.context.timezone = job->timezone;
    load.context.arguments = job->arguments;
  }
}

void Review::narrow(const ChangeFilter& filter) { apply_filter(blobs_, filter, loads_); }

Bitmap Review::shown(const Load& load, size_t most) {
  Bitmap numbers;
  size_t first = 0;
  for (const diff::Segment& segment : load.changes.segments) {
    size_t left = most;
    const size_t end = first + segment.size;
    for (size_t number = load.chosen.next(first); number < end && left-- > 0; number = load.chosen.next(number + 1))
      numbers.add(number);
    first = end;
  }
  return numbers;
}

void Review::read(const Load& load, size_t most, const std::function<Buffer(const Changes&)>& render,
                  const std::function<void(std::string_view)>& write) const {
  const diff::ChangeSet& changes = load.changes;
  diff::ChangeReader reader(blobs_, changes.layout, changes.segments, shown(load, most), diff::Order::stored,
                            cpu_allowance());
  reader.read([&](const diff::NumberedChanges& batch) -> Finish {
    const auto text = std::make_shared<Buffer>(render(hide_sensitive(batch.changes, changes.layout.schema)));
    return [&write, text] { write(text->view()); };
  });
}

}  // namespace sluice::ops
