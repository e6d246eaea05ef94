#pragma once

#include <memory>
#include <mutex>

#include "job/job.h"
#include "run/arrival.h"

namespace sluice::run {

/// The records of one file. It is opened on first use, so that a failure is part of the run that reads it.
class ArrivalSource final : public Source {
 public:
  /// Leaves out the records that start on a line up to `skipped`.
  ArrivalSource(const job::Job& job, connectors::FileSet files, Arrival file, uint32_t skipped = 0)
      : job_(job), files_(std::move(files)), file_(std::move(file)), skipped_(skipped) {}

  [[nodiscard]] const Schema& schema() const override { return opened().schema(); }
  [[nodiscard]] std::string locate(uint32_t line) const override { return opened().locate(line); }
  [[nodiscard]] Coverage coverage() const override { return opened().coverage(); }
  Piece next() override;

  /// As `FileRecord::last_line`; 0 for bytes, or if it has not been read.
  [[nodiscard]] uint32_t last_line() const;

 private:
  Source& opened() const;

  const job::Job& job_;
  const connectors::FileSet files_;
  const Arrival file_;
  const uint32_t skipped_;
  mutable std::unique_ptr<Source> source_;
  mutable std::mutex mutex_;
  uint32_t last_line_ = 0;
};

}  // namespace sluice::run
