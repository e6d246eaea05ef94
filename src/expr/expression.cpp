#include "expr/expression.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "base/hash.h"
#include "base/text.h"
#include "expr/compiler.h"
#include "expr/engine.h"
#include "expr/memo.h"
#include "expr/parser.h"
#include "record/source.h"

namespace sluice::expr {
namespace {

template <class Action>
void explaining(const std::string& text, Action action) {
  try {
    action();
  } catch (Error& error) {
    error.place_in(fmt::format("in `{}`", printable(trim(text), 120)));
    throw;
  }
}

}  // namespace

struct Expression::Bound {
  std::string text;
  Program program;
  Context context;
  /// Made on first use, since validation binds every expression and evaluates none.
  std::optional<Engine> engine;
  Memo memo;
  Selection misses;

  void run(const Engine::Work& work) {
    explaining(text, [&] { (engine ? *engine : engine.emplace(program, context)).run(work); });
  }

  /// Gives NULL for each record that fails.
  void run_leniently(Engine::Work work) {
    for (std::vector untried{work.rows}; !untried.empty();) {
      work.rows = untried.back();
      untried.pop_back();
      try {
        run(work);
      } catch (const RecordError&) {
        const size_t half = work.rows.size() / 2;
        if (half == 0) work.results[work.rows.front()] = Value::null();
        if (half != 0) untried.insert(untried.end(), {work.rows.first(half), work.rows.subspan(half)});
      }
    }
  }
};

void check_syntax(const std::string& text, const Arguments& arguments) {
  explaining(text, [&] {
    // Starting SQLite costs more than the rest of a job's config, and most jobs' programs are alike.
    thread_local std::unordered_set<uint64_t> sound;
    const Program program = compile_without_schema(parse(text, arguments));
    const uint64_t hash = hash64(program.sql);
    if (sound.contains(hash)) return;
    const Context context;
    const Engine prepared(program, context);
    constexpr size_t most_remembered = 10'000;
    if (sound.size() < most_remembered) sound.insert(hash);
  });
}

void add_unknown_columns(UnknownColumn& unknown, const std::string& text, const Schema& schema,
                         const Context& context) {
  for (const Column& column : columns_of(parse(text, context.arguments))) {
    if (!schema.find(column.name)) unknown.add(column.name);
  }
}

Expression::Expression(const std::string& text, const Schema& schema, const Context& context, Use use)
    : bound_(std::make_unique<Bound>()) {
  bound_->text = text;
  bound_->context = context;
  try {
    explaining(text, [&] { bound_->program = compile(parse(text, context.arguments), schema, use == Use::condition); });
  } catch (UnknownColumn& unknown) {
    add_unknown_columns(unknown, text, schema, context);
    throw;
  }
}

Expression::Expression(Expression&& other) noexcept = default;
Expression& Expression::operator=(Expression&& other) noexcept = default;
Expression::~Expression() = default;

const Column& Expression::result() const { return bound_->program.result; }

std::span<const size_t> Expression::inputs() const { return bound_->program.columns; }

void Expression::evaluate(const Batch& batch, std::span<Value> results, Arena& arena) {
  const Program& program = bound_->program;
  if (program.is_column) {
    std::ranges::copy(batch.column(program.columns[0]), results.begin());
    return;
  }
  if (program.literal) {
    std::ranges::fill(results, arena.copy(program.literal->kind, program.literal->bytes));
    return;
  }
  Inputs inputs;
  for (const size_t index : program.columns) inputs.push_back(batch.column(index).data());
  Selection& misses = bound_->misses;
  bound_->memo.recall(inputs, results, arena, misses);
  if (!batch.marks.empty()) {
    Selection marked;
    std::ranges::copy_if(misses, std::back_inserter(marked), [&](uint32_t row) { return batch.is_marked(row); });
    std::erase_if(misses, [&](uint32_t row) { return batch.is_marked(row); });
    if (!marked.empty()) bound_->run_leniently({inputs, marked, batch.lines, results, &arena});
  }
  if (misses.empty()) return;
  bound_->run({inputs, misses, batch.lines, results, &arena});
  bound_->memo.remember(inputs, misses, results);
}

Selection Condition::select(const Batch& batch) {
  if (batch.marks.empty()) return select_true(batch);
  Selection kept;
  Selection others;
  for (uint32_t row = 0; row < batch.rows(); ++row) (batch.is_marked(row) ? kept : others).push_back(row);
  for (const uint32_t place : select_true(batch.select(others))) kept.push_back(others[place]);
  std::ranges::sort(kept);
  return kept;
}

Selection Condition::select_true(const Batch& batch) {
  const auto results = std::make_unique_for_overwrite<Value[]>(batch.rows());
  Arena arena;
  expression_.evaluate(batch, {results.get(), batch.rows()}, arena);
  Selection chosen(batch.rows());
  size_t count = 0;
  for (uint32_t row = 0; row < batch.rows(); ++row) {
    // Without a branch, which real data would mispredict. Of true, false and NULL, only true has this size.
    chosen[count] = row;
    count += results[static_cast<ptrdiff_t>(row)].size == Value::boolean(true).size ? 1 : 0;
  }
  chosen.resize(count);
  return chosen;
}

}  // namespace sluice::expr
