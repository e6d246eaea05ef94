#pragma once

#include <utility>
#include <vector>

#include "diff/entry.h"
#include "diff/segment.h"

namespace sluice::diff {

/// Some rows on their way into a segment. Any thread can fill one.
class Page {
 public:
  void add(const Entry& entry, Row row, Row old_row = {}) {
    entries_.append(bytes_of(entry));
    rows_.append(row);
    old_rows_.append(old_row);
    ++size_.rows;
  }

  /// Adds a whole batch to an empty page, without copying its rows.
  void adopt(std::span<const Entry> entries, EncodedRows encoded);

  /// Marks the row added last.
  void mark(Marks marks) {
    if (marks.any()) marks_.emplace_back(size_.rows - 1, std::move(marks));
  }

  /// Compresses it now if it is large enough to stand alone, which takes that work off the writer's thread.
  void seal_if_large();

 private:
  friend class SegmentWriter;

  [[nodiscard]] size_t bytes() const { return rows_.size() + old_rows_.size(); }
  void seal();

  Buffer entries_;
  Buffer rows_;
  Buffer old_rows_;
  std::vector<std::pair<uint32_t, Marks>> marks_;
  PageSize size_{};
  bool sealed_ = false;
};

/// Writes pages, in order, as a new segment. Small ones are joined.
class SegmentWriter {
 public:
  SegmentWriter(store::Blobs& blobs, const RowCodec& codec, Op op);

  void add(Page page);
  /// Its rows can be read once the blobs are flushed.
  Segment finish();

 private:
  void write(Page page);

  store::Blobs& blobs_;
  Segment segment_;
  Page gathered_;
};

}  // namespace sluice::diff
