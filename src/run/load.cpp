#include "run/load.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/text.h"
#include "run/deliver.h"
#include "run/name_agent.h"
#include "run/outcome.h"
#include "run/referred.h"
#include "store/blobs.h"

namespace sluice::run {
namespace {

using store::Status;
using Descendants = std::set<const job::Job*>;

void record_receipt(store::LoadRecord& record, const diff::ChangeSet& changes, const Receipt& receipt) {
  const diff::Outcomes& outcomes = receipt.outcomes;
  set_counts(record, changes.count(outcomes.accepted - receipt.released));
  record.released = receipt.released.count();
  record.rejected = outcomes.rejected.count();
  record.in_doubt = (outcomes.unknown - receipt.released).count();
  record.error = receipt.error;
  record.status =
      record.rejected + record.in_doubt == 0 && record.status == Status::running ? Status::loaded : Status::partial;
  if (!record.error.empty()) record.status = Status::failed;
}

void report_load(Journal& journal, const store::LoadRecord& record, const std::string& agent,
                 std::span<const std::string> reasons) {
  const std::string label = fmt::format("load \"{}\"", record.name);
  if (record.status == Status::failed) return journal.error(fmt::format("{} failed: {}", label, record.error), agent);
  journal.warn_of_each(record.rejected + record.in_doubt, "not accepted by " + label, agent, [&](size_t i) {
    return fmt::format("{}: {}", label, i < reasons.size() ? reasons[i] : "one more record was not accepted");
  });
  journal.info(describe_counts(record), agent);
}

/// One load of one member, on its way.
class Loading {
 public:
  Loading(Family::Member& member, size_t index)
      : member_(member), session_(member.session), index_(index), staged_(member.staged[index]) {}

  /// Sends all of it or, if other loads should come first and it can, all but its deletes.
  void start(Family& family) {
    if (record().status == Status::failed) return report_load(session_.journal(), record(), staged_.load->agent, {});
    Turn& turn = session_.turn();
    turn.check_stop();
    baseline_ = *store::find_load(session_.baselines(), record().name);
    dispatch_.emplace(Shipment{.environment = turn.environment(),
                               .blobs = session_.blobs(),
                               .staged = staged_,
                               .baseline = baseline_,
                               .request = turn.request(session_.run(), *member_.job, *staged_.load),
                               .on_sending =
                                   [this](std::span<const Overwrite> overwrites) {
                                     session_.start_sending(record().name, overwrites,
                                                            staged_.load->destination->traits().joins_store);
                                   },
                               .on_leg = [this](const Leg& leg) { session_.note_progress(record().name, leg); },
                               .on_writes_ahead =
                                   [this](const Leg& leg, std::span<const store::Action> writes) {
                                     session_.note_progress(record().name, leg, writes);
                                   }});
    const bool lets_others_first = !member_.job->children.empty() || shares_topic(family);
    if (!lets_others_first || !dispatch_->send_ahead() || dispatch_->has_failed()) settle(dispatch_->finish());
  }

  /// Sends the deletes that `start` has left, but for those that a descendant in the same agent may still point at: a
  /// cascade would take its records along.
  void finish(const std::deque<Loading>& all) {
    if (!dispatch_) return;
    session_.turn().check_stop();
    const Descendants below = descendants_in_same_agent();
    if (const job::Job* unloaded = find_unloaded(below, all)) {
      postpone(staged_.changes.delete_numbers(),
               fmt::format("its deletes wait for the next run, because \"{}\" has not loaded", unloaded->name));
      record().status = Status::partial;
      return settle(dispatch_->stop());
    }
    std::vector<Dependant> dependants;
    for (const Loading& other : all) {
      if (shares_agent(*other.staged_.load) && below.contains(other.member_.job))
        dependants.push_back({other.session_.blobs(), other.staged_.changes, other.accepted_});
    }
    const Bitmap referred =
        find_referred(session_.blobs(), staged_.changes, dependants, session_.turn().environment().threads);
    if (!referred.empty()) {
      postpone(referred, fmt::format("postponed {}, since a child still has records that point there",
                                     counted(referred.count(), "delete")));
    }
    settle(dispatch_->finish(referred));
  }

 private:
  [[nodiscard]] store::LoadRecord& record() const { return session_.run().loads[index_]; }

  /// If so, a record that moves between the two loads is published as such in this same run.
  [[nodiscard]] bool shares_topic(Family& family) const {
    size_t loads = 0;
    for (Family::Member& member : family.members())
      loads += std::ranges::count(member.session.run().loads, record().place, &store::LoadRecord::place);
    return loads > 1 && staged_.load->destination->traits().joins_store;
  }

  [[nodiscard]] bool shares_agent(const job::Load& load) const { return load.agent == staged_.load->agent; }

  [[nodiscard]] Descendants descendants_in_same_agent() const {
    Descendants below;
    for (const job::Job* job : session_.turn().environment().catalog.family_of(*member_.job)) {
      const auto shares = [&](const job::Load& load) { return load.enabled && shares_agent(load); };
      if (job != member_.job && job->enabled && std::ranges::any_of(job->loads, shares)) below.insert(job);
    }
    return below;
  }

  /// One of `below` that has failed to load into this agent, or is left out by a pause; or null.
  [[nodiscard]] const job::Job* find_unloaded(const Descendants& below, const std::deque<Loading>& all) const {
    Descendants absent = below;
    for (const Loading& other : all) {
      const job::Job* job = other.member_.job;
      if (other.record().status == Status::failed && shares_agent(*other.staged_.load) && below.contains(job))
        return job;
      absent.erase(job);
    }
    // An undo deletes only what the family's last load inserted, which a child that took no part cannot point at.
    if (absent.empty() || session_.run().command == "undo") return nullptr;
    const Environment& environment = session_.turn().environment();
    for (const std::string& name : children_that_run(environment, *member_.job).paused) {
      for (const job::Job* job : environment.catalog.family_of(environment.catalog.job(name))) {
        if (absent.contains(job)) return job;
      }
    }
    return nullptr;
  }

  void postpone(const Bitmap& deletes, const std::string& why) {
    session_.journal().warn(fmt::format("{}: {}", staged_.load->label(), why), staged_.load->agent);
    record().postponed += deletes.count();
  }

  void settle(Receipt receipt) {
    dispatch_.reset();
    Turn& turn = session_.turn();
    if (!receipt.error.empty()) receipt.error = naming_agent(*staged_.load, turn.explain(receipt.error));
    record_receipt(record(), staged_.changes, receipt);
    report_load(session_.journal(), record(), staged_.load->agent, receipt.reasons);
    session_.settle(index_, std::move(staged_.baseline), staged_.changes, receipt.outcomes, receipt.store_writes);
    turn.end_stage(session_.run(), "load");
    member_.unaccepted[index_] = receipt.outcomes.rejected | receipt.outcomes.unknown;
    accepted_ = std::move(receipt.outcomes.accepted);
  }

  Family::Member& member_;
  Session& session_;
  const size_t index_;
  StagedLoad& staged_;
  store::BaselineRecord baseline_;
  std::optional<Dispatch> dispatch_;
  Bitmap accepted_;
};

}  // namespace

void load_family(Family& family) {
  std::deque<Loading> loads;
  for (Family::Member& member : family.members()) {
    member.unaccepted.resize(member.staged.size());
    for (size_t index = 0; index < member.staged.size(); ++index) loads.emplace_back(member, index).start(family);
  }
  std::for_each(loads.rbegin(), loads.rend(), [&](Loading& load) { load.finish(loads); });
}

}  // namespace sluice::run
