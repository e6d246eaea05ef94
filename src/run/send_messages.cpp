#include "run/send_messages.h"

#include "base/text.h"
#include "run/tickets.h"
#include "run/triage.h"

namespace sluice::run {
namespace {

/// No load has such a name.
constexpr const char* first_due_ticket = "(due)";

/// A message that is refused gets a new place in the queue, so its first is kept in its progress.
Instant first_due(store::Task& task) {
  const std::optional<int64_t> noted = find_number(task.progress, first_due_ticket);
  if (noted && task.attempts != 0) return Instant(Milliseconds(*noted));
  task.progress = with_number(task.progress, first_due_ticket, store::stored(task.available));
  return task.available;
}

/// The claim has one task.
Appended send_alert(const Environment& environment, const job::Notification& notification, ClaimedTasks& tasks,
                    const std::function<Appended()>& append) {
  std::string& payload = tasks.task(1).payload;
  store::Alert alert;
  Triage decided;
  try {
    alert = store::Alert::decode(payload);
    decided = triage(environment, notification, alert);
  } catch (const sql::SqlError&) {
    throw;
  } catch (const Error& error) {
    tasks.give_up_order();
    tasks.fail(1, error.what());
    return {};
  }
  Appended appended;
  if (!decided.record.empty()) {
    payload.swap(decided.record);
    appended = append();
    payload.swap(decided.record);
  }
  // Those who have heard of a hold are reminded, though another recipient is still owed this message.
  if (tasks.is_done(1) || (alert.event == "held" && appended.has_delivered))
    appended.store_writes = std::move(decided.writes);
  return appended;
}

}  // namespace

Appended send_messages(const Environment& environment, const job::Notification& notification, ClaimedTasks& tasks,
                       const std::function<Appended()>& append) {
  std::vector<Instant> deadlines;
  for (uint32_t line = 1; line <= tasks.size(); ++line)
    deadlines.push_back(first_due(tasks.task(line)) + notification.channel.give_up_after);
  Appended appended = notification.alerts ? send_alert(environment, notification, tasks, append) : append();
  if (tasks.count(store::Fate::Kind::failed) == 0) return appended;
  const Instant now = environment.store.get(store::read_clock);
  for (uint32_t line = 1; line <= tasks.size(); ++line) {
    if (tasks.is_open(line) && !tasks.is_done(line) && now >= deadlines[line - 1])
      tasks.bury(line, tasks.task(line).error);
  }
  return appended;
}

}  // namespace sluice::run
