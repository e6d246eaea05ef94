#include <array>
#include <cstdio>

#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "connectors/queue/queue_agent.h"
#include "ops/choices.h"
#include "ops/enqueue.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

connectors::TaskOptions read_task_options(const Invocation& invocation) {
  if (invocation.has("if-waiting") && !invocation.has("unique"))
    fail<UsageError>("--if-waiting needs --unique, to say which tasks are the same.");
  return {.delay = invocation.duration("delay", {}),
          .at = invocation.text("at"),
          .unique = invocation.texts("unique"),
          .if_waiting = ops::if_waiting_named(invocation.text("if-waiting", "replace"))};
}

/// Stops soon after `most` bytes, so that endless input can be refused.
std::string read_input(size_t most) {
  std::string input;
  std::array<char, 65536> block{};
  while (input.size() <= most && std::feof(stdin) == 0) {
    input.append(block.data(), std::fread(block.data(), 1, block.size(), stdin));
    if (std::ferror(stdin) != 0) fail_with_errno("read", "standard input");
  }
  return input;
}

Exit enqueue(Invocation& invocation) {
  const std::string queue = invocation.argument(0);
  connectors::check_queue_name(queue);
  const connectors::TaskOptions options = read_task_options(invocation);
  const std::string input = read_input(ops::most_enqueue_bytes);
  const store::Enqueued enqueued = ops::enqueue(invocation.store(), queue, input, "stdin", options);

  if (const job::Catalog* catalog = invocation.catalog_if_any()) {
    if (const std::string warning = ops::why_unread(*catalog, queue); !warning.empty())
      log::write(log::Level::warning, warning);
  }
  if (invocation.json()) return print(ops::enqueued_json(queue, enqueued));
  return print(
      fmt::format("Queued {} in {}{}.\n", counted(enqueued.added, "task"), queue,
                  enqueued.merged == 0 ? "" : ", and merged " + with_commas(enqueued.merged) + " more by unique key"));
}

}  // namespace

Command enqueue_command() {
  return {"enqueue",
          {"QUEUE"},
          "Queue a task for each JSON line on stdin: all of them, or none",
          {{"delay", "DURATION", "How long each task waits before it is available, from now or from --at"},
           {"at", "MEMBER", "The JSON member that holds the time from which a task is available"},
           {"unique", "MEMBER", "A JSON member of a task's unique key; may be repeated"},
           {"if-waiting", "HOW",
            "What a task does to a waiting one with its key: replace (the default), postpone or keep"}},
          enqueue};
}

}  // namespace sluice::cli
