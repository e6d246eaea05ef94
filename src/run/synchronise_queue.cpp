#include "run/synchronise_queue.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/text.h"
#include "connectors/queue/queue_agent.h"
#include "run/claimed_tasks.h"
#include "run/claimer.h"
#include "run/outcome.h"
#include "run/session.h"
#include "run/task_source.h"
#include "run/tickets.h"

namespace sluice::run {
namespace {

using store::Fenced;
using store::Status;

// Two notes in a task's progress, under names that no load can have.
/// The run that was held with it. Once that is approved it finds nothing left to do, or else tries again.
constexpr std::string_view hold_note = " hold";
/// How many runs in a row have failed with it.
constexpr std::string_view failures_note = " failures";

int64_t read_note(const store::Task& task, std::string_view note) {
  return find_number(task.progress, note).value_or(0);
}

class QueueSynchroniser {
 public:
  QueueSynchroniser(Turn& turn, const job::Job& job, store::Claim claim)
      : turn_(turn),
        job_(job),
        failures_(static_cast<int>(read_note(claim.tasks.front(), failures_note))),
        tasks_(std::move(claim)) {}

  Result run(Occasion occasion, const store::ExtractMemory& memory) {
    bury_rolled_back();
    connectors::TaskGroup group =
        decode_as_one(job_, memory, tasks_.claim().tasks, turn_.journal(),
                      [&](uint32_t line, const std::string& reason) { tasks_.bury(line, reason); });
    group.records = keep_lines(group.records, [&](uint32_t line) { return tasks_.is_done(line); });
    occasion.on_hold = [&](const Fenced& transaction, int64_t run) {
      for (const uint32_t line : living()) tasks_.task(line).progress = with_number({}, hold_note, run);
      store::save_progress(transaction, tasks_.claim());
    };
    occasion.shortfall = [&] {
      const size_t dead = tasks_.size() - living().size();
      return dead == 0 ? "" : counted(dead, "task") + " failed";
    };
    const std::unique_ptr<Source> source = task_source(std::move(group), tasks_.claim().tasks);
    // Another attempt at a task that a step cannot take would only hold the rest back.
    const Feed feed{source.get(),
                    [&](uint32_t line, const std::string& reason) { tasks_.bury(task_of(line), reason); }};
    Result result = living().empty() ? record_idle_run(turn_, occasion.run, occasion.shortfall)
                                     : synchronise(turn_, job_, occasion, feed);
    if (const std::vector<uint32_t> lines = living(); !lines.empty()) decide(result, lines);
    tasks_.report(turn_.journal());
    turn_.write([&](const Fenced& transaction) { tasks_.finish(transaction); });
    return result;
  }

 private:
  void bury_rolled_back() {
    std::map<int64_t, bool> is_rolled_back{{0, false}};
    for (uint32_t line = 1; line <= tasks_.size(); ++line) {
      const int64_t run = read_note(tasks_.task(line), hold_note);
      tasks_.task(line).progress.clear();
      if (!is_rolled_back.contains(run)) {
        const auto held = turn_.environment().store.get(store::find_run, run);
        is_rolled_back[run] = held && held->status == Status::rolled_back;
      }
      if (is_rolled_back[run]) tasks_.bury(line, fmt::format("run {} was rolled back", run));
    }
  }

  [[nodiscard]] std::vector<uint32_t> living() const {
    std::vector<uint32_t> lines(tasks_.size());
    std::iota(lines.begin(), lines.end(), 1);
    std::erase_if(lines, [&](uint32_t line) { return !tasks_.is_done(line); });
    return lines;
  }

  void decide(const Result& result, std::span<const uint32_t> lines) {
    const store::RunRecord& run = result.run;
    if (run.status == Status::held) return tasks_.hand_back_from(lines.front());
    if (has_a_failure(run)) {
      // They wait for as long as it takes. Those that come meanwhile join them, and so reach the loads that work.
      tasks_.hand_back_from(lines.front());
      if (turn_.is_called_off()) return;
      tasks_.task(lines.front()).progress = with_number({}, failures_note, failures_ + 1);
      return tasks_.delay(lines.front(), tasks_.claim().policy.wait_after(failures_ + 1));
    }
    for (const uint32_t line : result.unaccepted)
      tasks_.fail_alone(task_of(line), fmt::format("a load did not accept it. See `sluice log --run {}`", run.id));
  }

  Turn& turn_;
  const job::Job& job_;
  const int failures_;
  ClaimedTasks tasks_;
};

}  // namespace

Result synchronise_queue(Turn& turn, const job::Job& job, const Occasion& occasion) {
  constexpr size_t most_bytes = size_t{64} << 20;
  Claimer claimer(turn, job, occasion);
  std::optional<store::Claim> claim;
  store::JobState state;
  turn.write([&](const Fenced& transaction) {
    state = store::find_job(transaction.connection(), job.name);
    // Tasks wait while the job is held.
    claim = state.held_run == 0 ? claimer.next(transaction, job.queue()->batch, most_bytes) : std::nullopt;
  });
  if (!claim) return claimer.is_drain() ? record_idle_run(turn, occasion.run, occasion.shortfall) : Result{};
  claimer.begin_work();
  Result result = QueueSynchroniser(turn, job, std::move(*claim)).run(occasion, state.extract);
  result.has_more = result.run.status == Status::loaded && claimer.has_left_some();
  return result;
}

}  // namespace sluice::run
