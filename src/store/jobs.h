#pragma once

#include <string>
#include <vector>

#include "store/lease.h"

namespace sluice::store {

/// What a job has learnt about its source.
struct ExtractMemory {
  /// A hash of the extract's settings; 0 if nothing has been learnt.
  int64_t definition = 0;
  std::vector<std::string> columns;
  /// Columns that appeared later, and that the job does not take.
  std::vector<std::string> left_out;
  std::string checkpoint;
  /// The presumed columns that every record of the last full extract had.
  std::vector<std::string> steady;

  /// What the column `left_out` holds: those names, and then any that are `steady`.
  [[nodiscard]] std::string pack_left_out() const;

  /// Reads the columns `definition, source_columns, left_out, checkpoint`.
  static ExtractMemory read(Cursor& row);
};

/// Run numbers are 0 where there is none.
struct JobState {
  std::string name;
  /// The run that awaits `approve` or `rollback`.
  int64_t held_run = 0;
  /// The run in progress, or one whose process died.
  int64_t open_run = 0;
  int64_t last_run = 0;
  ExtractMemory extract;
};

/// The name of a job's lease.
std::string job_lease_name(const std::string& job);

/// A job that has never run has a blank state.
JobState find_job(sql::Connection& connection, const std::string& name);
std::vector<JobState> list_jobs(sql::Connection& connection);
void save_job(const Fenced& transaction, const JobState& job);

}  // namespace sluice::store
