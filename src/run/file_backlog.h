#pragma once

#include <deque>

#include "run/arrival.h"

namespace sluice::run {

/// What a run of a job with a key has found out about the files behind its own. It holds while the lease is kept, and
/// saves the next run from listing them all again.
struct FileBacklog {
  Parameters parameters;
  FileRecords records;
  std::deque<connectors::FileEntry> waiting;
};

}  // namespace sluice::run
