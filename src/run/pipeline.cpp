#include "run/pipeline.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "connectors/files/file_extract.h"
#include "job/read_zone.h"
#include "run/append_cursor.h"
#include "run/append_extract.h"
#include "run/append_queue.h"
#include "run/file_backlog.h"
#include "run/guard.h"
#include "run/load.h"
#include "run/snapshot.h"
#include "run/spare.h"
#include "run/synchronise_queue.h"
#include "run/take_files.h"
#include "run/take_messages.h"
#include "store/claims.h"

namespace sluice::run {
namespace {

using SharedSnapshot = std::shared_ptr<connectors::Snapshot>;

void extract_and_judge(Family::Member& member, const Occasion& occasion, const Feed& feed,
                       const SharedSnapshot& snapshot) {
  Session& session = member.session;
  Turn& turn = session.turn();
  store::RunRecord& run = session.run();
  Staging staging{turn.reading(run, *member.job, feed), turn.environment(), occasion.options, session.baselines(),
                  session.blobs()};
  staging.info.snapshot = snapshot;
  try {
    member.staged = occasion.stage(staging);
  } catch (const Error& error) {
    occasion.on_extract_fault(error);
    throw;
  }
  session.journal().info("extracted " + counted(run.extracted, "record"), member.job->extract.agent);
  turn.end_stage(run, "extract");
  spare_changes(staging, member.staged, occasion.is_approved);
  if (!occasion.is_approved) guard_changes(staging, member.staged);
  turn.end_stage(run, "guard");
  for (const store::Trip& trip : run.trips) {
    session.journal().record(log::Level::error, fmt::format("held at load \"{}\": {}", trip.load, trip.message),
                             member.job->find_load(trip.load)->agent);
  }
}

void extract_child(Family::Member& child, store::RunRecord& head, const Occasion& occasion,
                   const SharedSnapshot& snapshot) {
  Session& session = child.session;
  session.turn().set_timeout(child.job->timeout);
  session.turn().set_file(connectors::file_of(*child.job->extract.origin));
  session.begin({.command = head.command, .head_run = head.id});
  try {
    if (session.run().blocked_by != 0) fail("it has just been held by run {}", session.run().blocked_by);
    extract_and_judge(child, occasion, {}, snapshot);
  } catch (const Error& error) {
    fail("its child \"{}\" failed: {}", child.job->name, session.turn().explain(error));
  }
  pass_up_trips(session.run(), head);
}

void extract_family(Family& family, const Occasion& occasion, const Feed& feed) {
  Family::Member& head = family.head();
  std::vector<const job::Job*> jobs;
  for (const Family::Member& member : family.members()) jobs.push_back(member.job);
  const SharedSnapshot snapshot = snapshot_for(head.session.turn().environment().store, jobs);
  extract_and_judge(head, occasion, feed, snapshot);
  for (size_t index = 1; index < family.members().size(); ++index)
    extract_child(family.members()[index], head.session.run(), occasion, snapshot);
}

}  // namespace

void require_enabled(const job::Job& job) {
  if (!job.enabled) fail<UsageError>("job \"{}\" has enabled = false.", job.name);
  if (job.enabled_loads().empty()) fail<UsageError>("every load of job \"{}\" has enabled = false.", job.name);
}

Result run_job(const Environment& environment, const job::Job& job, const Options& options) {
  return run_job_for(environment, job,
                     {{.command = options.resend ? "resync" : "run", .parameters = options.parameters}, options});
}

Result run_job_for(const Environment& environment, const job::Job& job, Occasion occasion) {
  require_enabled(job);
  occasion.save_progress = [&](const store::Fenced&, const std::string& progress) { occasion.progress = progress; };
  await_migration(environment);
  Turn turn(
      environment, job.name,
      std::make_unique<store::Lease>(environment.store, lease_name(job), environment.lease, environment.hand_back));
  turn.on_start = occasion.on_start;
  // With no fleet, nobody else takes back what a killed process has left.
  if (job.key.empty() || job.queue() != nullptr) store::reclaim(environment.store);
  FileBacklog backlog;
  occasion.backlog = &backlog;
  Result result = take_turn(turn, job, occasion);
  while (result.has_more) result = take_turn(turn, job, occasion);
  return result;
}

std::string lease_name(const job::Job& job) {
  return runs_side_by_side(job) ? fmt::format("consumer {} {:x}", job.name, random_id())
                                : store::job_lease_name(job.name);
}

Result take_turn(Turn& turn, const job::Job& job, const Occasion& occasion) {
  require_enabled(job);
  turn.set_timeout(job.timeout);
  turn.set_file(connectors::file_of(*job.extract.origin));
  if (job.queue() != nullptr) return (job.key.empty() ? append_queue : synchronise_queue)(turn, job, occasion);
  if (job::topic_of(job) != nullptr) return take_messages(turn, job, occasion);
  if (job.extract.origin->files() != nullptr) return take_files(turn, job, occasion);
  if (!job.key.empty()) return synchronise(turn, job, occasion, {});
  return (job.extract.origin->has_cursor() ? append_cursor : append_extract)(turn, job, occasion);
}

Result synchronise(Turn& turn, const job::Job& job, const Occasion& occasion, const Feed& feed) {
  Family family(turn, &job);
  Family::Member& head = family.head();
  const Children children = occasion.alone ? Children{} : children_that_run(turn.environment(), job);
  for (const job::Job* child : children.running) family.add(child->name, child);

  std::vector<uint32_t> lines;
  Result result = family.perform([&] {
    head.session.begin(occasion.run, held_relative(turn.environment(), job));
    store::RunRecord& run = head.session.run();
    if (run.status == store::Status::blocked) return;

    extract_family(family, occasion, feed);
    if (!run.trips.empty())
      return family.hold([&](const store::Fenced& transaction) { occasion.on_hold(transaction, run.id); });

    const std::string shortfall = children.paused.empty() ? occasion.shortfall()
                                                          : "it ran without " + join(children.paused) +
                                                                ", which `job pause` or `undo` has paused";
    family.clear(occasion.is_approved,
                 [&](const store::Fenced& transaction) { occasion.on_clear(transaction, run.id); });
    load_family(family);
    family.finish(shortfall);
    for (size_t index = 0; feed.source != nullptr && index < head.staged.size(); ++index) {
      std::ranges::copy(lines_of_changes(head.session.blobs(), head.staged[index], head.unaccepted[index]),
                        std::back_inserter(lines));
    }
  });
  result.unaccepted = std::move(lines);
  return result;
}

}  // namespace sluice::run
