#include "diff/sorter.h"

#include <algorithm>
#include <array>
#include <utility>

namespace sluice::diff {
namespace {

constexpr size_t block_bytes = size_t{128} << 10;

/// Stands before a record's key and payload.
struct Header {
  uint32_t key;
  uint32_t payload;
};

size_t record_size(const char* record) {
  const auto header = plain_at<Header>(record);
  return sizeof header + header.key + header.payload;
}

std::string_view key_of(const char* record) { return {record + sizeof(Header), plain_at<Header>(record).key}; }

constexpr auto later = [](const auto& left, const auto& right) { return right.first < left.first; };

}  // namespace

Sorter::Ref::Ref(const char* start) : record(start) {
  std::array<char, 16> prefix{};
  key_of(start).copy(prefix.data(), prefix.size());
  high = __builtin_bswap64(plain_at<uint64_t>(prefix.data()));
  low = __builtin_bswap64(plain_at<uint64_t>(prefix.data() + 8));
}

inline bool Sorter::Ref::operator<(const Ref& other) const {
  if (high != other.high) return high < other.high;
  if (low != other.low) return low < other.low;
  return key_of(record) < key_of(other.record);
}

void Sorter::add(std::string_view key, std::initializer_list<std::string_view> payload) {
  Header header{static_cast<uint32_t>(key.size()), 0};
  for (const std::string_view part : payload) header.payload += static_cast<uint32_t>(part.size());
  const size_t size = sizeof header + header.key + header.payload;
  // Records never move, so room for all of them is set aside at once. Pages that are not written cost nothing.
  if (!sorted_.empty() && (size > records_.room() || records_.size() + sorted_.size() * sizeof(Ref) > memory_)) spill();
  if (sorted_.empty()) records_.reserve(std::max(size, memory_));
  const char* start = records_.data() + records_.size();
  records_.append(bytes_of(header));
  records_.append(key);
  for (const std::string_view part : payload) records_.append(part);
  sorted_.emplace_back(start);
}

void Sorter::sort_memory() {
  if (!std::is_sorted(sorted_.begin(), sorted_.end())) std::sort(sorted_.begin(), sorted_.end());
}

void Sorter::spill() {
  sort_memory();
  if (!file_) file_.emplace(File::scratch());
  Buffer block;
  for (size_t i = 0; i < sorted_.size(); ++i) {
    if (i + 8 < sorted_.size()) __builtin_prefetch(sorted_[i + 8].record);
    block.append({sorted_[i].record, record_size(sorted_[i].record)});
    if (block.size() < block_bytes && i + 1 < sorted_.size()) continue;
    file_->write(block.view());
    block.clear();
  }
  const uint64_t offset = runs_.empty() ? 0 : runs_.back().end;
  runs_.push_back({offset, offset, offset + records_.size()});
  records_.clear();
  sorted_.clear();
}

void Sorter::finish() {
  if (runs_.empty()) {
    sort_memory();
  } else {
    spill();
    records_ = {};
    sorted_ = std::vector<Ref>();
    for (size_t run = 1; run < runs_.size(); ++run) push_head(run);
  }
  advance();
}

std::string_view Sorter::key() const { return key_of(current_); }

std::string_view Sorter::payload() const { return {key().end(), plain_at<Header>(current_).payload}; }

void Sorter::advance() {
  if (runs_.empty()) {
    current_ = next_ < sorted_.size() ? sorted_[next_++].record : nullptr;
    return;
  }
  // While merging, `next_` is the run whose record was given out last.
  push_head(next_);
  current_ = nullptr;
  if (heads_.empty()) return;
  std::ranges::pop_heap(heads_, later);
  current_ = heads_.back().first.record;
  next_ = heads_.back().second;
  heads_.pop_back();
}

void Sorter::push_head(size_t run) {
  if (const char* record = take(runs_[run])) {
    heads_.emplace_back(Ref(record), run);
    std::ranges::push_heap(heads_, later);
  }
}

const char* Sorter::take(Run& run) const {
  if (run.used == run.window.size() && run.offset == run.end) return nullptr;
  refill(run, sizeof(Header));
  const size_t size = record_size(run.window.data() + run.used);
  refill(run, size);
  run.used += size;
  return run.window.data() + run.used - size;
}

void Sorter::refill(Run& run, size_t needed) const {
  const size_t left = run.window.size() - run.used;
  if (left >= needed) return;
  run.offset -= left;
  if (run.offset - run.freed >= 16 * block_bytes) file_->discard(std::exchange(run.freed, run.offset), run.offset);
  run.window.resize(std::min<uint64_t>(std::max(needed, block_bytes), run.end - run.offset));
  file_->read_at(run.offset, run.window.span());
  run.offset += run.window.size();
  run.used = 0;
}

}  // namespace sluice::diff
