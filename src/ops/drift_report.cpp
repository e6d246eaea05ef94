#include "ops/drift_report.h"

#include <array>

#include "base/text.h"
#include "formats/encoder.h"
#include "ops/json_objects.h"
#include "ops/json_parts.h"
#include "ops/json_reports.h"
#include "ops/review_part.h"

namespace sluice::ops {
namespace {

/// Each with a comma in front.
Buffer drifted_records(const Layout& layout, const Changes& changes) {
  const bool are_edited = changes.after.width() != 0;
  const auto keys = json_objects(layout.schema.project(layout.key), changes.before.project(layout.key));
  const auto expected = json_objects(layout.schema, changes.before);
  const auto found = are_edited ? json_objects(layout.schema, changes.after) : std::vector<std::string>();
  Buffer text;
  for (size_t row = 0; row < changes.size(); ++row) {
    text.append(fmt::format(R"(,{{"state":"{}","key":{},"expected":{},"found":{}}})", are_edited ? "edited" : "removed",
                            keys[row], expected[row], are_edited ? found[row] : "null"));
  }
  return text;
}

Json drift_json(const run::Drift& drift) {
  constexpr std::array<std::string_view, 4> states{"clean", "unreadable", "no_baseline", "failed"};
  const auto compared = [&](auto value) { return drift.state == run::Drift::State::compared ? Json(value) : Json(); };
  return {{"job", drift.job->name},
          {"name", drift.load->name},
          {"status", drift.has_drifted() ? "drifted" : states.at(static_cast<size_t>(drift.state))},
          {"error", or_null(drift.reason)},
          {"exists", compared(drift.exists)},
          {"baseline", compared(drift.records)},
          {"in_doubt", compared(drift.in_doubt)},
          {"edited", compared(drift.edited())},
          {"removed", compared(drift.removed())},
          {"others", compared(drift.survey.others)}};
}

}  // namespace

Review review_drift(store::Blobs& scratch, const run::Drift& drift) {
  const diff::ChangeSet& differences = drift.survey.differences;
  return review_part(scratch, differences, differences.all() - Bitmap::range(0, differences.first_update()), *drift.job,
                     drift.load->name);
}

void write_drift_json(store::Blobs& scratch, const std::string& job, std::span<const run::Drift> drifts, size_t most,
                      const run::Result* repair, const Write& write) {
  write(fmt::format(R"({{"job":{},"loads":[)", formats::json_string(job)));
  for (const run::Drift& drift : drifts) {
    write(fmt::format(R"({}{}"records":[)", &drift == drifts.data() ? "" : ",", unclosed(drift_json(drift))));
    if (drift.has_drifted()) {
      const Review review = review_drift(scratch, drift);
      const Review::Load& load = review.loads().front();
      size_t first_comma = 1;
      review.read(
          load, most, [&](const Changes& changes) { return drifted_records(load.changes.layout, changes); },
          [&](std::string_view text) { write(text.substr(std::exchange(first_comma, 0))); });
    }
    write("]}");
  }
  write(fmt::format("],\"repair\":{}}}\n", repair == nullptr ? "null" : trim(run_json(*repair))));
}

}  // namespace sluice::ops
