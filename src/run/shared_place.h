#pragma once

#include <span>
#include <vector>

#include "diff/key_index.h"
#include "run/moves.h"
#include "run/stage.h"

namespace sluice::run {

/// Keys of another load whose rows this one may leave unlike that load's baseline. That load takes them as in doubt:
/// usually it finds them gone from its source, as when a pupil has changed school, and otherwise it sends them again.
struct Overwrite {
  store::BaselineRecord holder;
  std::vector<diff::Entry> keys;

  store::BlobId save(store::Blobs& blobs) const;
};

std::vector<diff::Entry> read_overwrites(const store::Blobs& blobs, std::span<const store::BlobId> saved);

/// Where a change set meets the other loads of its place.
struct Overlap {
  /// The numbers of the deletes that are not sent, because another load holds the key or is about to insert it.
  Bitmap released;
  /// Those of them whose insert may yet fail. They stay in the baseline until the next run, so that no row is
  /// ownerless.
  Bitmap unsettled;
  std::vector<Overwrite> overwrites;
  /// Among the released that are settled.
  std::vector<Moves> moves;
};

/// What the loads of one place want there. Ask only while that place's sink is open, so that no other load is writing
/// to it. A load counts from the moment its changes are cleared, so the order of loads makes no difference.
class SharedPlace {
 public:
  SharedPlace(const Environment& environment, const store::Blobs& blobs, const store::BaselineRecord& own,
              const StagedLoad& staged)
      : environment_(environment), blobs_(blobs), own_(own), staged_(staged), hasher_(staged.changes.layout) {}

  /// A place that `was_created` just now has none of the other loads' records.
  [[nodiscard]] Overlap find_overlap(bool was_created) const;

  /// As `LoadRequest::is_wanted`.
  bool is_wanted(std::span<const Value> key);

 private:
  struct Neighbour;

  [[nodiscard]] std::vector<store::BaselineRecord> neighbours() const;
  [[nodiscard]] Neighbour read_neighbour(const store::BaselineRecord& record) const;
  [[nodiscard]] Bitmap overwritten_deletes() const;
  std::vector<diff::Entry> meet(const Neighbour& neighbour, const Bitmap& overwritten, Bitmap& kept, Bitmap& awaited,
                                Moves& moves) const;

  const Environment& environment_;
  const store::Blobs& blobs_;
  const store::BaselineRecord& own_;
  const StagedLoad& staged_;
  const diff::Hasher hasher_;
  std::vector<diff::KeyIndex> wanted_;
};

}  // namespace sluice::run
