#include "cli/hold_decision.h"

#include <algorithm>

#include "cli/decision.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "cli/signals.h"
#include "ops/follow_events.h"
#include "ops/json_reports.h"
#include "run/explanation.h"

namespace sluice::cli {
namespace {

std::string describe_ruling(Invocation& invocation, const ops::Ruling& ruling) {
  std::string counts;
  std::string reasons;
  for (const store::RunRecord& held : ruling.runs) {
    counts += describe_counts(held);
    // A head speaks for its children.
    if (std::ranges::count(ruling.runs, held.head_run, &store::RunRecord::id) != 0) continue;
    reasons += describe_trips(held);
    for (const std::string& sentence :
         run::explain_in_words(invocation.store(), invocation.catalog_if_any(), held, true))
      reasons += "  " + sentence + "\n";
  }
  return counts + "\n" + reasons + "\n";
}

}  // namespace

std::vector<Option> with_hold_options(std::vector<Option> own) {
  own.push_back({"run", "ID", "Refuse unless this is the run that is held; repeat it for several jobs"});
  own.push_back({"child", "", "Decide on a child alone, and leave the rest of its family held"});
  own.push_back(yes_option());
  return with_decider_options(std::move(own));
}

run::Decision decision_of(const Invocation& invocation) {
  const auto [by, reason] = decider_of(invocation);
  return {invocation.numbers("run"), by, reason, invocation.has("child")};
}

run::Environment deciding_environment(Invocation& invocation) {
  static const job::Catalog no_config;
  for (const std::string& job : invocation.arguments()) invocation.known_job(job);
  const job::Catalog* catalog = invocation.catalog_if_any();
  return {.store = invocation.store(),
          .catalog = catalog == nullptr ? no_config : *catalog,
          .hand_back = Interruption::token()};
}

void confirm_rulings(Invocation& invocation, std::span<const ops::Ruling> rulings,
                     const std::function<std::string(const ops::Ruling&)>& consequence, const std::string& question) {
  if (!should_ask(invocation)) return;
  std::string text;
  for (const ops::Ruling& ruling : rulings) text += describe_ruling(invocation, ruling) + consequence(ruling);
  if (ask(text + question)) return;
  if (rulings.front().is_sequel) fail("nothing was done.");
  fail("nothing was done, and {} still held.",
       rulings.size() == 1 ? fmt::format("job \"{}\" is", rulings.front().job) : "the jobs are");
}

Exit report_rulings(const Invocation& invocation, const run::Environment& environment,
                    std::span<const ops::Ruling> rulings, const std::function<run::Result(const ops::Ruling&)>& act) {
  std::vector<run::Result> results;
  const Interruption interruption;
  ops::with_events(environment, [&] {
    results = ops::carry_out(rulings, act);
    if (invocation.json()) {
      print(results.size() == 1 ? ops::run_json(results.front()) : ops::runs_json(results));
    } else {
      for (const run::Result& result : results)
        print((&result == results.data() ? "" : "\n") + describe_run(result.run, result.children));
    }
    flush_output();
  });
  return worst_exit(results);
}

}  // namespace sluice::cli
