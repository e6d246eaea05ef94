#pragma once

#include <atomic>

#include "run/flow.h"
#include "run/journal.h"
#include "store/jobs.h"

namespace sluice::run {

/// Matches a source's columns with those that the job remembers, and updates `memory`.
///
/// A column that has vanished is an error, and one that has appeared is left out unless the job needs it. Editing the
/// extract accepts both. An empty `memory` takes the source as it is.
Intake choose_intake(const job::Job& job, const Schema& source, store::ExtractMemory& memory, Journal& journal);

/// All of a source's columns.
Intake take_all(const Schema& source);

/// Which of a source's presumed columns its records have. Only the records can show that such a column has vanished.
class Attendance {
 public:
  explicit Attendance(const Schema& source);

  /// Thread-safe.
  void add(const Batch& batch);

  /// After a full extract. Throws for a column that no record has, if every record had it the time before: one that
  /// only some had is optional. Updates `memory`.
  void compare(const job::Job& job, store::ExtractMemory& memory) const;

 private:
  struct Seen {
    std::atomic<bool> some_have = false;
    std::atomic<bool> some_lack = false;
  };

  const Schema source_;
  std::vector<Seen> columns_;
};

}  // namespace sluice::run
