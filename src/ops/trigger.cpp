#include "ops/trigger.h"

#include "base/text.h"
#include "ops/store_access.h"
#include "run/pipeline.h"
#include "store/controls.h"
#include "store/live_fleet.h"

namespace sluice::ops {
namespace {

void check_request(const job::Catalog& catalog, const store::TriggerRequest& request) {
  const job::Job& job = catalog.job(request.job);
  run::require_enabled(job);
  if (job.kind == job::JobKind::realtime) {
    fail<UsageError>("job \"{}\" is realtime: workers take its {}.", job.name,
                     job.queue() == nullptr ? "topic's messages as they come"
                                            : "tasks as they come. Add some with `sluice enqueue`");
  }
  if (request.slot.size() > most_slot_bytes || printable(request.slot) != request.slot)
    fail<UsageError>("a slot is one line of text, of up to {} bytes.", most_slot_bytes);
  if (!request.parameters.empty()) (void)catalog.job_with(job.name, request.parameters);
}

}  // namespace

std::vector<std::string> obstacles(sql::Connection& connection, const store::RunRecord& run) {
  std::vector<std::string> warnings;
  if (run.status == store::Status::queued && store::find_controls(connection, run.job).paused)
    warnings.push_back(fmt::format("job \"{0}\" is paused, and will not run until `sluice job resume {0}`.", run.job));
  const store::LiveFleet fleet = store::LiveFleet::read(connection);
  // A draining worker still finishes the run that it has.
  if (run.status != store::Status::queued && !fleet.empty()) return warnings;
  if (const std::string reason = fleet.why_untaken(run.job); !reason.empty())
    warnings.push_back(fmt::format("job \"{}\" must wait: {}.", run.job, reason));
  return warnings;
}

store::RunRecord require_run(sql::Connection& connection, int64_t id) {
  auto run = store::find_run(connection, id);
  if (!run) fail("the store no longer has run {}.", id);
  return std::move(*run);
}

TriggerResult trigger(store::Database& store, const job::Catalog& catalog, const std::string& job,
                      const Parameters& parameters, const std::string& slot) {
  const store::TriggerRequest request{.job = job, .parameters = parameters, .slot = slot};
  check_request(catalog, request);
  TriggerResult result;
  transact_once(store, "the run may have been queued. See `sluice runs`; with a slot, it is safe to trigger again.",
                [&](sql::Connection& transaction) { result.triggered = store::add_trigger(transaction, request); });

  const store::Trigger& added = result.triggered.trigger;
  try {
    store.use([&](sql::Connection& connection) {
      result.run = require_run(connection, added.run);
      if (!added.ended) result.warnings = obstacles(connection, result.run);
    });
  } catch (const sql::SqlError& error) {
    if (result.triggered.how == store::Triggered::How::repeated) throw;
    // The trigger stands, so a failure here would make the caller ask for a second run.
    result.run = {.id = added.run,
                  .job = job,
                  .command = request.command,
                  .status = store::Status::queued,
                  .started = now(),
                  .parameters = parameters};
    result.warnings = {fmt::format("the run is queued, but then {}", error.what())};
  }
  return result;
}

store::RunRecord run_of_trigger(sql::Connection& connection, int64_t trigger) {
  return require_run(connection, store::find_trigger(connection, trigger).run);
}

std::optional<store::RunRecord> await_trigger(store::Database& store, int64_t trigger,
                                              std::optional<Milliseconds> patience,
                                              const std::function<void(const std::string&)>& warn) {
  constexpr std::chrono::seconds between_warnings{3};
  std::optional<store::RunRecord> last;
  Stopwatch since_warning;
  const auto look = [&](sql::Connection& connection) {
    const store::Trigger state = store::find_trigger(connection, trigger);
    if (state.ended) {
      last = require_run(connection, state.run);
    } else if (warn && since_warning.elapsed() > between_warnings) {
      since_warning = {};
      if (state.retries > 0) warn(fmt::format("attempt {} failed, and run {} tries again.", state.retries, state.run));
      for (const std::string& warning : obstacles(connection, require_run(connection, state.run))) warn(warning);
    }
  };
  for (Poller poller(store);;) {
    poller.ask(look);
    const Milliseconds left = patience.value_or(Milliseconds::max()) - poller.elapsed();
    if (last || left.count() <= 0) return last;
    poller.rest(left);
  }
}

}  // namespace sluice::ops
