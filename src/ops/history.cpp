#include "ops/history.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "diff/baseline.h"
#include "diff/segment_reader.h"
#include "ops/change_formats.h"
#include "ops/json_parts.h"
#include "ops/review_part.h"
#include "run/correction.h"
#include "run/latest_run.h"
#include "store/dropped.h"

namespace sluice::ops {
namespace {

class Historian {
 public:
  Historian(store::Blobs& scratch, const job::Job& job, const job::Load& load, std::span<const std::string> key)
      : scratch_(scratch), job_(job), load_(load) {
    Layout layout{Schema::untyped(load.key)};
    Arena arena;
    std::vector<Value> values;
    for (const std::string& text : key) {
      layout.key.push_back(values.size());
      values.push_back(arena.copy(Kind::text, text));
    }
    key_ = diff::Hasher(layout).hash_key(values);
  }

  History read(std::span<const store::RunRecord> oldest_first) && {
    history_.load = load_.name;
    for (const store::RunRecord& run : oldest_first) {
      const store::LoadRecord* record = run::find_load_record(run, load_.name);
      if (record == nullptr || record->change_set == 0 || record->status == store::Status::rolled_back) continue;
      if (store::has_dropped_changes(run)) {
        if (record->arrived != 0 || record->adopted != 0) history_.since.reset();
        continue;
      }
      if (!history_.since) {
        history_.since = run;
        history_.is_whole = record->first_load;
      }
      read_run(run, *record);
    }
    history_.is_whole = history_.is_whole && history_.since;
    return std::move(history_);
  }

 private:
  [[nodiscard]] Bitmap find_key(diff::Segments segments) const {
    Bitmap found;
    diff::for_each_entry(scratch_, segments, diff::live_positions(segments),
                         [&](size_t number, const diff::Entry& entry) {
                           if (entry.same_key(key_)) found.add(number);
                         });
    return found;
  }

  void add(const store::RunRecord& run, History::Outcome outcome, const diff::ChangeSet& changes,
           const Bitmap& number) {
    if (!number.empty())
      history_.events.push_back({run, outcome, review_part(scratch_, changes, number, job_, load_.name)});
  }

  void read_run(const store::RunRecord& run, const store::LoadRecord& record) {
    const diff::ChangeSet changes = diff::ChangeSet::load(scratch_, record.change_set);
    const Layout& layout = changes.layout;
    if (diff::key_signature(layout.schema.project(layout.key).names()) != diff::key_signature(load_.key)) return;
    const Bitmap number = find_key(changes.segments);
    if (record.status == store::Status::held) return add(run, History::Outcome::held, changes, number);

    for (const diff::Segment& segment : diff::Baseline::load(scratch_, record.adopted).segments)
      add(run, History::Outcome::adopted, {.layout = layout, .segments = {segment}}, find_key({&segment, 1}));
    if (number.empty()) return;
    if (record.arrived != 0 && !(diff::ChangeSet::load(scratch_, record.arrived).all() & number).empty()) {
      add(run, History::Outcome::loaded, changes, number);
    } else if (record.status != store::Status::loaded) {
      add(run, History::Outcome::unconfirmed, changes, number);
    }
  }

  store::Blobs& scratch_;
  const job::Job& job_;
  const job::Load& load_;
  diff::Entry key_{};
  History history_;
};

std::vector<const job::Load*> loads_keyed_by(const job::Job& job, const std::string& only_load, size_t values) {
  if (job.key.empty()) fail<UsageError>("job \"{}\" has no key, so its records have no history.", job.name);
  const job::Load* named = only_load.empty() ? nullptr : &run::load_named(job, only_load);
  std::vector<const job::Load*> loads;
  for (const job::Load& load : job.loads) {
    if (load.key.size() == values && (named == nullptr || named == &load)) loads.push_back(&load);
  }
  if (!loads.empty()) return loads;
  const std::vector<std::string>& key = (named == nullptr ? job.loads.front() : *named).key;
  fail<UsageError>("the key is ({}), so give {}, in that order.", join(key), counted(key.size(), "value"));
}

std::string event_json(const History::Event& event) {
  const store::RunRecord& run = event.run;
  std::string text = unclosed(
      {{"run", run.id},
       {"time", iso_time(std::max(run.started, run.finished))},
       {"command", run.command},
       {"status", name_of(event.outcome)},
       {"decision", run.decided_by.empty() ? Json() : Json{{"by", run.decided_by}, {"reason", run.decision_reason}}}});
  // The members of the change follow, as they are written everywhere.
  write_jsonl(event.review, 1, [&](std::string_view line) { text += trim(line.substr(1)); });
  return text;
}

}  // namespace

std::string_view name_of(History::Outcome outcome) {
  constexpr std::array<std::string_view, 4> names{"adopted", "loaded", "held", "unconfirmed"};
  return names.at(static_cast<size_t>(outcome));
}

std::vector<History> find_history(store::Database& store, store::Blobs& scratch, const job::Job& job,
                                  const std::string& only_load, std::span<const std::string> key) {
  const std::vector<const job::Load*> loads = loads_keyed_by(job, only_load, key.size());
  std::vector<store::RunRecord> runs = store.get(store::list_runs, job.name, size_t{INT32_MAX});
  std::ranges::sort(runs, {}, [](const store::RunRecord& run) { return std::pair(run.started, run.id); });
  std::vector<History> histories;
  histories.reserve(loads.size());
  for (const job::Load* load : loads) histories.push_back(Historian(scratch, job, *load, key).read(runs));
  return histories;
}

std::string history_json(const std::string& job, std::span<const History> histories) {
  std::vector<std::string> loads;
  for (const History& history : histories) {
    std::vector<std::string> events;
    std::ranges::transform(history.events, std::back_inserter(events), event_json);
    const auto& since = history.since;
    loads.push_back(fmt::format(
        R"({{"name":{},"whole":{},"since":{},"changes":[{}]}})", compact(history.load), history.is_whole,
        compact(since ? Json{{"run", since->id}, {"time", iso_time(since->started)}} : Json()), join(events, ",")));
  }
  return fmt::format("{{\"job\":{},\"loads\":[{}]}}\n", compact(job), join(loads, ","));
}

}  // namespace sluice::ops
