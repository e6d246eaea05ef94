#pragma once

#include <optional>
#include <span>
#include <vector>

#include "diff/key_index.h"
#include "run/stage.h"

namespace sluice::run {

/// Which keys the loads of one place want there. Ask only while that place's sink is open, so that no other load is
/// writing to it. A load counts from the moment its changes are cleared, so the order of loads makes no difference.
class SharedPlace {
 public:
  SharedPlace(const Environment& environment, const store::Blobs& blobs, const store::BaselineRecord& own,
              const StagedLoad& staged)
      : environment_(environment), blobs_(blobs), own_(own), staged_(staged), hasher_(staged.changes.layout) {}

  /// The numbers of the load's deletes whose keys another configured load holds.
  [[nodiscard]] Bitmap deletes_to_release() const;

  /// As `LoadRequest::is_wanted`.
  bool is_wanted(std::span<const Value> key);

 private:
  [[nodiscard]] std::vector<store::BaselineRecord> neighbours() const;
  [[nodiscard]] diff::KeyIndex keys_of(const store::BaselineRecord& neighbour) const;

  const Environment& environment_;
  const store::Blobs& blobs_;
  const store::BaselineRecord& own_;
  const StagedLoad& staged_;
  const diff::Hasher hasher_;
  std::vector<diff::KeyIndex> wanted_;
};

}  // namespace sluice::run
