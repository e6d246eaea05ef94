#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/bitmap.h"
#include "diff/wire.h"
#include "record/change.h"

namespace sluice::diff {

/// What is known about one record besides its values.
struct Marks {
  /// The destination may hold something else for this key.
  bool in_doubt = false;
  /// It may not be there at all: its insert was never confirmed.
  bool unconfirmed = false;
  /// The destination's own id for it.
  std::string id;
  /// It has left the source, of a load that sends no deletes.
  bool lingers = false;

  [[nodiscard]] bool any() const { return in_doubt || unconfirmed || !id.empty() || lingers; }
};

struct PageSize {
  uint32_t rows;
  /// Before compression.
  uint32_t bytes;
};

/// Records in immutable blobs, a part for each page, with the little that can change about them kept here.
/// A change set is three segments. Once it is loaded, the baseline takes them over without copying.
struct Segment {
  /// As `RowCodec::columns`.
  std::vector<std::string> columns;
  Op op = Op::insert;
  store::BlobId entries = 0;
  store::BlobId rows = 0;
  /// For updates: the records that `rows` replace, page for page.
  store::BlobId old_rows = 0;
  std::vector<PageSize> pages;
  /// The count of rows, dead or not.
  size_t size = 0;

  /// Rows that no longer count.
  Bitmap dead;
  Bitmap in_doubt;
  Bitmap unconfirmed;
  Bitmap lingering;
  std::map<size_t, std::string> ids;

  [[nodiscard]] size_t live() const { return size - dead.count(); }
  [[nodiscard]] Marks marks(size_t row) const;
  void mark(size_t row, const Marks& marks);

  void write(WireWriter& wire) const;
  static Segment read(WireReader& wire);
};

/// In a list of segments, rows have positions that count on from one segment to the next, dead ones included.
using Segments = std::span<const Segment>;

/// The segment that has `position`, and the row there.
inline std::pair<const Segment&, size_t> locate_position(Segments segments, size_t position) {
  const Segment* segment = segments.data();
  for (; position >= segment->size; ++segment) position -= segment->size;
  return {*segment, position};
}

inline Marks marks_at(Segments segments, size_t position) {
  const auto [segment, row] = locate_position(segments, position);
  return segment.marks(row);
}

size_t total_size(Segments segments);
size_t total_live(Segments segments);
Bitmap live_positions(Segments segments);
/// The positions of the rows in each segment's `member`.
Bitmap positions_in(Segments segments, Bitmap Segment::* member);
/// Adds the rows at `positions` to their segments' `member`.
void add_positions(std::span<Segment> segments, Bitmap Segment::* member, const Bitmap& positions);
/// Drops the marks of dead rows, and the segments that have no others.
void forget_dead(std::vector<Segment>& segments);
std::vector<store::BlobId> blobs_of(Segments segments);

}  // namespace sluice::diff
