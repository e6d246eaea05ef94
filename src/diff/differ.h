#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/parallel.h"
#include "diff/baseline.h"
#include "diff/duplicates.h"
#include "diff/key_index.h"
#include "diff/segment_writer.h"
#include "diff/sorter.h"
#include "record/source.h"

namespace sluice::diff {

struct DiffOptions {
  OnDuplicate on_duplicate = OnDuplicate::fail;
  Coverage coverage = Coverage::full;
  bool ignore_deletes = false;
  /// Treat every record of the baseline as in doubt.
  bool resend = false;
  /// Keys to treat so in any case.
  std::vector<Entry> doubted_keys;
  unsigned threads = 1;
  /// Names a line of the source, for messages.
  std::function<std::string(uint32_t line)> locate;
};

/// Compares one load's records with its baseline. Memory goes only to the baseline's keys: changed rows go to blobs or
/// scratch as they are found, and old values are read afterwards, for those rows alone.
class Differ {
 public:
  Differ(store::Blobs& blobs, const Baseline& baseline, const Layout& layout, DiffOptions options);

  /// Thread-safe. What it returns must be called in the order of the source. Throws a RecordError for a bad key.
  [[nodiscard]] Finish compare(const Batch& batch);

  /// Call this only once the extract is known to be whole, since it takes what was not seen for deleted.
  ChangeSet finish();

  /// After `finish`: the records that were left out for sharing a key.
  [[nodiscard]] const std::vector<Duplicates::Dropped>& dropped() const { return duplicates_.dropped(); }

 private:
  struct Compared;

  void keep(Compared& compared);
  [[nodiscard]] Bitmap find_missing() const;
  void finish_inserts(ChangeSet& changes);
  [[noreturn]] void fail_repeated(const Batch& records, size_t row, uint32_t line, uint32_t other_line) const;

  store::Blobs& blobs_;
  const Baseline& baseline_;
  const Layout layout_;
  const DiffOptions options_;
  const Hasher hasher_;
  Bitmap in_doubt_;
  std::optional<KeyIndex> index_;

  SegmentWriter inserts_;
  /// Each update's entry and row, by the position of the row that it replaces.
  std::optional<Sorter> updates_;
  Bitmap updated_;
  /// The position and line of each record that a delta deletes.
  std::vector<std::pair<uint32_t, uint32_t>> deletions_;
  Duplicates duplicates_;
};

}  // namespace sluice::diff
