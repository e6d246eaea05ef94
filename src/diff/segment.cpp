#include "diff/segment.h"

#include <algorithm>

namespace sluice::diff {

Marks Segment::marks(size_t row) const {
  const auto id = ids.find(row);
  return {in_doubt.has(row), unconfirmed.has(row), id == ids.end() ? "" : id->second, lingering.has(row)};
}

void Segment::mark(size_t row, const Marks& marks) {
  if (marks.in_doubt) in_doubt.add(row);
  if (marks.unconfirmed) unconfirmed.add(row);
  if (marks.lingers) lingering.add(row);
  if (!marks.id.empty()) ids[row] = marks.id;
}

void Segment::write(WireWriter& wire) const {
  wire.texts(columns);
  wire.number(static_cast<uint64_t>(op));
  for (const store::BlobId blob : {entries, rows, old_rows}) wire.number(blob);
  wire.array(pages);
  for (const Bitmap* bitmap : {&dead, &in_doubt, &unconfirmed, &lingering}) wire.array(bitmap->words());
  wire.number(ids.size());
  for (const auto& [row, id] : ids) {
    wire.number(row);
    wire.text(id);
  }
}

Segment Segment::read(WireReader& wire) {
  Segment segment;
  segment.columns = wire.texts();
  segment.op = static_cast<Op>(wire.number());
  for (store::BlobId* blob : {&segment.entries, &segment.rows, &segment.old_rows})
    *blob = static_cast<int64_t>(wire.number());
  segment.pages = wire.array<PageSize>();
  for (const PageSize& page : segment.pages) segment.size += page.rows;
  for (Bitmap* bitmap : {&segment.dead, &segment.in_doubt, &segment.unconfirmed, &segment.lingering})
    *bitmap = Bitmap(wire.array<uint64_t>());
  for (uint64_t left = wire.number(); left > 0; --left) {
    const uint64_t row = wire.number();
    segment.ids.emplace_hint(segment.ids.end(), row, wire.text());
  }
  return segment;
}

size_t total_size(Segments segments) {
  size_t size = 0;
  for (const Segment& segment : segments) size += segment.size;
  return size;
}

size_t total_live(Segments segments) {
  size_t live = 0;
  for (const Segment& segment : segments) live += segment.live();
  return live;
}

Bitmap live_positions(Segments segments) {
  return Bitmap::range(0, total_size(segments)) - positions_in(segments, &Segment::dead);
}

Bitmap positions_in(Segments segments, Bitmap Segment::* member) {
  std::vector<uint64_t> words;
  size_t first = 0;
  for (const Segment& segment : segments) {
    const std::vector<uint64_t>& rows = (segment.*member).words();
    if (!rows.empty()) words.resize(std::max(words.size(), first / 64 + rows.size() + 1));
    for (size_t i = 0; i < rows.size(); ++i) {
      words[first / 64 + i] |= rows[i] << first % 64;
      if (first % 64 != 0) words[first / 64 + i + 1] |= rows[i] >> (64 - first % 64);
    }
    first += segment.size;
  }
  return Bitmap(std::move(words));
}

void add_positions(std::span<Segment> segments, Bitmap Segment::* member, const Bitmap& positions) {
  if (positions.empty()) return;
  size_t first = 0;
  for (Segment& segment : segments) {
    segment.*member |= positions.slice(first, first + segment.size);
    first += segment.size;
  }
}

void forget_dead(std::vector<Segment>& segments) {
  std::erase_if(segments, [](const Segment& segment) { return segment.live() == 0; });
  for (Segment& segment : segments) {
    for (Bitmap* marks : {&segment.in_doubt, &segment.unconfirmed, &segment.lingering}) *marks -= segment.dead;
    std::erase_if(segment.ids, [&](const auto& id) { return segment.dead.has(id.first); });
  }
}

std::vector<store::BlobId> blobs_of(Segments segments) {
  std::vector<store::BlobId> blobs;
  for (const Segment& segment : segments) {
    if (segment.size > 0) blobs.insert(blobs.end(), {segment.entries, segment.rows, segment.old_rows});
  }
  return blobs;
}

}  // namespace sluice::diff
