#include "steps/derivation.h"

#include <algorithm>

#include "steps/columns.h"

namespace sluice::steps {
namespace {

/// A rejected record's NULL may stand for a value that could not be worked out. A key made up around it, as by
/// `concat`, would be another record's, and its own would seem to have gone.
void keep_unknown(const Batch& input, std::span<const size_t> columns, std::span<Value> results) {
  for (size_t row = 0; row < input.marks.size(); ++row) {
    const auto is_null = [&](size_t column) { return input.at(row, column).is_null(); };
    if (input.marks[row] == Mark::spared && std::ranges::any_of(columns, is_null)) results[row] = Value::null();
  }
}

}  // namespace

Derivation::Derivation(const std::vector<std::pair<std::string, std::string>>& set, Schema input,
                       const expr::Context& context)
    : schema_(std::move(input)) {
  try {
    for (const auto& [name, text] : set) {
      expr::Expression expression(text, schema_, context);
      Column column = expression.result();
      column.name = name;
      entries_.push_back({put_column(schema_, std::move(column)), std::move(expression)});
    }
  } catch (UnknownColumn& unknown) {
    for (const auto& [name, text] : std::span(set).subspan(entries_.size())) {
      expr::add_unknown_columns(unknown, text, schema_, context);
      put_column(schema_, {.name = name});
    }
    throw;
  }
}

Batch Derivation::apply(const Batch& input) {
  Batch output = input;
  Arena& arena = output.add_arena();
  for (auto& [index, expression] : entries_) {
    const Batch before = output;
    const std::span<Value> results = put_column(output, index);
    expression.evaluate(before, results, arena);
    keep_unknown(before, expression.inputs(), results);
  }
  return output;
}

}  // namespace sluice::steps
