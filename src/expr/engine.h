#pragma once

#include <memory>
#include <span>

#include "expr/context.h"
#include "expr/program.h"
#include "record/batch.h"

namespace sluice::expr {

/// Runs a program in a private SQLite database, whose only table is a view of the batch.
class Engine {
 public:
  struct Work {
    std::span<const Value* const> inputs;
    /// The rows to evaluate. The other results are left alone.
    std::span<const uint32_t> rows;
    std::span<const uint32_t> lines;
    std::span<Value> results;
    Arena* arena;
  };

  Engine(const Program& program, const Context& context);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Throws a RecordError.
  void run(const Work& work);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace sluice::expr
