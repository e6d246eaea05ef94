#pragma once

#include <memory>
#include <span>

#include "job/job.h"
#include "store/database.h"

namespace sluice::run {

/// For `RunInfo::snapshot`: it expects the files that these jobs will read. Null if they read fewer than two.
std::shared_ptr<connectors::Snapshot> snapshot_for(store::Database& store, std::span<const job::Job* const> jobs);

}  // namespace sluice::run
