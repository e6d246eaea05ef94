#include "run/family.h"

#include <algorithm>

#include "base/text.h"
#include "run/outcome.h"
#include "store/controls.h"

namespace sluice::run {

Family::Family(Turn& turn, const job::Job* job) { members_.emplace_back(job, turn, nullptr); }

Family::Member& Family::add(const std::string& name, const job::Job* job) {
  Turn& head_turn = head().session.turn();
  auto owned = std::make_unique<Turn>(head_turn.environment(), name);
  Turn& turn = *owned;
  turn.follow(head_turn);
  return members_.emplace_back(job, turn, std::move(owned));
}

Result Family::perform(const std::function<void()>& work) {
  Result result = head().session.perform([&] {
    try {
      work();
    } catch (const std::exception& error) {
      const std::string cause = head().session.turn().explain(error);
      for (size_t index = 1; index < members_.size(); ++index) {
        Session& child = members_[index].session;
        if (child.run().id != 0) child.fail_with(cause);
      }
      throw;
    }
  });
  for (size_t index = 1; index < members_.size(); ++index) {
    Session& child = members_[index].session;
    if (child.run().id != 0) result.children.push_back(child.run());
    for (const std::string& warning : child.journal().take_warnings())
      result.warnings.push_back(fmt::format("{}: {}", child.state().name, warning));
  }
  return result;
}

void Family::commit(const std::function<Session::Step(Member&)>& prepare, const Also& also) {
  std::vector<Session::Step> steps;
  for (Member& member : members_) {
    steps.push_back(prepare(member));
    if (member.own_turn) member.session.blobs().flush();
  }
  std::deque<Journal::Unsaved> of_children;
  for (size_t index = 1; index < members_.size(); ++index) of_children.emplace_back(members_[index].session.journal());
  head().session.commit([&](const store::Fenced& transaction) {
    also(transaction);
    for (size_t index = 1; index < steps.size(); ++index) {
      const store::Fenced proved = members_[index].session.lease().prove(transaction);
      steps[index](proved);
      store::append_log(proved, of_children[index - 1].lines());
    }
    steps.front()(transaction);
  });
  for (Journal::Unsaved& unsaved : of_children) unsaved.mark_saved();
}

void Family::hold(const Also& also) {
  commit([](Member& member) { return member.session.hold(member.staged); }, also);
}

void Family::clear(bool approved, const Also& also) {
  commit([&](Member& member) { return member.session.clear(*member.job, member.staged, approved); }, also);
  for (Member& member : members_) member.session.abandon_placeless();
}

void Family::roll_back(const Also& also) {
  commit([](Member& member) { return member.session.roll_back(); }, also);
}

void Family::finish(std::string shortfall) {
  using store::Status;
  const auto end = [](Session& session, bool others_arrived, const std::string& why_partial) {
    store::RunRecord& run = session.run();
    const Status status = overall_status(run);
    if (status == Status::failed) run.error = run.loads.front().error;

    session.finish(status == Status::failed && others_arrived ? Status::partial : status, why_partial);
  };
  std::vector<std::string> unloaded;
  bool some_arrived = false;
  for (size_t index = 1; index < members_.size(); ++index) {
    Session& child = members_[index].session;
    end(child, false, {});
    const store::RunRecord& run = child.run();
    some_arrived |= run.status != Status::failed;
    if (run.status == Status::loaded) continue;
    unloaded.push_back(
        fmt::format("its child \"{}\" {}", run.job, run.status == Status::failed ? "failed" : "was partly loaded"));
  }
  if (!unloaded.empty()) shortfall = printable(join(unloaded), 500);
  end(head().session, some_arrived, shortfall);
}

Children children_that_run(const Environment& environment, const job::Job& head) {
  Children children;
  const std::function<void(const job::Job&)> visit = [&](const job::Job& parent) {
    for (const std::string& name : parent.children) {
      const job::Job& child = environment.catalog.job(name);
      if (!child.enabled || child.enabled_loads().empty()) continue;
      if (environment.store.get(store::find_controls, name).paused) {
        children.paused.push_back(name);
        continue;
      }
      children.running.push_back(&child);
      visit(child);
    }
  };
  visit(head);
  return children;
}

int64_t held_relative(const Environment& environment, const job::Job& job) {
  if (job.parent.empty() && job.children.empty()) return 0;
  for (const job::Job* member : environment.catalog.family_of(environment.catalog.root_of(job))) {
    if (const int64_t held = environment.store.get(store::find_job, member->name).held_run; held != 0) return held;
  }
  return 0;
}

void pass_up_trips(const store::RunRecord& child, store::RunRecord& head) {
  for (store::Trip trip : child.trips) {
    trip.child = child.job;
    head.trips.push_back(std::move(trip));
  }
}

}  // namespace sluice::run
