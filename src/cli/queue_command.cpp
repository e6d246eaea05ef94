#include "base/text.h"
#include "cli/command.h"
#include "cli/decision.h"
#include "cli/fleet_tables.h"
#include "cli/output.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

using store::TaskState;

std::string noun_of(TaskState state) {
  if (state == TaskState::running) return "running task";
  return state == TaskState::dead ? "dead task" : "waiting task";
}

uint64_t count_of(const store::QueueStatus& queue, TaskState state) {
  if (state == TaskState::running) return queue.running;
  return state == TaskState::dead ? queue.dead : queue.waiting;
}

Exit list_queues(Invocation& invocation) {
  const auto queues = ops::list_queues(invocation.store(), invocation.catalog_if_any());
  if (invocation.json()) return print(ops::queues_json(queues));
  return print(queues.empty() ? "There are no queues.\n" : describe_queues(queues));
}

Exit show_queue(Invocation& invocation) {
  invocation.forbid_both("dead", "running");
  TaskState state = invocation.has("dead") ? TaskState::dead : TaskState::waiting;
  if (invocation.has("running")) state = TaskState::running;
  const ops::TaskList shown = ops::show_tasks(invocation.store(), invocation.catalog_if_any(), invocation.argument(0),
                                              state, invocation.limit(20));
  if (invocation.json()) return print(ops::tasks_json(shown));

  print(fmt::format("Queue {} has {}{}.\n", printable(shown.queue.name),
                    counted(count_of(shown.queue, state), noun_of(state)),
                    shown.queue.paused ? ", and is paused" : ""));
  if (shown.tasks.empty()) return Exit::done;
  if (!shown.why_hidden.empty()) print(fmt::format("Values are hidden, as {}.\n", shown.why_hidden));
  Table table{{"ID", "AVAILABLE", "ATTEMPTS", shown.why_hidden.empty() ? "PAYLOAD" : "MEMBERS", "ERROR"}};
  for (const ops::ShownTask& task : shown.tasks) {
    table.push_back({std::to_string(task.id), short_time(task.available), std::to_string(task.attempts),
                     printable(task.payload.value_or(join(task.members)), 100), printable(task.error, 300)});
  }
  return print("\n" + aligned(table));
}

Exit retry(Invocation& invocation) {
  const std::string queue = invocation.argument(0);
  const uint64_t count = ops::retry_tasks(invocation.store(), invocation.catalog_if_any(), queue,
                                          invocation.numbers("id"), decider_of(invocation));
  if (invocation.json()) return print(ops::tasks_changed_json(queue, "retried", count));
  return print(fmt::format("Put {} back in {}.\n", counted(count, "dead task"), printable(queue)));
}

Exit purge(Invocation& invocation) {
  invocation.forbid_both("dead", "waiting");
  const std::string queue = invocation.argument(0);
  const TaskState state = invocation.has("waiting") ? TaskState::waiting : TaskState::dead;
  const std::vector<int64_t> ids = invocation.numbers("id");
  const job::Catalog* catalog = invocation.catalog_if_any();
  if (should_ask(invocation)) {
    const uint64_t all = count_of(ops::find_queue(invocation.store(), catalog, queue), state);
    const std::string tasks = counted(ids.empty() ? all : ids.size(), noun_of(state));
    if (!ask(fmt::format("Delete {} from {} for good?", tasks, printable(queue)))) fail("nothing was purged.");
  }
  const uint64_t count = ops::purge_tasks(invocation.store(), catalog, queue, state, ids, decider_of(invocation));
  if (invocation.json()) return print(ops::tasks_changed_json(queue, "purged", count));
  return print(fmt::format("Purged {} from {}.\n", counted(count, noun_of(state)), printable(queue)));
}

Exit set_queue_paused(Invocation& invocation, bool paused) {
  const std::string queue = invocation.argument(0);
  ops::pause_queue(invocation.store(), invocation.catalog_if_any(), queue, paused, decider_of(invocation));
  if (invocation.json()) return print(ops::paused_json("queue", queue, paused));
  return print(fmt::format("Queue {} {}.\n", printable(queue),
                           paused ? "is paused: it takes tasks, and gives none out" : "gives its tasks out again"));
}

Option id_option() { return {"id", "N", "Only this task; may be repeated"}; }

}  // namespace

std::vector<Command> queue_commands() {
  return {{"queue list", {}, "List the queues, and count their tasks", {}, list_queues},
          {"queue show",
           {"QUEUE"},
           "Show a queue's waiting tasks, in the order in which they would be taken",
           {{"dead", "", "Show the dead ones instead"},
            {"running", "", "Show the running ones instead"},
            {"limit", "N", "How many (default 20)"}},
           show_queue},
          {"queue retry", {"QUEUE"}, "Put dead tasks back in their queue", with_decider_options({id_option()}), retry},
          {"queue purge",
           {"QUEUE"},
           "Delete a queue's dead tasks, or its waiting ones",
           with_decider_options({{"dead", "", "The dead ones (the default)"},
                                 {"waiting", "", "The waiting ones"},
                                 id_option(),
                                 yes_option()}),
           purge},
          {"queue pause",
           {"QUEUE"},
           "Keep a queue's tasks from being taken",
           with_decider_options(),
           [](Invocation& invocation) { return set_queue_paused(invocation, true); }},
          {"queue resume",
           {"QUEUE"},
           "Let a paused queue's tasks be taken again",
           with_decider_options(),
           [](Invocation& invocation) { return set_queue_paused(invocation, false); }}};
}

}  // namespace sluice::cli
