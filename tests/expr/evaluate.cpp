#include "expr/evaluate.h"

namespace sluice::test {

expr::Context test_context() {
  using namespace std::chrono;
  return {.now = sys_days(2027y / 3 / 1) + 3h + 30min, .timezone = "America/Chicago"};
}

std::vector<std::string> evaluate_all(expr::Expression& expression, const Batch& batch) {
  std::vector<Value> results(batch.rows());
  Arena arena;
  expression.evaluate(batch, results, arena);
  std::vector<std::string> shown;
  shown.reserve(results.size());
  for (const Value result : results) shown.emplace_back(result.is_null() ? "NULL" : result.view());
  return shown;
}

std::string evaluate(const std::string& text, const std::vector<Cell>& record) {
  Schema schema;
  BatchBuilder builder(record.size());
  for (const Cell& cell : record) {
    schema.add(cell.column);
    builder.add(Value::of(cell.kind, cell.bytes));
  }
  builder.end_row(1);
  expr::Expression expression(text, schema, test_context());
  return evaluate_all(expression, builder.take()).at(0);
}

void expect_values(const Cases& cases, const std::vector<Cell>& record) {
  for (const auto& entry : cases) {
    std::string value;
    const std::string error = error_of([&] {
      expr::check_syntax(entry.first);
      value = evaluate(entry.first, record);
    });
    EXPECT_EQ(value, entry.second) << entry.first << "\n" << error;
  }
}

void expect_errors(const Cases& cases, const std::vector<Cell>& record) {
  for (const auto& entry : cases) EXPECT_FAILS(evaluate(entry.first, record), entry.second) << entry.first;
}

}  // namespace sluice::test
