#include "diff/segment_writer.h"

#include "base/random.h"

namespace sluice::diff {
namespace {

/// zstd gains little from more than this, and a page that fits the CPU's cache is quick to search.
constexpr size_t page_bytes = 256 * 1024;

}  // namespace

void Page::adopt(std::span<const Entry> entries, EncodedRows encoded) {
  entries_.append({reinterpret_cast<const char*>(entries.data()), entries.size_bytes()});
  rows_ = std::move(encoded.bytes);
  size_.rows = static_cast<uint32_t>(entries.size());
}

void Page::seal_if_large() {
  if (bytes() >= page_bytes / 4) seal();
}

void Page::seal() {
  if (std::exchange(sealed_, true)) return;
  size_.bytes = static_cast<uint32_t>(bytes());
  rows_ = compress(rows_.view());
  if (!old_rows_.empty()) old_rows_ = compress(old_rows_.view());
}

SegmentWriter::SegmentWriter(store::Blobs& blobs, const RowCodec& codec, Op op)
    : blobs_(blobs),
      segment_{.columns = codec.columns(),
               .op = op,
               .entries = random_id(),
               .rows = random_id(),
               .old_rows = op == Op::update ? random_id() : 0} {}

void SegmentWriter::add(Page page) {
  for (const auto& [row, marks] : page.marks_) segment_.mark(segment_.size + row, marks);
  segment_.size += page.size_.rows;
  if (page.sealed_) {
    write(std::exchange(gathered_, {}));
    return write(std::move(page));
  }
  gathered_.entries_.append(page.entries_.view());
  gathered_.rows_.append(page.rows_.view());
  gathered_.old_rows_.append(page.old_rows_.view());
  gathered_.size_.rows += page.size_.rows;
  if (gathered_.bytes() >= page_bytes) write(std::exchange(gathered_, {}));
}

Segment SegmentWriter::finish() {
  write(std::exchange(gathered_, {}));
  return std::move(segment_);
}

void SegmentWriter::write(Page page) {
  if (page.size_.rows == 0) return;
  page.seal();
  const auto part = static_cast<uint32_t>(segment_.pages.size());
  blobs_.write(segment_.entries, part, page.entries_.view());
  blobs_.write(segment_.rows, part, page.rows_.view());
  if (segment_.old_rows != 0) blobs_.write(segment_.old_rows, part, page.old_rows_.view());
  segment_.pages.push_back(page.size_);
}

}  // namespace sluice::diff
