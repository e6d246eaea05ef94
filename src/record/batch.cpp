#include "record/batch.h"

#include <algorithm>
#include <utility>

namespace sluice {
namespace {

template <class T>
std::vector<T> gather(const std::vector<T>& all, std::span<const uint32_t> rows) {
  std::vector<T> chosen(all.empty() ? 0 : rows.size());
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = all[rows[i]];
  return chosen;
}

}  // namespace

Value Arena::copy(Kind kind, std::string_view bytes) {
  constexpr size_t block_bytes = 32768;
  if (blocks_.empty() || blocks_.back().room() < bytes.size())
    blocks_.emplace_back(std::max(block_bytes, bytes.size()));
  Buffer& block = blocks_.back();
  const char* start = block.data() + block.size();
  block.append(bytes);
  return Value::of(kind, {start, bytes.size()});
}

std::span<Value> Batch::add_column() {
  columns_.emplace_back();
  return replace_column(columns_.size() - 1);
}

std::span<Value> Batch::replace_column(size_t index) {
  columns_[index] = std::make_shared_for_overwrite<Value[]>(rows_);
  return {columns_[index].get(), rows_};
}

void Batch::truncate(size_t rows) {
  rows_ = rows;
  if (!lines.empty()) lines.resize(rows);
  if (!deletions.empty()) deletions.resize(rows);
}

Arena& Batch::add_arena() {
  const auto arena = std::make_shared<Arena>();
  keep(arena);
  return *arena;
}

Batch Batch::select(std::span<const uint32_t> rows) const {
  if (rows.size() == rows_) return *this;
  Batch chosen(rows.size());
  chosen.owners_ = owners_;
  chosen.lines = gather(lines, rows);
  chosen.deletions = gather(deletions, rows);
  for (const auto& source : columns_) {
    const std::span<Value> target = chosen.add_column();
    for (size_t i = 0; i < rows.size(); ++i) target[i] = source[rows[i]];
  }
  return chosen;
}

Batch Batch::project(std::span<const size_t> columns) const {
  Batch projected = *this;
  projected.columns_.clear();
  for (const size_t index : columns) projected.columns_.push_back(columns_[index]);
  return projected;
}

Batch BatchBuilder::take() {
  Batch batch(rows());
  for (size_t index = 0; index < width_; ++index) {
    const std::span<Value> column = batch.add_column();
    for (size_t row = 0; row < column.size(); ++row) column[row] = cells_[row * width_ + index];
  }
  batch.lines = std::exchange(lines_, {});
  batch.keep(std::exchange(arena_, std::make_shared<Arena>()));
  cells_.clear();
  bytes_ = 0;
  return batch;
}

}  // namespace sluice
