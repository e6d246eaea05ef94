#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "ops/audit_report.h"

namespace sluice::cli {
namespace {

Exit show_audit(Invocation& invocation) {
  const std::string job = invocation.argument(0);
  const auto most = invocation.limit(50);
  const std::vector<store::AuditEntry> entries = invocation.store().get(store::list_audit, job, most);
  // The entries of a job outlast it.
  if (entries.empty() && !job.empty()) invocation.known_job(job);
  if (invocation.json()) return print(ops::audit_json(entries));
  if (entries.empty()) return print("No decision has been recorded.\n");
  Table table{{"TIME", "ACTION", "JOB", "RUN", "BY", "REASON", "DETAIL"}};
  for (const store::AuditEntry& entry : entries) {
    table.push_back({short_time(entry.at), entry.action, entry.job, entry.run == 0 ? "" : std::to_string(entry.run),
                     printable(entry.by, 60), printable(entry.reason, 100), printable(entry.detail, 300)});
  }
  return print(aligned(table));
}

}  // namespace

Command audit_command() {
  return {"audit",
          {"[JOB]"},
          "List who decided what, and why, newest first",
          {{"limit", "N", "How many (default 50)"}},
          show_audit};
}

}  // namespace sluice::cli
