#include <algorithm>

#include "base/text.h"
#include "cli/change_table.h"
#include "cli/decision.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "cli/signals.h"
#include "ops/drift_report.h"
#include "ops/follow_events.h"
#include "record/show_value.h"
#include "store/scratch_blobs.h"

namespace sluice::cli {
namespace {

using run::Drift;
using Drifts = std::span<const Drift>;

ChangeWords drift_words(const Layout& layout, const Changes& changes, size_t row) {
  if (changes.ops[row] != Op::update) return {"removed", "expected " + describe_values(layout, changes, row)};
  std::vector<std::string> edits;
  for (size_t index = 0; index < layout.schema.size(); ++index) {
    const Value expected = changes.before.at(row, index);
    const Value found = changes.after.at(row, index);
    if (expected == found) continue;
    edits.push_back(fmt::format("{}: expected {}, found {}", printable(layout.schema[index].name), show_value(expected),
                                show_value(found)));
  }
  return {"edited ", join(edits, "; ")};
}

std::string drift_summary(const Drift& drift) {
  const std::string name = drift.job->name + "." + drift.load->name;
  if (drift.state != Drift::State::compared) return fmt::format("{}: not checked: {}.\n", name, drift.reason);
  std::string text = fmt::format(
      "{}: {}{} of {}", name, drift.exists ? "" : "its destination is missing: ",
      drift.has_drifted()
          ? fmt::format("{} edited and {} removed,", with_commas(drift.edited()), with_commas(drift.removed()))
          : "no drift in any",
      counted(drift.records - drift.in_doubt, "record"));
  if (drift.in_doubt > 0) text += fmt::format("; {} more not compared, being in doubt", with_commas(drift.in_doubt));
  if (drift.survey.others > 0) text += fmt::format("; {} not from this load", with_commas(drift.survey.others));
  return text + ".\n";
}

void show_drift(store::Blobs& scratch, const Drift& drift, size_t most) {
  print(drift_summary(drift));
  if (!drift.has_drifted()) return;
  const ops::Review review = ops::review_drift(scratch, drift);
  print_changes(review, review.loads().front(), most, drift_words);
}

/// Without any drift, it is done only if a destination was compared, and none that should have been has failed.
Exit exit_without_drift(Drifts drifts) {
  const auto any_is = [&](Drift::State state) { return std::ranges::count(drifts, state, &Drift::state) > 0; };
  return any_is(Drift::State::compared) && !any_is(Drift::State::failed) ? Exit::done : Exit::failed;
}

bool has_left_protected(const run::Result& repair) {
  const auto has_spared = [](const store::RunRecord& run) { return run.total(&store::LoadRecord::spared) > 0; };
  return has_spared(repair.run) || std::ranges::any_of(repair.children, has_spared);
}

run::Result repair_all(Invocation& invocation, const job::Job& job, Drifts drifts, store::Blobs& scratch) {
  const run::Environment environment = invocation.environment();
  if (auto blocked = run::prepare_correction(environment, job, "repair")) return std::move(*blocked);
  const run::Correction repair = run::repair_drift(environment, job, drifts, scratch);
  if (repair.is_empty())
    fail("`protect` covers every record that has drifted, or it is waiting to be deleted, so nothing was repaired.");
  uint64_t edited = 0;
  uint64_t removed = 0;
  for (const Drift& drift : drifts) {
    edited += drift.edited();
    removed += drift.removed();
  }
  const std::string what = fmt::format("{} edited and {} removed", with_commas(edited), with_commas(removed));
  confirm(invocation, fmt::format("Send the expected values for the {}?", what));
  run::Result result;
  const Interruption interruption;
  ops::with_events(environment, [&] { result = repair.load(decider_of(invocation), "found " + what); });
  return result;
}

Exit report_drift(Invocation& invocation) {
  const job::Job& job = invocation.catalog().job(invocation.argument(0));
  if (job.key.empty()) fail<UsageError>("job \"{}\" has no key, so it has no baseline to compare with.", job.name);
  const auto most = invocation.limit(invocation.json() ? INT64_MAX : table_changes);
  const auto store = invocation.store_for_reading();
  store::ScratchBlobs scratch(*store);
  const run::Environment environment{
      .store = *store, .catalog = invocation.catalog(), .hand_back = Interruption::token()};
  const auto drifts =
      interruptibly([&] { return run::find_drift(environment, job, invocation.text("load"), scratch); });
  const bool has_drifted = std::ranges::any_of(drifts, &Drift::has_drifted);
  if (!invocation.json()) {
    for (const Drift& drift : drifts) show_drift(scratch, drift, most);
    flush_output();
  }

  std::optional<run::Result> repair;
  if (has_drifted && invocation.has("repair")) repair = repair_all(invocation, job, drifts, scratch);
  if (invocation.json()) {
    ops::write_drift_json(scratch, job.name, drifts, most, repair ? &*repair : nullptr, print);
  } else if (repair) {
    print("\n");
    report_run(invocation, *repair);
  }
  if (repair && exit_of(repair->run) != Exit::done) return exit_of(repair->run);
  return has_drifted && (!repair || has_left_protected(*repair)) ? Exit::drifted : exit_without_drift(drifts);
}

}  // namespace

Command drift_command() {
  return {"drift",
          {"JOB"},
          "Read the destinations, and report the records that others have edited or removed",
          with_decider_options({{"load", "NAME", "Only this load"},
                                {"limit", "N", "Show this many edited and removed records of each load"},
                                {"repair", "", "Send the baseline's values for those records"},
                                yes_option()}),
          report_drift};
}

}  // namespace sluice::cli
