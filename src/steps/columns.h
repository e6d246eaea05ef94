#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "record/batch.h"
#include "record/schema.h"

namespace sluice::steps {

/// Says which of a step's inputs lacks the column, so that validation expects it of no other.
class UnknownInputColumn : public UnknownColumn {
 public:
  UnknownInputColumn(const UnknownColumn& error, size_t input) : UnknownColumn(error), input_(input) {}

  [[nodiscard]] size_t input() const { return input_; }

 private:
  size_t input_;
};

/// `Schema::indexes_of` for a step with several inputs.
inline std::vector<size_t> indexes_in(std::span<const Schema> inputs, size_t input,
                                      std::span<const std::string> names) {
  try {
    return inputs[input].indexes_of(names);
  } catch (const UnknownColumn& error) {
    throw UnknownInputColumn(error, input);
  }
}

inline bool is_number(Type type) { return type == Type::integer || type == Type::decimal || type == Type::real; }
inline bool is_time(Type type) { return type == Type::date || type == Type::timestamp; }

template <class Number>
std::vector<Number> numbers_below(size_t end) {
  std::vector<Number> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Appends a column, or replaces the one with its name, and says where it is.
inline size_t put_column(Schema& schema, Column column) {
  const size_t index = schema.find(column.name).value_or(schema.size());
  if (index == schema.size()) schema.add({.name = column.name});
  column.name = schema[index].name;
  // A column that the config calls sensitive stays so, whatever replaces its values.
  column.sensitive |= schema[index].sensitive;
  schema[index] = std::move(column);
  return index;
}

/// The storage for that column, which the caller fills.
inline std::span<Value> put_column(Batch& batch, size_t index) {
  return index < batch.width() ? batch.replace_column(index) : batch.add_column();
}

}  // namespace sluice::steps
