#include "base/text.h"
#include "cli/hold_decision.h"
#include "cli/output.h"
#include "ops/sent_approval.h"
#include "store/live_fleet.h"
#include "store/open.h"

namespace sluice::cli {
namespace {

run::Result load_on_worker(const run::Environment& environment, const ops::Ruling& ruling, Milliseconds patience) {
  ops::SentApproval sent(environment.store, ruling);
  for (const Stopwatch watch;; sent.rest(patience - watch.elapsed())) {
    if (auto result = sent.look()) return std::move(*result);
    if (environment.hand_back.stop_requested() || watch.elapsed() >= patience) break;
  }
  const std::string_view cause =
      environment.hand_back.stop_requested() ? "this was interrupted" : "--timeout has passed";
  if (sent.withdraw("it was withdrawn."))
    fail("{} before a worker took the approval, so it is withdrawn, and job \"{}\" is still held.", cause, ruling.job);
  if (auto result = sent.look()) return std::move(*result);
  fail("{0}, but a worker has the approval and goes on. See `sluice runs {1}`; `sluice job cancel {1}` stops it.",
       cause, ruling.job);
}

std::string describe_portions(const ops::Ruling& ruling) {
  if (ruling.is_sequel) return "To load now: what has not arrived of these approved changes.\n\n";
  Table loaded;
  Table deferred;
  Table left;
  for (const run::Portion& portion : ruling.portions) {
    const std::string name = fmt::format("  {}.{}", portion.job, portion.load);
    loaded.push_back({name, run::counts_in_words(portion.loaded)});
    if (!portion.deferred.empty()) deferred.push_back({name, counted(portion.deferred.count(), "delete")});
    if (!portion.unapproved.empty()) left.push_back({name, run::counts_in_words(portion.left)});
    if (!portion.note.empty()) left.back().push_back("(" + portion.note + ")");
  }
  std::string text = fmt::format("To load now{}:\n{}", ruling.goes_to_worker ? ", on a worker" : "", aligned(loaded));
  if (!deferred.empty())
    text += fmt::format("To load from {} on:\n{}", printable(ruling.decision.defer_deletes), aligned(deferred));
  if (!left.empty()) text += "Not to load, and to be judged again by the next run:\n" + aligned(left);
  return text + "\n";
}

run::Decision approval_of(const Invocation& invocation) {
  run::Decision decision = decision_of(invocation);
  // An unset variable in a script must not approve everything.
  for (const char* option : {"where", "defer-deletes"}) {
    if (invocation.texts(option).size() > 1) fail<UsageError>("give --{} only once.", option);
    if (invocation.has(option) && trim(invocation.text(option)).empty()) fail<UsageError>("--{} is empty.", option);
  }
  decision.skip_deletes = invocation.has("skip-deletes");
  decision.where = invocation.text("where");
  decision.defer_deletes = invocation.text("defer-deletes");
  return decision;
}

/// Throws the config's faults unless workers load every job. It creates no store.
void require_config_or_fleet(Invocation& invocation) {
  if (invocation.catalog_if_any() != nullptr) return;
  const store::LiveFleet fleet = store::open_for_reading(invocation.store_url())->get(store::LiveFleet::read);
  if (fleet.empty() || invocation.has("here")) invocation.catalog();
  for (const std::string& job : invocation.arguments()) {
    if (fleet.newest(invocation.known_job(job)) == nullptr) invocation.catalog();
  }
}

Exit approve(Invocation& invocation) {
  const run::Decision decision = approval_of(invocation);
  const Milliseconds patience = invocation.duration("timeout", Milliseconds::max());
  require_config_or_fleet(invocation);
  const run::Environment environment = deciding_environment(invocation);
  const std::vector<ops::Ruling> rulings =
      ops::prepare_approvals(environment, invocation.arguments(), decision, invocation.has("here"));
  confirm_rulings(invocation, rulings, describe_portions, "Approve this?");
  return report_rulings(invocation, environment, rulings, [&](const ops::Ruling& ruling) {
    if (environment.hand_back.stop_requested()) fail("this was interrupted, so job \"{}\" is still held.", ruling.job);
    if (ruling.goes_to_worker) return load_on_worker(environment, ruling, patience);
    return run::approve(environment, environment.catalog.job(ruling.job), ruling.decision);
  });
}

}  // namespace

Command approve_command() {
  return {"approve",
          {"JOB..."},
          "Load the held changes, exactly as they were found, or a part of them",
          with_hold_options({{"skip-deletes", "", "Only the inserts and updates; the rest comes up again"},
                             {"where", "EXPR", "Only the changes that meet this condition; the rest comes up again"},
                             {"defer-deletes", "DATE", "Load the deletes only from this day on, as 2027-07-01"},
                             {"here", "", "Load in this process, even if a worker could"},
                             {"timeout", "DURATION", "Stop waiting for a worker after this long, and exit 1"}}),
          approve};
}

}  // namespace sluice::cli
