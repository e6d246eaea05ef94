#include "base/text.h"
#include "cli/command.h"
#include "cli/decision.h"
#include "cli/output.h"
#include "ops/cursors.h"

namespace sluice::cli {
namespace {

Exit show_cursor(Invocation& invocation) {
  const auto reports = ops::show_cursors(invocation.environment(), invocation.argument(0));
  if (invocation.json()) return print(ops::cursors_json(reports));
  Table table{{"LOAD", "COLUMN", "AT", "REMEMBERED", "OWED"}};
  for (const ops::CursorReport& report : reports) {
    table.push_back({report.load.empty() ? "(all)" : report.load, printable(report.column),
                     report.at.empty() ? "(the start)" : report.at, with_commas(report.remembered),
                     with_commas(report.owed)});
  }
  return print(aligned(table));
}

Exit reset(Invocation& invocation) {
  const job::Job& job = invocation.catalog().job(invocation.argument(0));
  if (job.key.empty()) confirm(invocation, "The next run will append again what it reads again. Go on?");
  ops::reset_cursors(invocation.environment(), job.name, invocation.text("load"), invocation.text("from"),
                     decider_of(invocation));
  return show_cursor(invocation);
}

Exit keep(Invocation& invocation) {
  ops::keep_cursors(invocation.environment(), invocation.argument(0), decider_of(invocation));
  return show_cursor(invocation);
}

}  // namespace

std::vector<Command> cursor_commands() {
  return {{"cursor show", {"JOB"}, "Show how far a job's cursor has got", {}, show_cursor},
          {"cursor reset",
           {"JOB"},
           "Make the next run read everything again",
           with_decider_options({{"from", "VALUE", "Read from this time or number on"},
                                 {"load", "NAME", "Only for this load of a job with no key"},
                                 yes_option()}),
           reset},
          {"cursor keep",
           {"JOB"},
           "Go on appending from where a job was, after an edit or a rename",
           with_decider_options(),
           keep}};
}

}  // namespace sluice::cli
