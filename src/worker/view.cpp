#include "worker/view.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/queue/queue_agent.h"
#include "store/controls.h"
#include "store/migrations.h"
#include "store/outdated.h"
#include "store/triggers.h"

namespace sluice::worker {

std::string queue_of(const job::Job& job) {
  if (job.kind != job::JobKind::realtime) return store::trigger_queue(job.name);
  // For a topic, only a name that the crew knows the work by.
  return job.queue() == nullptr ? "messages\n" + job.name : job.queue()->queue;
}

std::shared_ptr<const View> Viewer::current() const {
  const std::lock_guard lock(mutex_);
  return view_;
}

std::shared_ptr<const View> Viewer::at_revision(sql::Connection& connection, int64_t revision) {
  const auto view = current();
  return view->fleet.revision >= revision ? view : refresh(connection);
}

std::shared_ptr<const View> Viewer::refresh(sql::Connection& connection,
                                            const std::shared_ptr<const job::Catalog>& registered) {
  const std::lock_guard turn(refreshing_);
  const auto last = current();
  // The revision is read first, so that a change after it is never missed.
  auto view = std::make_shared<View>(View{registered ? registered : last->catalog, store::read_fleet(connection)});
  if (!last || last->fleet.revision != view->fleet.revision || last->fleet.migrating) {
    store::stored_version(connection);
    std::vector<std::string> paused;
    for (const store::JobControls& controls : store::list_controls(connection)) {
      if (controls.paused) paused.push_back(controls.job);
    }
    std::ranges::sort(paused);
    paused_ = std::move(paused);
  }

  std::vector<store::WorkerRecord> live = store::list_workers(connection);
  std::erase_if(live, [&](const store::WorkerRecord& worker) { return worker.id != worker_ && !worker.is_live(); });
  size_t peers = 0;
  for (const store::WorkerRecord& worker : live) {
    if (worker.id == worker_) {
      view->told_to_drain = worker.told_to_drain;
      view->rank = peers;
    }
    peers += worker.role != "leader" && worker.report.state == "working" && worker.pools == options_.pools ? 1 : 0;
  }
  view->peers = std::max<size_t>(peers, 1);
  find_definitions(connection, live, *view);
  choose_jobs(*view);

  const std::lock_guard lock(mutex_);
  return view_ = std::move(view);
}

void Viewer::find_definitions(sql::Connection& connection, std::span<const store::WorkerRecord> live, View& view) {
  std::vector<int64_t> configs;
  for (const store::WorkerRecord& worker : live) {
    if (worker.is_live()) configs.push_back(worker.config);
  }
  std::ranges::sort(configs);
  configs.erase(std::ranges::unique(configs).begin(), configs.end());
  configs.push_back(view.catalog->hash);
  if (configs != live_configs_) {
    auto newest = std::make_shared<const std::vector<store::Definition>>(store::newest_definitions(connection, live));
    std::vector<std::string> outdated =
        store::outdated_jobs(store::definitions_of(connection, view.catalog->hash), *newest);
    if (outdated != outdated_ && !outdated.empty()) {
      log::write(log::Level::warning,
                 "a live worker has a newer definition of these jobs, so this one leaves them alone: " +
                     printable(join(outdated), 1000));
    }
    live_configs_ = std::move(configs);
    newest_ = std::move(newest);
    outdated_ = std::move(outdated);
  }
  view.newest = newest_;
}

void Viewer::choose_jobs(View& view) const {
  if (options_.role == Role::leader || view.told_to_drain || view.fleet.migrating) return;
  for (const job::Job* job : view.catalog->jobs_and_handlers()) {
    if (!job->enabled || job->enabled_loads().empty() || std::ranges::count(options_.pools, job->pool) == 0) continue;
    if (std::ranges::binary_search(paused_, job->name) || std::ranges::binary_search(outdated_, job->name)) continue;
    view.jobs[queue_of(*job)] = job;
    if (job->kind == job::JobKind::realtime && job->queue() == nullptr) view.topic_jobs.push_back(job);
    // Approvals come as triggers, even for a realtime job.
    if (!job->key.empty()) view.jobs[store::trigger_queue(job->name)] = job;
  }
}

}  // namespace sluice::worker
