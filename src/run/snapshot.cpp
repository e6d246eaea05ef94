#include "run/snapshot.h"

#include <utility>
#include <vector>

#include "connectors/files/file_extract.h"
#include "connectors/files/snapshot.h"
#include "store/jobs.h"

namespace sluice::run {

std::shared_ptr<connectors::Snapshot> snapshot_for(store::Database& store, std::span<const job::Job* const> jobs) {
  // Each with its job, if it is that job's own extract.
  std::vector<std::pair<const connectors::SingleFile*, const job::Job*>> files;
  for (const job::Job* job : jobs) {
    for (size_t node = 0; node < job->nodes.size() && job->nodes[node].is_extract(); ++node) {
      const job::Extract& extract = job->extract_at(node);
      const auto* file = extract.origin ? connectors::single_file_of(*extract.origin) : nullptr;
      if (file != nullptr && extract.refresh.count() == 0) files.emplace_back(file, node == 0 ? job : nullptr);
    }
  }
  if (files.size() < 2) return nullptr;
  auto snapshot = std::make_shared<connectors::Snapshot>();
  for (const auto& [file, job] : files)
    snapshot->expect(*file, job == nullptr ? "" : store.get(store::find_job, job->name).extract.checkpoint);
  return snapshot;
}

}  // namespace sluice::run
