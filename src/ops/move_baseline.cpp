#include "ops/move_baseline.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/text.h"
#include "run/correction.h"
#include "run/session.h"

namespace sluice::ops {
namespace {

struct Address {
  std::string job;
  /// Empty for all of the job's.
  std::string load;

  explicit Address(const std::string& text)
      : job(text.substr(0, text.find('.'))), load(text.substr(std::min(job.size() + 1, text.size()))) {}
};

const job::Load& find_heir(const job::Job& job, const Address& to, const store::BaselineRecord& baseline) {
  if (!to.load.empty()) return run::load_named(job, to.load);
  if (const job::Load* namesake = job.find_load(baseline.load)) return *namesake;
  std::vector<const job::Load*> heirs = job.enabled_loads();
  if (heirs.size() > 1)
    std::erase_if(heirs, [&](const job::Load* load) { return load->destination->place() != baseline.place; });
  if (heirs.size() != 1) {
    fail<UsageError>(
        "cannot tell which load should have the baseline of {0}. Name both: `sluice baseline move {0} {1}.LOAD`.",
        baseline.name(), job.name);
  }
  return *heirs.front();
}

BaselineMove plan_move(const job::Job& job, const Address& to, const store::BaselineRecord& baseline,
                       std::vector<store::BaselineRecord>& taken) {
  const job::Load& heir = find_heir(job, to, baseline);
  BaselineMove move{baseline, baseline};
  move.to.job = job.name;
  move.to.load = heir.name;
  move.to.place = heir.destination->place();
  if (diff::key_signature(baseline.key) != diff::key_signature(heir.key)) {
    fail(
        "the baseline of {} has the key ({}), and job \"{}\" has ({}). A new key needs a full load: run the job and "
        "approve it.",
        baseline.name(), join(baseline.key), job.name, join(heir.key));
  }
  if (const auto* other = store::find_load(taken, heir.name); other != nullptr && other->id != baseline.id) {
    fail("{} has a baseline already, of {}.", move.to.name(), counted(other->records, "record"));
  }
  taken.push_back(move.to);
  return move;
}

}  // namespace

std::vector<BaselineMove> move_baselines(const run::Environment& environment, const std::string& from,
                                         const std::string& to, const store::Decider& decider) {
  const Address source(from);
  const Address target(to);
  const job::Job& job = environment.catalog.job(target.job);
  if (job.key.empty()) fail<UsageError>("job \"{}\" has no key, so it appends and keeps no baseline.", job.name);
  if (environment.store.get(store::baselines_of_job, source.job).empty()) {
    fail<UsageError>("{} has no baseline. `sluice baseline list` shows those there are.", quoted_value(source.job));
  }

  run::Turn turn(environment, target.job);
  run::Session receiver(turn);
  std::optional<run::Turn> other_turn;
  std::optional<run::Session> other;
  run::Session& giver =
      source.job == target.job ? receiver : other.emplace(other_turn.emplace(environment, source.job));

  std::vector<store::BaselineRecord> taken = receiver.baselines();
  std::vector<BaselineMove> moves;
  for (const store::BaselineRecord& baseline : giver.baselines()) {
    const bool chosen = source.load.empty() || baseline.load == source.load;
    if (!chosen) continue;
    BaselineMove move = plan_move(job, target, baseline, taken);
    if (move.to.name() != baseline.name() || move.to.place != baseline.place) moves.push_back(std::move(move));
  }
  if (moves.empty())
    fail<UsageError>("there is nothing to move from {} to {}. See `sluice baseline list`.", quoted_value(from), to);

  store::JobState state = receiver.state();
  if (state.extract.definition == 0) state.extract = giver.state().extract;
  std::vector<store::LogEntry> entries;
  entries.reserve(moves.size());
  for (const BaselineMove& move : moves) {
    entries.push_back({environment.clock(), log::Level::info, job.name, 0, "",
                       fmt::format("the baseline of {} at {} was moved to {} at {}", move.from.name(), move.from.place,
                                   move.to.name(), move.to.place)});
  }
  receiver.lease().write([&](const store::Fenced& transaction) {
    giver.lease().prove(transaction);
    for (const BaselineMove& move : moves) {
      store::remove_baseline(transaction, move.from);
      store::save_baseline(transaction, move.to);
    }
    store::save_job(transaction, state);
    store::append_log(transaction, entries);
    for (const store::LogEntry& entry : entries) {
      for (const std::string& name : std::set{source.job, target.job})
        store::add_audit(transaction.connection(), decider, "baseline move", name, entry.message);
    }
  });
  return moves;
}

}  // namespace sluice::ops
