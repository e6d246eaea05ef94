#include "zone/agent_log.h"

#include <algorithm>

#include "base/secret.h"
#include "base/text.h"

namespace sluice::zone {
namespace {

constexpr int error_level = static_cast<int>(log::Level::error);

std::vector<LogLine> newest_lines(sql::Connection& connection, std::string_view condition, sql::Params params) {
  std::vector<LogLine> lines = store::select(
      connection,
      fmt::format("SELECT id, at, level, agent, message FROM sluice_agent_log WHERE {} ORDER BY id DESC LIMIT ?",
                  condition),
      params, [](store::Cursor& row) {
        return LogLine{row.integer(), row.instant(), static_cast<log::Level>(row.integer()), row.text(), row.text()};
      });
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace

void write_log(sql::Connection& transaction, const std::string& agent, log::Level level, const std::string& message) {
  transaction.execute(
      fmt::format("INSERT INTO sluice_agent_log (at, level, agent, purged, message) VALUES ({}, ?, ?, 0, ?)",
                  store::clock_sql(transaction)),
      {static_cast<int>(level), agent, printable(scrub(message), most_log_bytes)});
}

std::vector<LogLine> read_log(sql::Connection& connection, const std::string& agent, size_t most) {
  return newest_lines(connection, "agent = ? AND purged = 0", {agent, most});
}

std::vector<LogLine> read_errors(sql::Connection& connection, const std::string& agent, size_t most) {
  if (agent.empty()) return newest_lines(connection, "level = ?", {error_level, most});
  return newest_lines(connection, "agent = ? AND level = ?", {agent, error_level, most});
}

uint64_t count_errors(sql::Connection& connection, const std::string& agent) {
  return store::scalar(connection, "SELECT COUNT(*) FROM sluice_agent_log WHERE agent = ? AND level = ?",
                       {agent, error_level});
}

uint64_t count_log(sql::Connection& connection, const std::string& agent) {
  return store::scalar(connection, "SELECT COUNT(*) FROM sluice_agent_log WHERE agent = ? AND purged = 0", {agent});
}

uint64_t purge_log(sql::Connection& transaction, const std::string& agent) {
  const uint64_t lines =
      transaction.execute("UPDATE sluice_agent_log SET purged = 1 WHERE agent = ? AND purged = 0", {agent});
  transaction.execute("DELETE FROM sluice_agent_log WHERE agent = ? AND level <> ?", {agent, error_level});
  return lines;
}

}  // namespace sluice::zone
