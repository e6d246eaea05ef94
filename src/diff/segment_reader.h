#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "diff/entry.h"
#include "diff/segment.h"

namespace sluice::diff {

/// Pages that follow each other in one segment: as much as one thread fetches in one query.
struct Stretch {
  const Segment* segment;
  uint32_t first_page;
  uint32_t pages;
  /// The positions of its first row and of the row after its last.
  size_t first;
  size_t end;
};

/// A stretch size that makes the cost of a query small beside that of its bytes.
constexpr size_t bulk_bytes = size_t{4} << 20;

/// The stretches that hold the `wanted` positions. Each ends at the page that takes it to `bytes`.
std::vector<Stretch> find_stretches(Segments segments, const Bitmap& wanted, size_t bytes = bulk_bytes);

/// Fills `entries`, which has room for all the stretch's rows.
void read_entries(const store::Blobs& blobs, const Stretch& stretch, Entry* entries);

/// Calls `visit(position, entry)` for each wanted position, in order.
void for_each_entry(const store::Blobs& blobs, Segments segments, const Bitmap& wanted,
                    const std::function<void(size_t position, const Entry& entry)>& visit);

/// Some stored rows, with the bytes that they lie in.
struct StoredRows {
  std::vector<uint32_t> positions;
  std::vector<Row> rows;
  /// One for each row, empty where it replaces none.
  std::vector<Row> old_rows;
  std::vector<std::shared_ptr<const Buffer>> owners;
};

/// Passes the wanted rows of each page to `visit`, with the columns of `codec`.
void read_rows(const store::Blobs& blobs, const Stretch& stretch, const Bitmap& wanted, const RowCodec& codec,
               const std::function<void(StoredRows)>& visit);

}  // namespace sluice::diff
