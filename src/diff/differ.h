#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "base/parallel.h"
#include "diff/baseline.h"
#include "diff/baseline_index.h"
#include "diff/duplicates.h"
#include "diff/segment_writer.h"
#include "diff/sorter.h"
#include "record/source.h"

namespace sluice::diff {

struct DiffOptions {
  OnDuplicate on_duplicate = OnDuplicate::fail;
  Coverage coverage = Coverage::full;
  /// If there is one, a full extract speaks only for the rows whose positions it gives. Called by `Differ::finish`.
  std::function<Bitmap(Segments)> scope;
  /// The source itself brings back what was not accepted, as a queue does.
  bool redelivers = false;
  /// Several records may have one line.
  bool repeats_lines = false;
  bool ignore_deletes = false;
  /// The destination is written anew from the baseline, so it has no values of its own.
  bool replaces_whole = false;
  /// Treat every record of the baseline as in doubt.
  bool resend = false;
  /// Keys to treat so in any case.
  std::vector<Entry> doubted_keys;
  /// As for BaselineIndex.
  std::string keep_index_as;
  unsigned threads = 1;
  /// Names a line of the source, for messages.
  std::function<std::string(uint32_t line)> locate;

  /// Whether a change that does not arrive may never come from the source again.
  [[nodiscard]] bool leaves_pending() const { return !redelivers && (coverage == Coverage::delta || scope); }
};

/// Compares one load's records with its baseline. Memory goes only to the baseline's keys: changed rows go to blobs or
/// scratch as they are found, and old values are read afterwards, for those rows alone.
///
/// Where the extract is silent on a key, the changes get what is still owed for it, or else the baseline's own record
/// if that is in doubt. Those have `no_line`, and are not judged.
class Differ {
 public:
  Differ(store::Blobs& blobs, const Baseline& baseline, const Layout& layout, DiffOptions options);

  /// Thread-safe. What it returns must be called in the order of the source. Throws a RecordError for a bad key.
  [[nodiscard]] Finish compare(const Batch& batch);

  /// Call this only once the extract is known to be whole, since it takes what was not seen for deleted.
  ChangeSet finish();

  /// After `finish`: the records that were left out for sharing a key, by `Entry::line`.
  [[nodiscard]] const std::vector<Duplicates::Dropped>& dropped() const { return duplicates_.dropped(); }
  /// After `finish`: the absences that are no deletes, because a spared record with no key may be any one of them.
  [[nodiscard]] size_t withheld() const { return withheld_; }
  /// The source's line for each `Entry::line`, from 1; or empty if they are the same.
  [[nodiscard]] std::vector<uint32_t> take_source_lines() { return std::move(source_lines_); }

 private:
  struct Compared;

  [[nodiscard]] Finish match(const Batch& batch, Hasher::Hashed hashed);
  void overtake_owed(const Batch& batch, std::span<const Entry> entries) const;
  void keep(Compared& compared);

  [[nodiscard]] Bitmap spoken_for(Segments segments) const;
  [[nodiscard]] Bitmap unseen_among(const Bitmap& positions) const;
  void add_owed();
  void add_stored(Segments segments, const Bitmap& wanted);
  void refuse_to_blank(const Segment& origin, const Batch& records, std::span<const Entry> entries) const;
  [[nodiscard]] Bitmap find_deleted();
  [[nodiscard]] Bitmap find_still_absent(std::vector<Absence>& absences) const;
  void finish_inserts(ChangeSet& changes);
  void meet_stray_deletes(const Segment& inserts, const KeyIndex& index);
  void clash_with_insert(const Segment& inserts, const Duplicates::Clash& clash);
  [[noreturn]] void fail_repeated(const std::string& key, uint32_t line, uint32_t other_line) const;

  store::Blobs& blobs_;
  const Baseline& baseline_;
  const Layout layout_;
  const DiffOptions options_;
  const Hasher hasher_;
  Bitmap in_doubt_;
  std::optional<BaselineIndex> index_;
  /// Of `Baseline::owed`, if any of that may have to be sent.
  std::optional<KeyIndex> owed_;

  SegmentWriter inserts_;
  /// Each update's entry and row, by the position of the row that it replaces.
  std::optional<Sorter> updates_;
  Bitmap updated_;
  Bitmap spared_;
  std::atomic<bool> has_spared_keyless_ = false;
  size_t withheld_ = 0;
  /// Some of the new values come from the store.
  bool has_stored_ = false;
  /// The position and line of each record that a delta deletes.
  std::vector<std::pair<uint32_t, uint32_t>> deletions_;
  /// The entries of the deletes whose keys the baseline lacks. A route may get one for each record of the others.
  Sorter stray_deletes_{size_t{4} << 20};
  Duplicates duplicates_;
  std::vector<uint32_t> source_lines_;
};

}  // namespace sluice::diff
