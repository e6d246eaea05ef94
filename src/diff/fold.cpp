#include "diff/fold.h"

#include <memory>

#include "base/parallel.h"
#include "diff/segment_reader.h"
#include "diff/segment_writer.h"

namespace sluice::diff {
namespace {

constexpr size_t most_segments = 12;
constexpr size_t rows_per_dead_row = 6;

/// How many of the oldest segments can stay as they are.
size_t segments_to_keep(const Baseline& baseline) {
  const Segments segments = baseline.segments;
  const size_t size = total_size(segments);
  if ((size - baseline.records()) * rows_per_dead_row > size) return 0;
  if (segments.size() <= most_segments) return segments.size();
  // A segment is rewritten only with newer ones of about its size, so each row is rewritten few times.
  size_t kept = 0;
  while (kept < most_segments / 2 && segments[kept].size > 2 * total_size(segments.subspan(kept + 1))) ++kept;
  return kept;
}

}  // namespace

void fold(store::Blobs& blobs, Baseline& baseline, const RowCodec& codec, unsigned threads) {
  const size_t kept = segments_to_keep(baseline);
  if (kept == baseline.segments.size()) return;

  const Segments folded = Segments(baseline.segments).subspan(kept);
  const Bitmap live = live_positions(folded);
  const std::vector<Stretch> stretches = find_stretches(folded, live);
  SegmentWriter writer(blobs, codec, Op::insert);
  run_ordered(threads, stretches.size(), [&](size_t index) -> Finish {
    const Stretch& stretch = stretches[index];
    std::vector<Entry> entries(stretch.end - stretch.first);
    read_entries(blobs, stretch, entries.data());
    const auto pages = std::make_shared<std::vector<Page>>();
    read_rows(blobs, stretch, live, codec, [&](const StoredRows& found) {
      Page& page = pages->emplace_back();
      for (size_t i = 0; i < found.rows.size(); ++i) {
        page.add(entries[found.positions[i] - stretch.first], found.rows[i]);
        page.mark(marks_at(folded, found.positions[i]));
      }
      page.seal_if_large();
    });
    return [&writer, pages] {
      for (Page& page : *pages) writer.add(std::move(page));
    };
  });
  baseline.segments.resize(kept);
  baseline.segments.push_back(writer.finish());
}

}  // namespace sluice::diff
