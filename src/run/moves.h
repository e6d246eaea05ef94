#pragma once

#include <functional>
#include <map>
#include <vector>

#include "diff/change_set.h"

namespace sluice::run {

/// Deletes of one load whose records another load of its place now has, with other values.
struct Moves {
  /// The other load's.
  std::vector<diff::Segment> records;
  /// Among `records`, by the number of the delete.
  std::map<size_t, size_t> positions;
};

/// Gives each of them as an update, from the deleted record to the other load's.
void read_moves(const store::Blobs& blobs, const diff::ChangeSet& changes, const Moves& moves, unsigned threads,
                const std::function<void(const Changes&)>& visit);

}  // namespace sluice::run
