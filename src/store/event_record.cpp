#include "store/event_record.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/random.h"
#include "base/text.h"

namespace sluice::store {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t longest_text = 4000;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(printable(text, longest_text)); }

/// Without a fraction, which many a table's column would refuse.
std::string time_text(Instant instant) { return format_time(instant, "%Y-%m-%dT%H:%M:%SZ", "UTC"); }

std::string error_of(const RunRecord& run) {
  const auto broken = std::ranges::find_if(run.loads, [](const LoadRecord& load) { return !load.error.empty(); });
  if (!run.error.empty() || broken == run.loads.end()) return run.error;
  return fmt::format("load \"{}\": {}", broken->name, broken->error);
}

std::string reasons_of(const RunRecord& run) {
  if (run.status != Status::held) return "";
  std::vector<std::string> reasons;
  reasons.reserve(run.trips.size());
  for (const Trip& trip : run.trips) reasons.push_back(describe(trip));
  return join(reasons, "; ");
}

std::string outcome_of(const RunRecord& run) {
  if (run.status == Status::running) return "started";
  if (run.status == Status::held) return "is held: " + reasons_of(run);
  if (run.status == Status::blocked) return fmt::format("is blocked, as run {} is held", run.blocked_by);
  const std::string error = error_of(run);
  if (run.status == Status::failed) return "failed: " + error;
  const std::string counts =
      fmt::format("{} inserted, {} updated, {} deleted", with_commas(run.total(&LoadRecord::inserted)),
                  with_commas(run.total(&LoadRecord::updated)), with_commas(run.total(&LoadRecord::deleted)));
  if (run.status == Status::loaded) return "loaded: " + counts;
  return fmt::format("partly loaded: {}, {} rejected{}", counts, with_commas(run.total(&LoadRecord::rejected)),
                     error.empty() ? "" : "; " + error);
}

Json loads_of(const RunRecord& run) {
  Json loads = Json::array();
  for (const LoadRecord& load : run.loads) {
    if (run.status == Status::running) break;
    loads.push_back({{"name", load.name},
                     {"status", name_of(load.status)},
                     {"inserted", load.inserted},
                     {"updated", load.updated},
                     {"deleted", load.deleted},
                     {"rejected", load.rejected},
                     {"error", text_or_null(load.error)}});
  }
  return loads;
}

}  // namespace

std::string describe(const Trip& trip) {
  return fmt::format("{}{}: {}", trip.child.empty() ? "" : trip.child + ".", trip.load, trip.message);
}

std::string summary_of(const RunRecord& run) {
  constexpr size_t longest = 240;
  return printable(fmt::format("{} run {} {}", run.job, run.id, outcome_of(run)), longest);
}

std::string event_record(const RunRecord& run, std::string_view event, size_t most_bytes) {
  Json record{{"event", event},
              {"event_id", fmt::format("{}-{:016x}", run.id, random_id())},
              {"job", run.job},
              {"run", run.id},
              {"status", name_of(run.status)},
              {"time", time_text(std::max(run.started, run.finished))},
              {"started", time_text(run.started)},
              {"extracted", run.extracted},
              {"inserted", run.total(&LoadRecord::inserted)},
              {"updated", run.total(&LoadRecord::updated)},
              {"deleted", run.total(&LoadRecord::deleted)},
              {"rejected", run.total(&LoadRecord::rejected)},
              {"invalid", run.invalid},
              {"error", text_or_null(error_of(run))},
              {"summary", summary_of(run)},
              {"reasons", text_or_null(reasons_of(run))},
              {"params", run.parameters},
              {"counts", run.counts},
              {"loads", loads_of(run)}};
  const auto text = [&] { return record.dump(-1, ' ', false, Json::error_handler_t::replace); };
  if (std::string whole = text(); whole.size() <= most_bytes) return whole;
  for (const char* member : {"params", "counts", "loads"}) record[member] = nullptr;
  return text();
}

}  // namespace sluice::store
