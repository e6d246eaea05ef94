#include "run/take_messages.h"

#include <algorithm>

#include "run/append_cursor.h"
#include "run/session.h"
#include "zone/consumer.h"
#include "zone/reader.h"
#include "zone/spans.h"

namespace sluice::run {
namespace {

/// Each load has a cursor of its own, and the queue follows the one that is furthest behind.
Result append_messages(Turn& turn, const job::Job& job, const Occasion& occasion) {
  Result result = append_cursor(turn, job, occasion);
  if (result.run.status == store::Status::failed) return result;
  zone::MessageId settled = zone::no_end;
  for (const job::Load& load : job.loads) {
    const auto cursor = find_cursor(turn.environment().store, job, load);
    // One that is disabled for a while goes on from where it was.
    if (!cursor && !load.enabled) continue;
    settled = std::min(settled, cursor ? zone::Checkpoint::decode(cursor->checkpoint).settled() : 0);
  }
  turn.write([&](const store::Fenced& transaction) { zone::consume(transaction.connection(), job.name, settled); });
  return result;
}

}  // namespace

bool awaits_first_record(store::Database& store, const job::Job& job) {
  const store::RunRecord run{.job = job.name, .extract = store.get(store::find_job, job.name).extract};
  if (!run.extract.columns.empty()) return false;
  try {
    // A job's message always has its record, which spares a pass over the whole queue.
    const zone::Config no_subscribers;
    const zone::Packet head = zone::Reader(store, no_subscribers).peek(zone::queue_of_job(job.name), {});
    if (!head.messages.empty() && zone::job_named_by(head.messages.front().publisher)) return false;
    return peek_at_messages(store, job, run)->schema().empty();
  } catch (const Error&) {
    // The run meets it again, and records it.
    return false;
  }
}

Result take_messages(Turn& turn, const job::Job& job, const Occasion& occasion) {
  if (job.key.empty()) return append_messages(turn, job, occasion);
  if (awaits_first_record(turn.environment().store, job))
    return record_idle_run(turn, occasion.run, occasion.shortfall);
  return synchronise(turn, job, occasion, {});
}

void consume_messages(const store::Fenced& transaction, const store::RunRecord& run) {
  if (std::ranges::all_of(run.loads, can_clear))
    zone::consume(transaction.connection(), run.job, zone::Checkpoint::decode(run.extract.checkpoint).settled());
}

std::unique_ptr<Source> peek_at_messages(store::Database& store, const job::Job& job, const store::RunRecord& run) {
  connectors::RunInfo info = info_of(run, job);
  info.store = &store;
  return job.extract.origin->open({info, {}, job.key.empty() ? peek_at_cursor(store, job) : run.extract.checkpoint});
}

}  // namespace sluice::run
