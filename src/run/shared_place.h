#pragma once

#include <span>
#include <vector>

#include "diff/key_index.h"
#include "run/stage.h"

namespace sluice::run {

/// Keys that one job inserts while a load of another job holds them with some of the same columns. That load usually
/// finds them gone from its source, as when a pupil has changed school. If it does not, it must send them again.
struct Overwrite {
  store::BaselineRecord holder;
  std::vector<diff::Entry> keys;

  store::BlobId save(store::Blobs& blobs) const;
};

std::vector<diff::Entry> read_overwrites(const store::Blobs& blobs, std::span<const store::BlobId> saved);

/// Where a change set meets the other loads of its place.
struct Overlap {
  /// The numbers of the deletes whose keys another load holds.
  Bitmap released;
  std::vector<Overwrite> overwrites;
};

/// Which keys the loads of one place want there. Ask only while that place's sink is open, so that no other load is
/// writing to it. A load counts from the moment its changes are cleared, so the order of loads makes no difference.
class SharedPlace {
 public:
  SharedPlace(const Environment& environment, const store::Blobs& blobs, const store::BaselineRecord& own,
              const StagedLoad& staged)
      : environment_(environment), blobs_(blobs), own_(own), staged_(staged), hasher_(staged.changes.layout) {}

  [[nodiscard]] Overlap find_overlap() const;

  /// As `LoadRequest::is_wanted`.
  bool is_wanted(std::span<const Value> key);

 private:
  [[nodiscard]] std::vector<store::BaselineRecord> neighbours() const;
  [[nodiscard]] std::vector<diff::Segment> records_of(const store::BaselineRecord& neighbour) const;
  [[nodiscard]] bool shares_values(diff::Segments records) const;

  const Environment& environment_;
  const store::Blobs& blobs_;
  const store::BaselineRecord& own_;
  const StagedLoad& staged_;
  const diff::Hasher hasher_;
  std::vector<diff::KeyIndex> wanted_;
};

}  // namespace sluice::run
