#pragma once

#include <memory>
#include <span>
#include <string>

#include "expr/context.h"
#include "record/batch.h"
#include "record/schema.h"

/// SQL expressions over records. docs/jobs/expressions.md defines the language.
namespace sluice::expr {

/// Throws an Error for whatever is wrong with `text` regardless of the columns.
void check_syntax(const std::string& text, const Arguments& arguments = {});

/// Adds to `unknown` the columns that `text` names and `schema` lacks.
void add_unknown_columns(UnknownColumn& unknown, const std::string& text, const Schema& schema, const Context& context);

/// An expression bound to the columns of its input. Each thread needs an instance of its own.
class Expression {
 public:
  enum class Use { value, condition };

  /// Throws an Error for bad syntax, an unknown column or types that do not fit.
  Expression(const std::string& text, const Schema& schema, const Context& context, Use use = Use::value);
  Expression(Expression&& other) noexcept;
  Expression& operator=(Expression&& other) noexcept;
  ~Expression();

  /// Describes the results, but for a name. They are sensitive if any column that it reads is.
  [[nodiscard]] const Column& result() const;
  /// The columns that it reads.
  [[nodiscard]] std::span<const size_t> inputs() const;

  /// Gives a value for each row. They point into `arena` or `batch`. A fault in one record is a RecordError,
  /// or NULL if the record is marked.
  void evaluate(const Batch& batch, std::span<Value> results, Arena& arena);

 private:
  struct Bound;
  std::unique_ptr<Bound> bound_;
};

/// An expression that chooses records.
class Condition {
 public:
  Condition(const std::string& text, const Schema& schema, const Context& context)
      : expression_(text, schema, context, Expression::Use::condition) {}

  /// The rows for which it is true, rather than false or NULL. Marked ones are chosen too.
  Selection select(const Batch& batch);

 private:
  Selection select_true(const Batch& batch);

  Expression expression_;
};

}  // namespace sluice::expr
