#include "run/held_runs.h"

#include <algorithm>

#include "store/corrections.h"

namespace sluice::run {
namespace {

using HeldRuns = std::vector<store::RunRecord>;

/// Oldest first, so the head of a family comes before its children.
HeldRuns every_held_run(sql::Connection& connection) {
  HeldRuns held;
  for (const store::JobState& job : store::list_jobs(connection)) {
    if (job.held_run != 0) held.push_back(store::find_run(connection, job.held_run).value());
  }
  std::ranges::sort(held, {}, &store::RunRecord::id);
  return held;
}

/// The job at which decisions on `job` are made: the top of its family now or, failing that, when it was held.
std::string deciding_job(const job::Catalog& catalog, const HeldRuns& held, const std::string& job) {
  const auto known = catalog.jobs.find(job);
  if (known != catalog.jobs.end() && !known->second.parent.empty()) return catalog.root_of(known->second).name;
  const auto own = std::ranges::find(held, job, &store::RunRecord::job);
  if (own == held.end()) return job;
  const auto head = std::ranges::find(held, own->head_run, &store::RunRecord::id);
  if (head != held.end()) return deciding_job(catalog, held, head->job);
  return catalog.jobs.empty() ? own->decided_at() : job;
}

HeldRuns held_at_or_below(const job::Catalog& catalog, const HeldRuns& held, const std::string& job) {
  std::vector<std::string> family{job};
  if (catalog.jobs.contains(job)) {
    for (const job::Job* member : catalog.family_of(catalog.job(job))) family.push_back(member->name);
  }
  const auto place = [&](const store::RunRecord& run) { return std::ranges::find(family, run.job); };
  HeldRuns covered;
  for (const store::RunRecord& run : held) {
    const bool has_left = !catalog.jobs.contains(run.job) && run.root == job;
    if (place(run) != family.end() || has_left || std::ranges::count(covered, run.head_run, &store::RunRecord::id) != 0)
      covered.push_back(run);
  }
  std::ranges::stable_sort(covered, {}, place);
  return covered;
}

/// " Run 12 was approved by ann.", for the first of them of which that can be said.
std::string earlier_decision(store::Database& store, std::span<const int64_t> runs) {
  for (const int64_t id : runs) {
    const auto run = store.get(store::find_run, id);
    if (run && !decision_on(*run).empty()) return " " + decision_on(*run);
  }
  return {};
}

std::string_view verb_of_decision(const store::RunRecord& run) {
  if (store::is_correction(run)) return run.command;
  return run.status == store::Status::rolled_back ? "rolled back" : "approved";
}

}  // namespace

std::string describe_decision(const store::RunRecord& run) {
  if (run.decided_by.empty()) return {};
  return fmt::format("{} by {}{}{}", verb_of_decision(run), run.decided_by, run.decision_reason.empty() ? "" : ": ",
                     run.decision_reason);
}

std::string decision_on(const store::RunRecord& run) {
  if (run.decided_by.empty()) return {};
  return fmt::format("Run {} was {} by {}.", run.id, verb_of_decision(run), run.decided_by);
}

std::vector<store::RunRecord> held_runs(const Environment& environment, const std::string& job, bool child,
                                        std::span<const int64_t> reviewed) {
  const job::Catalog& catalog = environment.catalog;
  const HeldRuns held = environment.store.get(every_held_run);
  HeldRuns covered = held_at_or_below(catalog, held, job);
  const std::string top = deciding_job(catalog, held, job);
  if (top != job && !child) {
    fail<UsageError>(
        "job \"{0}\" is in the family of \"{1}\", whose jobs are decided together. Name \"{1}\" instead, or add "
        "--child to decide on \"{0}\" alone.",
        job, top);
  }
  if (child) std::erase_if(covered, [&](const store::RunRecord& run) { return run.job != job; });
  if (covered.empty()) fail("job \"{}\" is not held.{}", job, earlier_decision(environment.store, reviewed));
  if (child && top == job && covered.front().root.empty())
    fail<UsageError>("job \"{}\" has no parent, so --child is not for it.", job);
  return covered;
}

void require_reviewed(store::Database& store, std::span<const store::RunRecord> held,
                      std::span<const int64_t> reviewed) {
  if (reviewed.empty()) return;
  std::vector<int64_t> heads;
  std::vector<int64_t> strays;
  for (const int64_t id : reviewed) {
    const auto run = std::ranges::find_if(held, [&](const auto& each) { return each.id == id || each.head_run == id; });
    run == held.end() ? strays.push_back(id) : heads.push_back(run->top_run());
  }
  for (const store::RunRecord& run : held) {
    if (std::ranges::count(heads, run.top_run()) != 0) continue;
    fail("job \"{}\" is held by run {}, {}. Review that one first.{}", run.job, run.id,
         strays.empty() ? "which no --run names" : fmt::format("not run {}", strays.front()),
         earlier_decision(store, strays));
  }
  if (!strays.empty())
    fail("run {} is not among the held runs that this would decide.{}", strays.front(),
         earlier_decision(store, strays));
}

}  // namespace sluice::run
