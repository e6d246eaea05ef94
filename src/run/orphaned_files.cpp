#include "run/orphaned_files.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "run/latest_run.h"
#include "store/sweeper.h"

namespace sluice::run {
namespace {

/// How many of the job's loads write where `former` last did. Nothing if that is not known.
std::optional<size_t> count_shared_places(store::Database& store, const job::Job& job, const std::string& former) {
  const auto last = find_latest_run(store, former, [](const store::RunRecord& run) { return !run.loads.empty(); });
  if (!last) return {};
  return std::ranges::count_if(job.enabled_loads(), [&](const job::Load* load) {
    return std::ranges::count(last->loads, load->known_place(), &store::LoadRecord::place) != 0;
  });
}

}  // namespace

std::vector<store::FileRecord> find_orphaned_files(const Environment& environment, const job::Job& job,
                                                   std::span<const connectors::FileEntry> unknown) {
  const auto owners = environment.store.get(
      [](sql::Connection& connection) { return store::names_in(connection, "sluice_files", "job"); });
  FileRecords newest;
  for (const std::string& former : owners) {
    if (environment.catalog.jobs.contains(former)) continue;
    const FileRecords records = read_file_records(environment.store, former);
    std::vector<store::FileRecord> known;
    for (const connectors::FileEntry& entry : unknown) {
      const auto found = records.find(entry.path);
      if (found != records.end()) known.push_back(found->second);
    }
    if (known.empty()) continue;
    const std::optional<size_t> shared = count_shared_places(environment.store, job, former);
    if (shared == 0U) continue;
    if (shared != job.enabled_loads().size()) {
      fail(
          "job \"{0}\", which has left the config, has taken {1} before, and some of this job's loads may have those "
          "records. Run once with only the loads that it had, or `sluice job forget {0}` to append every file again",
          former, printable(known.front().path));
    }
    for (const store::FileRecord& record : known) {
      if (store::FileRecord& kept = newest[record.path]; kept.at <= record.at) kept = record;
    }
  }
  std::vector<store::FileRecord> taken;
  taken.reserve(newest.size());
  for (auto& entry : newest) taken.push_back(std::move(entry.second));
  return taken;
}

}  // namespace sluice::run
