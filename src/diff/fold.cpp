#include "diff/fold.h"

#include <algorithm>
#include <iterator>
#include <memory>

#include "base/parallel.h"
#include "diff/segment_reader.h"
#include "diff/segment_writer.h"

namespace sluice::diff {
namespace {

/// These two bound the dead rows: those that a diff reads past, and those that only take room in the store.
constexpr size_t records_per_wasted_row = 5;
constexpr size_t most_rows_per_record = 3;

/// A segment is small if it has less than this share of the records, or fewer than these rows.
constexpr size_t most_large_segments = 64;
constexpr size_t fewest_large_rows = 8192;
constexpr size_t most_small_segments = 12;

/// A segment, and the positions of its rows.
struct Placed {
  size_t first;
  size_t size;
  size_t live;

  [[nodiscard]] Bitmap positions() const { return Bitmap::range(first, first + size); }
};

std::vector<Placed> place(Segments segments) {
  std::vector<Placed> placed;
  size_t end = 0;
  for (const Segment& segment : segments)
    placed.push_back({std::exchange(end, end + segment.size), segment.size, segment.live()});
  return placed;
}

/// The pages to empty. A segment that has lost some is the deadest next time too, and so is gone before long.
Bitmap deadest_pages(Segments segments, std::vector<Placed> placed, const Bitmap& live) {
  const std::vector<Stretch> pages = find_stretches(segments, live, 1);
  const size_t records = live.count();
  size_t stored = total_size(segments);
  size_t read = 0;
  for (const Stretch& page : pages) read += page.end - page.first;

  std::ranges::sort(placed, {},
                    [](const Placed& one) { return static_cast<double>(one.live) / static_cast<double>(one.size); });
  Bitmap chosen;
  for (const Placed& segment : placed) {
    auto page = std::ranges::lower_bound(pages, segment.first, {}, &Stretch::first);
    for (; page != pages.end() && page->first < segment.first + segment.size; ++page) {
      if ((read - records) * records_per_wasted_row <= records && stored <= records * most_rows_per_record)
        return chosen;
      for (size_t position = page->first; position < page->end; ++position) {
        live.has(position) ? chosen.add(position) : void(--read);
      }
    }
    stored -= segment.size - segment.live;
  }
  return chosen;
}

/// The small segments to join. All of them go with other rows that are on the move, which keeps a small baseline in
/// order.
Bitmap small_segments(std::vector<Placed> placed, size_t records, bool are_rows_moving) {
  const size_t large = std::max(records / most_large_segments, fewest_large_rows);
  std::erase_if(placed, [&](const Placed& segment) { return segment.size >= large; });
  size_t rows = 0;
  for (const Placed& segment : placed) rows += segment.size;

  size_t kept = 0;
  if (!are_rows_moving && rows < large) {
    if (placed.size() <= most_small_segments) return {};
    // A segment is rewritten only with newer ones of about its size, so each row is rewritten few times.
    while (kept < most_small_segments / 2 && placed[kept].size > 2 * (rows - placed[kept].size))
      rows -= placed[kept++].size;
  }
  Bitmap chosen;
  for (const Placed& segment : std::span(placed).subspan(kept)) chosen |= segment.positions();
  return chosen;
}

using RowsWithColumns = std::pair<std::vector<std::string>, Bitmap>;

/// A delta's records lack a column that the load has gained since they came, and must not seem to have NULL in it.
std::vector<RowsWithColumns> by_known_columns(Segments segments, const std::vector<Placed>& placed, const Bitmap& rows,
                                              const RowCodec& codec) {
  std::vector<RowsWithColumns> groups;
  for (size_t index = 0; index < segments.size(); ++index) {
    const Bitmap own = placed[index].positions() & rows;
    if (own.empty()) continue;
    std::vector<std::string> known;
    std::ranges::set_intersection(segments[index].columns, codec.columns(), std::back_inserter(known));
    const auto found = std::ranges::find(groups, known, &RowsWithColumns::first);
    (found != groups.end() ? *found : groups.emplace_back(known, Bitmap())).second |= own;
  }
  return groups;
}

Segment copy_rows(store::Blobs& blobs, Segments segments, const Bitmap& wanted, const RowCodec& codec,
                  unsigned threads) {
  const std::vector<Stretch> stretches = find_stretches(segments, wanted, bulk_bytes / 8);
  SegmentWriter writer(blobs, codec, Op::insert);
  run_ordered(threads, stretches.size(), [&](size_t index) -> Finish {
    const Stretch& stretch = stretches[index];
    const size_t first = stretch.first - locate_position(segments, stretch.first).second;
    std::vector<Entry> entries(stretch.end - stretch.first);
    read_entries(blobs, stretch, entries.data());
    const auto pages = std::make_shared<std::vector<Page>>();
    read_rows(blobs, stretch, wanted, codec, [&](const StoredRows& found) {
      Page& page = pages->emplace_back();
      for (size_t i = 0; i < found.rows.size(); ++i) {
        page.add(entries[found.positions[i] - stretch.first], found.rows[i]);
        page.mark(stretch.segment->marks(found.positions[i] - first));
      }
      page.seal_if_large();
    });
    return [&writer, pages] {
      for (Page& page : *pages) writer.add(std::move(page));
    };
  });
  return writer.finish();
}

}  // namespace

void fold(store::Blobs& blobs, Baseline& baseline, const RowCodec& codec, unsigned threads, bool keeps_order) {
  std::vector<Segment>& segments = baseline.segments;
  const Bitmap live = live_positions(segments);
  const std::vector<Placed> placed = place(segments);
  Bitmap moving = deadest_pages(segments, placed, live);
  moving |= small_segments(placed, live.count(), !moving.empty()) & live;
  if (moving.empty()) return;
  if (keeps_order) {
    size_t first = 0;
    while (!moving.has(first)) ++first;
    moving = live - Bitmap::range(0, first);
  }

  std::vector<Segment> moved;
  for (const auto& [columns, rows] : by_known_columns(segments, placed, moving, codec))
    moved.push_back(copy_rows(blobs, segments, rows, RowCodec(Schema::untyped(columns)), threads));
  add_positions(segments, &Segment::dead, moving);
  forget_dead(segments);
  std::ranges::move(moved, std::back_inserter(segments));
}

}  // namespace sluice::diff
