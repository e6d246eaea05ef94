#include "run/decision.h"

#include <optional>

#include "base/text.h"
#include "run/held_runs.h"
#include "run/load.h"
#include "run/pipeline.h"
#include "run/portion.h"
#include "run/sequel.h"
#include "run/spare.h"
#include "run/synchronise_files.h"
#include "run/thaw.h"
#include "run/unapproved.h"
#include "store/audit.h"
#include "store/encoding.h"

namespace sluice::run {
namespace {

using store::Fenced;

/// The held runs that a decision covers, each under its job's lease. The job that was named need not have one.
class Docket {
 public:
  Docket(Turn& turn, const Decision& decision)
      : environment_(turn.environment()),
        decision_(decision),
        runs_(held_runs(environment_, turn.job(), decision.child, decision.runs)) {
    require_reviewed(environment_.store, runs_, decision.runs);
    if (runs_.front().job != turn.job()) first_turn_.emplace(environment_, runs_.front().job).follow(turn);
    family_.emplace(first_turn_ ? *first_turn_ : turn, nullptr);
    for (const store::RunRecord& run : runs_) {
      Family::Member& member = &run == runs_.data() ? family_->head() : family_->add(run.job, nullptr);
      if (member.session.state().held_run != run.id)
        fail("someone has just decided on job \"{}\". See `sluice audit {}`.", run.job, run.job);
      if (const auto known = environment_.catalog.jobs.find(run.job); known != environment_.catalog.jobs.end())
        member.job = &known->second;
      member.session.resume(run);
    }
  }

  Result approve(const std::function<void(const Fenced&, int64_t)>& on_clear) {
    for (Family::Member& member : family_->members()) thaw_member(member);
    const std::vector<Portion> portions = apportion(environment_, runs_, decision_);
    return conclude([&] {
      auto portion = portions.begin();
      for (Family::Member& member : family_->members()) {
        std::vector<std::string> loads;
        loads.reserve(member.staged.size());
        for (size_t index = 0; index < member.staged.size(); ++index) loads.push_back(cut(member, index, *portion++));
        note(member.session, "approved", join(loads, "; ") + terms());
      }
      family_->head().session.turn().check_stop();
      family_->clear(true, [&](const Fenced& transaction) {
        audit(transaction, "approve");
        on_clear(transaction, runs_.front().id);
      });
      load_family(*family_);
      family_->finish();
    });
  }

  Result roll_back() {
    return conclude([&] {
      std::vector<Session::Step> steps;
      for (Family::Member& member : family_->members()) {
        std::vector<std::string> loads;
        for (const store::LoadRecord& load : member.session.run().loads)
          loads.push_back(load.name + ": " + counts_in_words({load.inserted, load.updated, load.deleted}));
        note(member.session, "rolled back", join(loads, "; "));
        steps.push_back(discard_unapproved(member.session));
      }
      family_->roll_back([&](const Fenced& transaction) {
        for (const Session::Step& step : steps) step(transaction);
        audit(transaction, "rollback");
      });
    });
  }

 private:
  void thaw_member(Family::Member& member) {
    Session& session = member.session;
    job::Job job = job_of_held_run(environment_.catalog, session.run());
    // Loading knows a job's relatives by their addresses in the catalog, and only a head has parameters.
    if (!session.run().parameters.empty()) member.job = &jobs_with_parameters_.emplace_back(std::move(job));
    session.run().listeners = member.job->listeners;
    member.staged = thaw(environment_.store, session.blobs(), *member.job, session.run());
    session.turn().set_file(held_file(environment_.store, *member.job));
  }

  /// Leaves a load only its approved changes, and says which those are.
  std::string cut(Family::Member& member, size_t index, const Portion& portion) const {
    Session& session = member.session;
    store::LoadRecord& load = session.run().loads[index];
    StagedLoad& staged = member.staged[index];
    std::string words = load.name + ": " + counts_in_words(portion.loaded);
    if (portion.unapproved.empty() && portion.deferred.empty()) return words;

    if (!portion.note.empty())
      session.journal().warn(fmt::format("load \"{}\": {}", load.name, portion.note), staged.load->agent);
    staged.changes.leave_unapproved(portion.unapproved);
    load.unapproved = portion.unapproved.count();
    defer_deletes(session.blobs(), staged, portion.deferred, portion.due);
    load.postponed += portion.deferred.count();
    load.change_set = staged.changes.save(session.blobs());
    set_counts(load, portion.loaded);
    if (load.unapproved != 0) words += ", " + with_commas(load.unapproved) + " not approved";
    if (!portion.deferred.empty()) words += ", " + counted(portion.deferred.count(), "delete") + " deferred";
    return words;
  }

  [[nodiscard]] std::string terms() const {
    std::vector<std::string> options;
    if (decision_.skip_deletes) options.emplace_back("--skip-deletes");
    if (!decision_.defer_deletes.empty()) options.push_back("--defer-deletes " + decision_.defer_deletes);
    if (!decision_.where.empty()) options.push_back("--where " + decision_.where);
    return options.empty() ? "" : " (" + join(options, " ") + ")";
  }

  void note(Session& session, std::string_view verb, const std::string& detail) {
    store::RunRecord& run = session.run();
    run.decided_by = presentable(decision_.by);
    run.decision_reason = presentable(decision_.reason);
    session.journal().info(fmt::format("run {} {} by {}{}{}", run.id, verb, decision_.by,
                                       decision_.reason.empty() ? "" : ": ", decision_.reason));
    details_.push_back(decision_.child ? detail + "; without its family" : detail);
  }

  void audit(const Fenced& transaction, const std::string& action) const {
    for (size_t index = 0; index < runs_.size(); ++index) {
      store::add_audit(transaction.connection(), {decision_.by, decision_.reason}, action, runs_[index].job,
                       details_[index], runs_[index].id);
    }
  }

  Result conclude(const std::function<void()>& work) {
    Result result = family_->perform(work);
    for (Family::Member& member : family_->members()) {
      if (member.job != nullptr) release_held_file(member.session.turn(), *member.job);
    }
    return result;
  }

  const Environment& environment_;
  const Decision& decision_;
  const std::vector<store::RunRecord> runs_;
  std::deque<job::Job> jobs_with_parameters_;
  std::optional<Turn> first_turn_;
  std::optional<Family> family_;
  /// For the audit log, one for each run.
  std::vector<std::string> details_;
};

}  // namespace

std::string Decision::encode() const {
  store::Encoder encoder;
  encoder.text(by).text(reason).number(child ? 1 : 0).number(skip_deletes ? 1 : 0).text(where).text(defer_deletes);
  for (const int64_t run : runs) encoder.number(run);
  return encoder.take();
}

Decision Decision::decode(std::string_view bytes) {
  store::Decoder decoder(bytes, "an approval");
  const auto text = [&] { return std::string(decoder.text()); };
  Decision decision{{}, text(), text(), decoder.number() != 0, decoder.number() != 0, text(), text()};
  while (!decoder.at_end()) decision.runs.push_back(static_cast<int64_t>(decoder.number()));
  return decision;
}

Result approve(const Environment& environment, const job::Job& job, const Decision& decision) {
  require_enabled(job);
  Turn turn(environment, job.name);
  const std::vector<store::RunRecord> unfinished = unfinished_approval(environment, job, decision);
  if (unfinished.empty() || !decision.is_whole()) return approve_in(turn, decision, [](const Fenced&, int64_t) {});

  Decision rest = decision;
  rest.runs.clear();
  for (const store::RunRecord& run : unfinished) rest.runs.push_back(run.id);
  const auto audit = [&](const Fenced& transaction, int64_t run) {
    store::add_audit(transaction.connection(), {decision.by, decision.reason}, "approve", job.name,
                     fmt::format("the rest of run {}", rest.runs.front()), run);
  };
  return load_sequel(turn, job, rest, {.run = {.command = std::string(sequel_command)}, .on_clear = audit});
}

Result approve_in(Turn& turn, const Decision& decision, const std::function<void(const Fenced&, int64_t)>& on_clear) {
  turn.set_timeout(turn.environment().catalog.job(turn.job()).timeout);
  return Docket(turn, decision).approve(on_clear);
}

Result roll_back(const Environment& environment, const std::string& job, const Decision& decision) {
  Turn turn(environment, job);
  return Docket(turn, decision).roll_back();
}

}  // namespace sluice::run
