#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "diff/entry.h"
#include "diff/spool.h"
#include "job/wiring.h"

namespace sluice::run {

/// The source's columns that a job takes, in the job's order and spelling.
struct Intake {
  Schema schema;
  /// Where each is in the source's batches.
  std::vector<size_t> sources;
};

/// A further extract has failed, so no record of the job's own is to blame.
class TableError : public Error {
 public:
  using Error::Error;
};

/// Carries one source's records through a job's graph to its loads.
///
/// It makes a *pass* over each extract, tables first, and over what each gathering step gives. Records that reach a
/// step before it is ready wait in a spool, and get a pass of their own.
class Flow {
 public:
  /// Prepares one load's share of a batch, on any thread. The results are called one at a time, in order.
  using Receive = std::function<Finish(const Batch& share)>;
  /// Called once for each load, when its columns are known.
  using Connect = std::function<Receive(size_t load, const Layout& layout)>;

  struct Setup {
    const job::Job& job;
    std::vector<const job::Load*> loads;
    /// As for `job::Wiring`.
    bool with_leaves = true;
    steps::Context context;
    /// Opens the further extract that is this node.
    std::function<std::unique_ptr<Source>(size_t node)> open;
    /// Throws if the run must stop.
    std::function<void()> check = [] {};
    /// Gets each batch as the job's own source gives it, on any thread.
    std::function<void(const Batch&)> on_decoded = [](const Batch&) {};
    /// Told, in order, of the records of the job's own source.
    std::function<void(size_t records)> on_extracted = [](size_t) {};
    /// If there is one, it gets each of those that a step cannot take or that has no key, and the rest go on.
    std::function<void(const RecordError&)> on_unfit;
  };

  Flow(Setup setup, Source& source, Intake intake);

  /// Throws unless every extract was whole. A fault in one record is a RecordError, and a column that the source lacks
  /// an UnknownColumn.
  void run(const Connect& connect);

  /// Lines above this are not those of the job's own source.
  static constexpr uint32_t last_own_line = uint32_t{1} << 31;
  [[nodiscard]] std::string locate(uint32_t line) const;

  /// A notice for each filter or route that has kept nothing.
  [[nodiscard]] std::vector<std::string> idle_routes() const;
  /// What it has spent on further extracts, which does not grow with the job's own.
  [[nodiscard]] std::chrono::nanoseconds table_time() const { return table_time_; }

 private:
  /// Where a pass's batches come in: at an input of a node, or at its own output.
  struct Entry {
    size_t node = 0;
    std::optional<size_t> input;
  };

  struct Yield {
    uint64_t given = 0;
    uint64_t kept = 0;
  };

  struct NodeState {
    /// By input. One that has a spool gets nothing directly until that has been replayed.
    std::vector<std::optional<diff::Spool>> spools;
    /// By output.
    std::vector<Yield> yields;
    bool has_gathered = false;
    bool has_ended = false;
  };

  struct LoadState {
    Receive receive;
    std::optional<diff::Hasher> key_check;
    Yield yield;
  };

  /// A source besides the job's own. Its lines are moved up by `base`.
  struct Other {
    size_t node = 0;
    std::unique_ptr<Source> source;
    uint32_t base = 0;
  };

  /// What a batch has come to. Nothing has changed until these are called.
  using Effects = std::vector<std::function<Finish()>>;

  void give(size_t node, const Schema& columns);
  void open(size_t node);
  void read_other(Other& other, const Entry& entry);
  void advance();
  void end_gathering(size_t node);
  void replay(size_t node, bool gathered);
  [[nodiscard]] bool is_gathered(size_t node, size_t input) const;
  void blaming_tables(bool is_table, const std::function<void()>& action);

  void prepare_pass();
  void pass(const Entry& entry, const std::function<Piece()>& next,
            const std::function<void(const Batch&)>& tally = {});
  Finish process(const Entry& entry, Batch batch, unsigned thread);
  Effects carry(const Entry& entry, const Batch& batch, unsigned thread);
  std::vector<Batch> enter(size_t node, size_t input, const Batch& batch, unsigned thread, Effects& effects);
  void leave(size_t load, const Batch& batch, unsigned thread, Effects& effects);

  const Setup setup_;
  const job::Job& job_;
  Source& source_;
  const Intake intake_;
  job::Wiring wiring_;
  Connect connect_;
  std::vector<NodeState> nodes_;
  std::vector<LoadState> loads_;
  /// After `wiring_`, since a step's source must not outlive it.
  std::deque<Other> others_;
  uint32_t next_base_ = last_own_line;
  std::chrono::nanoseconds table_time_{};
};

/// The records whose lines `keep` is true for.
template <class Keep>
Batch keep_lines(const Batch& batch, Keep keep) {
  Selection rows;
  for (uint32_t row = 0; row < batch.rows(); ++row) {
    if (keep(batch.lines[row])) rows.push_back(row);
  }
  return batch.select(rows);
}

}  // namespace sluice::run
