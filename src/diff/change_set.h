#pragma once

#include <array>
#include <map>
#include <optional>

#include "diff/absence.h"
#include "diff/segment.h"
#include "record/change_counts.h"

namespace sluice::diff {

/// What takes one version of a baseline to the new data. A change's number is its position in `segments`.
struct ChangeSet {
  /// A column is sensitive here if its new or its old values are.
  Layout layout;
  /// The columns whose new values are.
  std::vector<std::string> sensitive;
  /// New records; changed ones with their old values; the old values of deleted ones.
  std::array<Segment, 3> segments;

  /// Positions in the baseline. The n-th of `replaced` belongs to the n-th update, and so for `removed`.
  Bitmap replaced;
  Bitmap removed;
  /// Records that have left the source, of a load that sends no deletes.
  Bitmap lingering;
  /// Records that are in doubt and have no change here, as when they are spared.
  Bitmap doubted;

  /// The numbers of the changes that the safeguard judges: those that are real, and were not cleared before.
  Bitmap fresh;
  /// Every record of the baseline was compared or found missing.
  bool covers_baseline = true;
  /// The source may not repeat these changes, so those that do not arrive must be kept.
  bool stays_pending = false;
  /// They do not come from the source, so whatever the baseline is owed, or has had cleared, stays as it is.
  bool keeps_owed = false;
  /// How many of the baseline's records are in the extract's scope, if it has one, and a hash that stands for that
  /// scope.
  std::optional<uint64_t> in_scope;
  uint64_t scope = 0;
  /// Random if the destination needs a name for each change; otherwise 0.
  uint64_t nonce = 0;
  /// Becomes `BaselineRecord::reach` when these are cleared.
  int64_t reach = 0;
  /// Become the baseline's, but for those whose deletes arrive.
  std::vector<Absence> absences;
  /// The numbers of the changes that `leave_unapproved` has left out.
  Bitmap unapproved;
  /// The positions in the baseline that `in_scope` counts. They are not saved.
  Bitmap scoped;

  [[nodiscard]] const Segment& inserts() const { return segments[0]; }
  [[nodiscard]] const Segment& updates() const { return segments[1]; }
  [[nodiscard]] const Segment& deletes() const { return segments[2]; }
  [[nodiscard]] size_t first_update() const { return inserts().size; }
  [[nodiscard]] size_t first_delete() const { return inserts().size + updates().size; }

  [[nodiscard]] Bitmap all() const { return live_positions(segments); }
  [[nodiscard]] Bitmap upsert_numbers() const { return all() & Bitmap::range(0, first_delete()); }
  [[nodiscard]] Bitmap delete_numbers() const { return all() - Bitmap::range(0, first_delete()); }

  /// A record whose first insert was never confirmed is counted, and sent, as an insert again.
  [[nodiscard]] ChangeCounts count(const Bitmap& numbers) const;

  /// Takes changes out, as if they had not been found. The others keep their numbers.
  void leave_out(const Bitmap& numbers);
  /// The same, but the next diff finds and judges them again, even if the source does not repeat them.
  void leave_unapproved(const Bitmap& numbers);
  /// The same set with only those, to be shown.
  [[nodiscard]] ChangeSet unapproved_part() const;

  /// Writes its manifest, whose id then stands for the whole.
  store::BlobId save(store::Blobs& blobs) const;
  static ChangeSet load(const store::Blobs& blobs, store::BlobId manifest);
};

/// What became of a change set, by change number. A change in none of these was not sent.
struct Outcomes {
  Bitmap accepted;
  Bitmap rejected;
  Bitmap unknown;
  /// Ids that the destination gave.
  std::map<size_t, std::string> ids;
};

}  // namespace sluice::diff
