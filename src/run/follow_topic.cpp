#include "run/follow_topic.h"

#include <algorithm>

#include "run/append_cursor.h"
#include "run/outcome.h"
#include "run/take_messages.h"
#include "zone/consumer.h"
#include "zone/spans.h"

namespace sluice::run {
namespace {

/// Whether some load has yet to be offered a message up to `newest`.
bool lags_behind(store::Database& store, const job::Job& job, const zone::AgentState& queue, zone::MessageId newest) {
  if (queue.acknowledged.events >= newest) return false;
  // Without a key, the queue also keeps what a load has refused.
  return !job.key.empty() || std::ranges::any_of(job.enabled_loads(), [&](const job::Load* load) {
    const auto cursor = find_cursor(store, job, *load);
    return !cursor || zone::Checkpoint::decode(cursor->checkpoint).through < newest;
  });
}

zone::AgentState read_queue_of(store::Database& store, const job::Job& job) {
  return store.get(zone::find_agent, zone::queue_of_job(job.name));
}

bool is_time_to_retry(const store::RunRecord& run) {
  constexpr std::chrono::seconds after_failure{5};
  constexpr std::chrono::seconds after_refusal{60};
  if (has_a_failure(run)) return now() - run.finished >= after_failure;
  // If its process is alive, that has the lease.
  if (run.status == store::Status::running) return true;
  return run.status == store::Status::partial && now() - run.finished >= after_refusal;
}

}  // namespace

bool is_topic_due(store::Database& store, const job::Job& job) {
  if (store.get(store::find_job, job.name).held_run != 0) return false;
  const zone::AgentState queue = read_queue_of(store, job);
  if (lags_behind(store, job, queue, queue.newest.events)) return job.key.empty() || !awaits_first_record(store, job);
  return std::ranges::any_of(store.get(store::list_runs, job.name, 1), is_time_to_retry);
}

Found follow_topic(Turn& turn, const job::Job& job, const Occasion& occasion) {
  store::Database& store = turn.environment().store;
  if (!store.get(occasion.supervisor.may_claim) || !is_topic_due(store, job)) return Found::nothing;
  occasion.supervisor.on_claim();
  const zone::MessageId newest = read_queue_of(store, job).newest.events;
  const store::RunRecord run = take_turn(turn, job, occasion).run;
  return has_a_failure(run) || lags_behind(store, job, read_queue_of(store, job), newest) ? Found::trouble
                                                                                          : Found::work;
}

}  // namespace sluice::run
