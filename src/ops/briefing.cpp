#include "ops/briefing.h"

#include <algorithm>

#include "base/secret.h"
#include "base/text.h"
#include "ops/json_parts.h"
#include "ops/json_reports.h"
#include "run/held_runs.h"

namespace sluice::ops {
namespace {

std::vector<Briefing::Choice> choices_for(store::Database& store, const store::RunRecord& head,
                                          const run::Explanation& explanation) {
  uint64_t deletes = 0;
  uint64_t others = 0;
  const std::vector<store::RunRecord> family = run::with_descendants(store, nullptr, head);
  for (const store::RunRecord& member : family) {
    for (const store::LoadRecord& load : member.loads) {
      deletes += load.deleted;
      others += load.inserted + load.updated;
    }
  }
  // Under new keys, the inserts without the deletes would double the records.
  const bool has_new_keys = std::ranges::count(head.trips, "key", &store::Trip::rule) != 0 ||
                            std::ranges::any_of(explanation.points, [](const run::Explanation::Point& point) {
                              return point.finding.kind == "new_keys";
                            });
  const std::string pinned = fmt::format("{} --run {}", head.job, head.id);
  const std::string_view whose = family.size() > 1 ? "the family's" : "the run's";
  std::vector<Briefing::Choice> choices{{"sluice approve " + pinned, fmt::format("loads all {} changes", whose)}};
  if (deletes > 0 && others > 0 && !has_new_keys)
    choices.push_back(
        {"sluice approve " + pinned + " --skip-deletes", "loads all but the " + counted(deletes, "delete")});
  choices.push_back({"sluice rollback " + pinned, "discards them all"});
  return choices;
}

Json quote_json(const safeguard::Quote& quote) { return quote.text ? Json(scrub(*quote.text)) : Json(); }

Json example_json(const safeguard::Example& example) {
  Json json{{example.becomes ? "before" : "value", quote_json(example.value)}};
  if (example.becomes) json["after"] = quote_json(*example.becomes);
  if (example.count > 0) json["count"] = example.count;
  return json;
}

Json point_json(const run::Explanation::Point& point) {
  const safeguard::Finding& finding = point.finding;
  return {{"kind", finding.kind},
          {"text", finding.text},
          {"job", or_null(point.job)},
          {"loads", point.loads},
          {"column", or_null(finding.column)},
          {"changes", finding.count},
          {"estimate", finding.is_estimate},
          {"values", array_of(finding.examples, example_json)}};
}

void add_explanation(Json& json, const run::Explanation& explanation) {
  json["explanation"] = array_of(explanation.points, point_json);
  json["changed_columns"] = array_of(explanation.columns, [](const run::Explanation::ChangedColumn& column) {
    return Json{{"job", column.job}, {"load", column.load}, {"column", column.column}, {"updates", column.updates}};
  });
}

}  // namespace

std::string Briefing::reasons_heading() const {
  return fmt::format("Why {} {} held", run.head_run == 0 ? "it" : "its family",
                     run.status == store::Status::held ? "is" : "was");
}

std::string Briefing::decision() const {
  if (run.decided_by.empty()) return "";
  std::string text = printable(run::describe_decision(run)) + (run.decision_reason.empty() ? "." : "");
  text.front() = static_cast<char>(text.front() - 'a' + 'A');
  const uint64_t left = run.total(&store::LoadRecord::unapproved);
  return left == 0 ? text : fmt::format("{} (Not approved: {}.)", text, counted(left, "change"));
}

std::vector<std::string> Briefing::findings() const {
  std::vector<std::string> sentences;
  if (std::ranges::all_of(explanation.points, [](const auto& point) { return point.loads.empty(); }))
    sentences.emplace_back("No pattern stands out in the data.");
  for (const run::Explanation::Point& point : explanation.points) sentences.push_back(point.in_words());
  return sentences;
}

Briefing brief(store::Database& store, const store::Blobs& blobs, const job::Catalog& catalog,
               const store::RunRecord& run, std::span<const store::RunRecord> covered) {
  Briefing briefing{.run = run, .explanation = run::explain(store, blobs, &catalog, covered, true)};
  const store::RunRecord head = run.head_run == 0 ? run : store.get(store::find_run, run.head_run).value_or(run);
  for (const store::Trip& trip : head.trips) {
    const std::string& job = trip.child.empty() && head.id != run.id ? head.job : trip.child;
    briefing.reasons.push_back(fmt::format("{}{}{}: {}.", job, job.empty() ? "" : ".", trip.load, trip.message));
  }
  if (run.status == store::Status::held)
    briefing.choices = choices_for(store, head.status == store::Status::held ? head : run, briefing.explanation);
  return briefing;
}

std::string briefing_json(const Briefing& briefing) {
  Json json = record_json(briefing.run);
  add_explanation(json, briefing.explanation);
  return line(json);
}

std::string plan_json(const run::Result& plan, const run::Explanation* explanation) {
  Json json = Json::parse(run_json(plan));
  if (explanation != nullptr) add_explanation(json, *explanation);
  return compact(json);
}

}  // namespace sluice::ops
