#pragma once

#include <memory>
#include <vector>

#include "base/parallel.h"
#include "diff/spool.h"
#include "record/source.h"

namespace sluice::steps {

/// Tells which columns a program rewrites, by the values that it gives and was never sent. It is a Bloom filter, so it
/// may miss a few of those, and never takes a value that was sent for one.
class SentValues {
 public:
  /// `records` have the columns of the step's input that `columns` lists. The Finish adds them.
  [[nodiscard]] Finish add(const Batch& records, std::span<const size_t> columns);
  /// Whether each of `values` may have been sent in that column of the input.
  [[nodiscard]] bool has_all(size_t column, std::span<const Value> values) const;

 private:
  std::vector<bool> seen_;
};

/// Takes an `exec` step's marked records around its program.
class Bypass {
 public:
  explicit Bypass(const Schema& input) : input_(input), marked_(input) {}

  /// Keeps the marked records of the next batch. Called in order.
  void add(const Batch& batch);

  /// Makes the marked records NULL in each column that the program rewrites, as nothing tells what it would have made
  /// of them. Otherwise a record that was spared under a key of its own would be deleted under the program's.
  void forget_rewritten(Source& output, const SentValues& sent);

  [[nodiscard]] bool is_rewritten(std::string_view column) const {
    const auto found = input_.find(column);
    return found && is_rewritten_[*found];
  }

  /// How many records were not marked.
  [[nodiscard]] uint32_t sent() const { return sent_; }
  [[nodiscard]] bool empty() const { return marked_.batches() == 0; }

  /// The records of `output`, which may be null, and the marked ones in the same `columns`. Each of those comes after
  /// as many records of the output as were sent before it, or else at the end. It does not outlive this object.
  [[nodiscard]] std::unique_ptr<Source> rejoin(std::unique_ptr<Source> output, const Schema& columns) const;

 private:
  Schema input_;
  std::vector<bool> is_rewritten_ = std::vector<bool>(input_.size());
  /// The line of each is the count of records that were sent before it.
  diff::Spool marked_;
  uint32_t sent_ = 0;
};

}  // namespace sluice::steps
