#pragma once

#include <string>
#include <vector>

#include "base/log.h"
#include "store/database.h"

/// What has happened to each agent in the zone. No line is written for a message that is simply delivered.
namespace sluice::zone {

constexpr size_t most_log_bytes = 2000;

struct LogLine {
  int64_t id = 0;
  Instant at;
  log::Level level = log::Level::info;
  std::string agent;
  std::string message;
};

/// Secrets are taken out, and a long message is cut. An error is also one of `read_errors`.
void write_log(sql::Connection& transaction, const std::string& agent, log::Level level, const std::string& message);

/// These give the newest `most`, oldest first.
std::vector<LogLine> read_log(sql::Connection& connection, const std::string& agent, size_t most);
/// Of one agent, or of all for "".
std::vector<LogLine> read_errors(sql::Connection& connection, const std::string& agent, size_t most);

uint64_t count_log(sql::Connection& connection, const std::string& agent);
/// Returns how many lines it had. `read_errors` still gives its errors.
uint64_t purge_log(sql::Connection& transaction, const std::string& agent);

/// As `read_errors` would give them.
uint64_t count_errors(sql::Connection& connection, const std::string& agent);

}  // namespace sluice::zone
