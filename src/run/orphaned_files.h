#pragma once

#include <span>
#include <vector>

#include "run/arrival.h"
#include "run/environment.h"

namespace sluice::run {

/// Keeps a renamed job from appending its kept files again. Returns the records that a job which has left the config
/// has of `unknown` files, if it loaded them into the same places. Throws if that may be so of only some places.
std::vector<store::FileRecord> find_orphaned_files(const Environment& environment, const job::Job& job,
                                                   std::span<const connectors::FileEntry> unknown);

}  // namespace sluice::run
