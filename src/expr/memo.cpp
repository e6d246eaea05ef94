#include "expr/memo.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/hash.h"
#include "base/limits.h"

namespace sluice::expr {
namespace {

constexpr unsigned slot_bits = 14;
constexpr size_t slot_count = size_t{1} << slot_bits;
constexpr size_t most_entries = slot_count / 2;
constexpr size_t most_bytes = limits::mebibyte;
constexpr size_t most_inputs = 8;
constexpr size_t review_rows = 16'384;
constexpr size_t rest_rows = 1'000'000;

inline uint64_t digest_of(Value value) {
  static_assert(std::endian::native == std::endian::little);
  if (value.size >= sizeof(uint64_t)) return hash64(value.view());
  uint64_t word = 0;
  std::memcpy(&word, value.data, sizeof word);
  return word & ((uint64_t{1} << (8 * value.size)) - 1);
}

}  // namespace

template <size_t FixedWidth>
inline uint32_t& Memo::slot_of(const Inputs& inputs, size_t row) {
  const size_t width = FixedWidth != 0 ? FixedWidth : inputs.size();
  std::array<uint64_t, most_inputs> digests;
  uint64_t hash = 0;
  for (size_t i = 0; i < width; ++i) {
    digests[i] = digest_of(inputs[i][row]);
    hash = (std::rotl(hash, 29) + digests[i]) * 0x9E3779B97F4A7C15;
  }
  const auto matches = [&](const Cell* entry) {
    for (size_t i = 0; i < width; ++i) {
      const Value value = inputs[i][row];
      const Value known = entry[i].value;
      if (entry[i].digest != digests[i] || known.size != value.size || known.kind != value.kind) return false;
      if (value.size >= sizeof(uint64_t) && std::memcmp(known.data, value.data, value.size) != 0) return false;
    }
    return true;
  };
  size_t place = hash >> (64 - slot_bits);
  while (slots_[place] != 0 && !matches(&cells_[slots_[place] - 1])) place = (place + 1) % slot_count;
  return slots_[place];
}

template <size_t FixedWidth>
void Memo::look_up(const Inputs& inputs, std::span<Value> results, Arena& arena, Selection& misses) {
  const size_t width = inputs.size();
  for (uint32_t row = 0; row < results.size(); ++row) {
    const uint32_t slot = slot_of<FixedWidth>(inputs, row);
    if (slot == 0) {
      misses.push_back(row);
      continue;
    }
    // Other threads will read the batch, so it must not share bytes that are still being added to.
    const Value result = cells_[slot - 1 + width].value;
    results[row] = result.kind == Kind::boolean || result.is_null() ? result : arena.copy(result);
  }
}

void Memo::recall(const Inputs& inputs, std::span<Value> results, Arena& arena, Selection& misses) {
  rows_to_rest_ -= std::min(rows_to_rest_, results.size());
  if (slots_.empty()) {
    misses.resize(results.size());
    std::iota(misses.begin(), misses.end(), 0);
    return;
  }
  misses.clear();
  switch (inputs.size()) {
    case 1: look_up<1>(inputs, results, arena, misses); break;
    case 2: look_up<2>(inputs, results, arena, misses); break;
    default: look_up<0>(inputs, results, arena, misses);
  }
  review(results.size(), misses.size());
}

void Memo::review(size_t lookups, size_t misses) {
  lookups_ += lookups;
  misses_ += misses;
  if (lookups_ < review_rows) return;
  if (misses_ > lookups_ / 4 * 3) {
    *this = Memo();
    rows_to_rest_ = rest_rows;
  }
  lookups_ = misses_ = 0;
}

void Memo::remember(const Inputs& inputs, const Selection& rows, std::span<const Value> results) {
  constexpr size_t longest_result = 1024;
  if (rows_to_rest_ > 0 || inputs.size() > most_inputs) return;
  slots_.resize(slot_count);
  for (const uint32_t row : rows) {
    if (entries_ == most_entries) return;
    const Value result = results[row];
    size_t size = result.size;
    for (const Value* input : inputs) size += input[row].size;
    if (result.size > longest_result || byte_count_ + size > most_bytes) continue;
    uint32_t& slot = slot_of<0>(inputs, row);
    if (slot != 0) continue;
    slot = static_cast<uint32_t>(cells_.size() + 1);
    for (const Value* input : inputs) cells_.push_back({digest_of(input[row]), bytes_.copy(input[row])});
    const Value constant = result.is_null() ? Value::null() : Value::boolean(result.view() == "true");
    cells_.push_back({0, result.is_null() || result.kind == Kind::boolean ? constant : bytes_.copy(result)});
    ++entries_;
    byte_count_ += size;
  }
}

}  // namespace sluice::expr
