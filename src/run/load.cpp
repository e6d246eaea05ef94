#include "run/load.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "run/deliver.h"
#include "run/referred.h"
#include "store/blobs.h"

namespace sluice::run {
namespace {

using store::Status;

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

  /// Sends all of it or, if its job has children and it can, all but its deletes.
  void start() {
    if (record().status == Status::failed) return report_load(session_.journal(), record(), staged_.load->agent, {});
    Turn& turn = session_.turn();
    turn.check_stop();
    baseline_ = *store::find_load(session_.baselines(), record().name);
    dispatch_.emplace(
        Shipment{.environment = turn.environment(),
                 .blobs = session_.blobs(),
                 .staged = staged_,
                 .baseline = baseline_,
                 .request = turn.request(session_.run(), *member_.job, *staged_.load),
                 .on_sending = [this](std::span<const Overwrite> overwrites) { start_sending(overwrites); },
                 .on_leg = [this](const Leg& leg) { session_.note_progress(record().name, leg); },
                 .on_writes_ahead =
                     [this](const Leg& leg, std::span<const store::Action> writes) {
                       keep(baseline_.progress_holder(), leg.save(session_.blobs()), writes);
                     }});
    if (member_.job->children.empty() || !dispatch_->send_ahead() || dispatch_->has_failed())
      settle(dispatch_->finish());
  }

  /// Sends the deletes that `start` has left, but for those that a descendant in the same agent may still point at: a
  /// cascade would take its records along.
  void finish(const std::deque<Loading>& all) {
    if (!dispatch_) return;
    session_.turn().check_stop();
    if (const job::Job* unloaded = find_unloaded_descendant(all)) {
      postpone(staged_.changes.delete_numbers(),
               fmt::format("its deletes wait for the next run, because \"{}\" has not loaded", unloaded->name));
      record().status = Status::partial;
      return settle(dispatch_->stop());
    }
    std::vector<Dependant> dependants;
    for (const Loading& other : all) {
      if (other.depends_on(*this))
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

  void start_sending(std::span<const Overwrite> overwrites) {
    if (!staged_.load->destination->traits().joins_store) return session_.start_sending(record().name, overwrites);
    // What is written together with the load's own record is never in doubt, so only its neighbours are told.
    for (const Overwrite& overwrite : overwrites)
      keep(overwrite.holder.overwrite_holder(), overwrite.save(session_.blobs()), {});
  }

  void keep(const std::string& holder, store::BlobId blob, std::span<const store::Action> writes) {
    session_.commit([&](const store::Fenced& transaction) {
      store::hold_blob(transaction, holder, blob);
      for (const store::Action& write : writes) write(transaction.connection());
    });
  }

  [[nodiscard]] bool depends_on(const Loading& ancestor) const {
    const std::vector<const job::Job*> family = session_.turn().environment().catalog.family_of(*ancestor.member_.job);
    return staged_.load->agent == ancestor.staged_.load->agent &&
           std::find(family.begin() + 1, family.end(), member_.job) != family.end();
  }

  /// One that loads into the same agent, and has failed to, or is left out by a pause; or null.
  [[nodiscard]] const job::Job* find_unloaded_descendant(const std::deque<Loading>& all) const {
    for (const Loading& other : all) {
      if (other.record().status == Status::failed && other.depends_on(*this)) return other.member_.job;
    }
    // It deletes only what the family's last load inserted, which a child that took no part in that cannot point at.
    if (session_.run().command == "undo") return nullptr;
    const Environment& environment = session_.turn().environment();
    const auto shares_agent = [&](const job::Load* load) { return load->agent == staged_.load->agent; };
    for (const std::string& name : children_that_run(environment, *member_.job).paused) {
      for (const job::Job* job : environment.catalog.family_of(environment.catalog.job(name))) {
        const bool is_loading =
            std::ranges::any_of(all, [&](const Loading& other) { return other.member_.job == job; });
        if (job->enabled && !is_loading && std::ranges::any_of(job->enabled_loads(), shares_agent)) return job;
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
    if (!receipt.error.empty()) receipt.error = turn.explain(receipt.error);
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
    for (size_t index = 0; index < member.staged.size(); ++index) loads.emplace_back(member, index).start();
  }
  std::for_each(loads.rbegin(), loads.rend(), [&](Loading& load) { load.finish(loads); });
}

}  // namespace sluice::run
