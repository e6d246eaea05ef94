#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/log.h"
#include "store/lease.h"

namespace sluice::store {

struct LogEntry {
  Instant at;
  log::Level level = log::Level::info;
  std::string job;
  int64_t run = 0;
  std::string agent;
  std::string message;
};

/// Empty and zero parts match everything.
struct LogFilter {
  std::string job;
  int64_t run = 0;
  std::string agent;
  log::Level least = log::Level::info;
  size_t most = 100;
};

void append_log(const Fenced& transaction, std::span<const LogEntry> entries);

/// The newest entries that match, oldest first.
std::vector<LogEntry> read_log(sql::Connection& connection, const LogFilter& filter);

}  // namespace sluice::store
