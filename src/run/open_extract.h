#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "job/job.h"

namespace sluice::run {

/// Opens the extract that is one of a job's nodes. One with `refresh` is read from memory while that is fresh.
/// Thread-safe.
std::unique_ptr<Source> open_extract(const job::Job& job, size_t node, const connectors::RunInfo& run,
                                     const std::string& checkpoint = {});

/// Throws if the extract `would_take` the place of one of the job's loads.
void refuse_own_output(const job::Job& job, const std::function<bool(std::string_view place)>& would_take);

/// Columns that tell a file's header from a title above it.
std::vector<std::string> expected_columns(const job::Job& job, size_t node);

}  // namespace sluice::run
