#include "diff/row_codec.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace sluice::diff {
namespace {

// A cell starts with one byte: the size of a short text, or one of these plus its Kind, followed by its size.
constexpr uint8_t one_size_byte = 0xF0;
constexpr uint8_t four_size_bytes = 0xF8;
constexpr size_t longest_header = 5;

char* put_cell(char* out, const Value& value) {
  const auto kind = static_cast<uint8_t>(value.kind);
  if (value.kind == Kind::text && value.size < one_size_byte) [[likely]] {
    *out++ = static_cast<char>(value.size);
  } else if (value.size <= UINT8_MAX) {
    *out++ = static_cast<char>(one_size_byte | kind);
    *out++ = static_cast<char>(value.size);
  } else {
    *out++ = static_cast<char>(four_size_bytes | kind);
    std::memcpy(out, &value.size, sizeof value.size);
    out += sizeof value.size;
  }
  return copy_with_slack(out, value.data, value.size);
}

const char* get_cell(const char* in, Value& value) {
  const auto head = static_cast<uint8_t>(*in++);
  uint32_t size = head;
  Kind kind = Kind::text;
  if (head >= one_size_byte) [[unlikely]] {
    kind = static_cast<Kind>(head & 7);
    if (head >= four_size_bytes) {
      std::memcpy(&size, in, sizeof size);
      in += sizeof size;
    } else {
      size = static_cast<uint8_t>(*in++);
    }
  }
  value = {in, size, kind};
  return in + size;
}

/// A batch whose column `order[i]` holds each row's cell `i`.
Batch decode_cells(std::span<const Row> rows, std::span<const size_t> order) {
  Batch batch(rows.size());
  std::vector<Value*> columns(order.size());
  for (Value*& column : columns) column = batch.add_column().data();
  std::vector<Value*> targets(order.size());
  for (size_t cell = 0; cell < order.size(); ++cell) targets[cell] = columns[order[cell]];

  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].empty()) {
      for (Value* target : targets) target[row] = Value::null();
      continue;
    }
    const char* in = rows[row].data() + sizeof(uint32_t);
    for (Value* target : targets) in = get_cell(in, target[row]);
  }
  return batch;
}

EncodedRows encode_cells(const Batch& batch, std::span<const size_t> order) {
  std::vector<const Value*> sources;
  size_t most = batch.rows() * (sizeof(uint32_t) + order.size() * longest_header);
  for (const size_t index : order) {
    sources.push_back(batch.column(index).data());
    for (const Value& value : batch.column(index)) most += value.size;
  }

  EncodedRows encoded{Buffer(most), std::vector<Row>(batch.rows())};
  char* out = encoded.bytes.data();
  for (size_t row = 0; row < batch.rows(); ++row) {
    char* start = out;
    out += sizeof(uint32_t);
    for (const Value* source : sources) out = put_cell(out, Value(source[row]));
    const auto size = static_cast<uint32_t>(out - start - sizeof(uint32_t));
    std::memcpy(start, &size, sizeof size);
    encoded.rows[row] = {start, out};
  }
  encoded.bytes.commit(out);
  return encoded;
}

std::vector<size_t> numbers_below(size_t end) {
  std::vector<size_t> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

RowCodec::RowCodec(const Schema& schema) : order_(numbers_below(schema.size())) {
  for (const Column& column : schema) columns_.push_back(fold_name(column.name));
  std::ranges::sort(order_, {}, [&](size_t index) -> const std::string& { return columns_[index]; });
  std::ranges::sort(columns_);
}

EncodedRows RowCodec::encode(const Batch& batch) const { return encode_cells(batch, order_); }

Batch RowCodec::decode(std::span<const Row> rows) const { return decode_cells(rows, order_); }

EncodedRows RowCodec::convert(std::span<const Row> rows, const std::vector<std::string>& their_columns) const {
  Batch theirs = decode_cells(rows, numbers_below(their_columns.size()));
  const size_t nulls = theirs.width();
  std::ranges::fill(theirs.add_column(), Value::null());
  std::vector<size_t> sources;
  for (const std::string& name : columns_) {
    const auto found = std::ranges::lower_bound(their_columns, name);
    sources.push_back(found != their_columns.end() && *found == name ? found - their_columns.begin() : nulls);
  }
  return encode_cells(theirs, sources);
}

}  // namespace sluice::diff
