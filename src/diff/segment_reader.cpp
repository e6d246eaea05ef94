#include "diff/segment_reader.h"

namespace sluice::diff {
namespace {

/// The wanted rows of a page whose first row has the position `first`.
std::vector<Row> pick_rows(const Buffer& page, size_t first, std::span<const uint32_t> wanted) {
  std::vector<Row> rows;
  rows.reserve(wanted.size());
  const char* at = page.data();
  for (const size_t position : wanted) {
    for (; first < position; ++first) at += row_at(at).size();
    rows.push_back(row_at(at));
  }
  return rows;
}

}  // namespace

std::vector<Stretch> find_stretches(Segments segments, const Bitmap& wanted, size_t bytes) {
  std::vector<Stretch> stretches;
  size_t position = 0;
  size_t next_wanted = wanted.next(0);
  for (const Segment& segment : segments) {
    size_t gathered = 0;
    for (uint32_t page = 0; page < segment.pages.size(); ++page) {
      const size_t first = std::exchange(position, position + segment.pages[page].rows);
      if (next_wanted >= position) {
        gathered = 0;
        continue;
      }
      next_wanted = wanted.next(position);
      if (gathered == 0) stretches.push_back({&segment, page, 0, first, first});
      stretches.back().pages += 1;
      stretches.back().end = position;
      gathered += segment.pages[page].bytes;
      if (gathered >= bytes) gathered = 0;
    }
  }
  return stretches;
}

void read_entries(const store::Blobs& blobs, const Stretch& stretch, Entry* entries) {
  const Segment& segment = *stretch.segment;
  blobs.read(segment.entries, stretch.first_page, stretch.pages, [&](uint32_t page, std::string_view bytes) {
    const size_t rows = segment.pages[page].rows;
    if (bytes.size() != rows * sizeof(Entry)) throw store::Damaged(segment.entries, "a page has the wrong size");
    std::memcpy(entries, bytes.data(), bytes.size());
    entries += rows;
  });
}

void for_each_entry(const store::Blobs& blobs, Segments segments, const Bitmap& wanted,
                    const std::function<void(size_t position, const Entry& entry)>& visit) {
  std::vector<Entry> entries;
  for (const Stretch& stretch : find_stretches(segments, wanted)) {
    entries.resize(stretch.end - stretch.first);
    read_entries(blobs, stretch, entries.data());
    for (size_t position = wanted.next(stretch.first); position < stretch.end; position = wanted.next(position + 1)) {
      visit(position, entries[position - stretch.first]);
    }
  }
}

void read_rows(const store::Blobs& blobs, const Stretch& stretch, const Bitmap& wanted, const RowCodec& codec,
               const std::function<void(StoredRows)>& visit) {
  const Segment& segment = *stretch.segment;
  std::vector<std::shared_ptr<const Buffer>> old_pages;
  if (segment.old_rows != 0) {
    blobs.read(segment.old_rows, stretch.first_page, stretch.pages,
               [&](uint32_t, std::string_view packed) { old_pages.push_back(decompress(packed)); });
  }
  size_t end = stretch.first;
  blobs.read(segment.rows, stretch.first_page, stretch.pages, [&](uint32_t page, std::string_view packed) {
    const size_t first = std::exchange(end, end + segment.pages[page].rows);
    StoredRows found{.owners = {decompress(packed)}};
    for (size_t position = wanted.next(first); position < end; position = wanted.next(position + 1)) {
      found.positions.push_back(static_cast<uint32_t>(position));
    }
    found.rows = pick_rows(*found.owners.front(), first, found.positions);
    if (segment.columns != codec.columns()) {
      EncodedRows converted = codec.convert(found.rows, segment.columns);
      found.rows = std::move(converted.rows);
      found.owners = {std::make_shared<Buffer>(std::move(converted.bytes))};
    }
    found.old_rows.resize(found.rows.size());
    if (!old_pages.empty()) {
      found.old_rows =
          pick_rows(*found.owners.emplace_back(old_pages[page - stretch.first_page]), first, found.positions);
    }
    visit(std::move(found));
  });
}

}  // namespace sluice::diff
