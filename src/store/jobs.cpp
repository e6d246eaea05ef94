#include "store/jobs.h"

#include <algorithm>

namespace sluice::store {
namespace {

constexpr std::string_view job_columns =
    "name, held_run, open_run, last_run, definition, source_columns, left_out, checkpoint";

/// It is not UTF-8, so no column has this name.
constexpr std::string_view before_steady = "\xFF";

std::vector<JobState> select_jobs(sql::Connection& connection, std::string_view filter, sql::Params params) {
  return select(connection, fmt::format("SELECT {} FROM sluice_jobs {}", job_columns, filter), params, [](Cursor& row) {
    return JobState{row.text(), row.integer(), row.integer(), row.integer(), ExtractMemory::read(row)};
  });
}

}  // namespace

ExtractMemory ExtractMemory::read(Cursor& row) {
  ExtractMemory memory{row.integer(), row.list(), row.list(), row.text()};
  std::vector<std::string>& names = memory.left_out;
  if (const auto divider = std::ranges::find(names, before_steady); divider != names.end()) {
    memory.steady.assign(divider + 1, names.end());
    names.erase(divider, names.end());
  }
  return memory;
}

std::string ExtractMemory::pack_left_out() const {
  std::vector<std::string> names = left_out;
  if (!steady.empty()) names.emplace_back(before_steady);
  names.insert(names.end(), steady.begin(), steady.end());
  return pack(names);
}

std::string job_lease_name(const std::string& job) { return "job " + job; }

JobState find_job(sql::Connection& connection, const std::string& name) {
  const std::vector<JobState> found = select_jobs(connection, "WHERE name = ?", {name});
  return found.empty() ? JobState{.name = name} : found.front();
}

std::vector<JobState> list_jobs(sql::Connection& connection) { return select_jobs(connection, "ORDER BY name", {}); }

void save_job(const Fenced& transaction, const JobState& job) {
  replace_row(transaction.connection(), "sluice_jobs", job_columns,
              {job.name, job.held_run, job.open_run, job.last_run, job.extract.definition,
               sql::Param::blob(pack(job.extract.columns)), sql::Param::blob(job.extract.pack_left_out()),
               sql::Param::blob(job.extract.checkpoint)});
}

}  // namespace sluice::store
