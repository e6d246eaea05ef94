#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"

/// Named queues of tasks. Every change to a queue locks its row in `sluice_queues`, so those that take a `transaction`
/// must be called in one, and a queue's ids rise in the order of their commits.
namespace sluice::store {

constexpr size_t most_payload_bytes = size_t{1} << 20;
constexpr size_t most_queue_name_bytes = 255;
/// A task's longer error is cut.
constexpr size_t most_error_bytes = 2000;

/// `most_payload_bytes`, or less if the server's statements are too short for that.
size_t payload_limit(const sql::Connection& connection);

/// What a new task does to a waiting one with its unique key. Either way one task is left.
enum class IfWaiting : uint8_t {
  replace,   ///< It takes the new payload and time.
  postpone,  ///< It keeps its payload and takes the new time.
  keep,      ///< It stays as it is.
};

struct NewTask {
  /// The store does not look inside.
  std::string payload;
  /// It is available `delay` after `from`, or after the database's own time if that is later.
  Instant from;
  Milliseconds delay{};
  /// Empty for none. Of any length.
  std::string unique;
  IfWaiting if_waiting = IfWaiting::replace;
};

struct Task {
  /// Unique within its queue.
  int64_t id = 0;
  std::string payload;
  Instant available;
  /// As the store keeps it, for the store alone.
  std::string unique;
  /// How many have failed.
  int attempts = 0;
  /// The process that last claimed it went silent.
  bool interrupted = false;
  /// The consumer's own notes, which stay with the task until it is done.
  std::string progress;
  /// Why its last attempt failed.
  std::string error;
};

struct Enqueued {
  uint64_t added = 0;
  /// Those that met a waiting task with their unique key, or an earlier one in the same call.
  uint64_t merged = 0;
};

/// Makes the queue if it is new. Throws if a payload is past the limit.
Enqueued enqueue(sql::Connection& transaction, const std::string& queue, std::span<const NewTask> tasks);

/// The waiting task with this `NewTask::unique`. The queue stays locked, so that the answer holds.
std::optional<Task> find_waiting(sql::Connection& transaction, const std::string& queue, std::string_view unique);

struct QueueStatus {
  std::string name;
  bool paused = false;
  /// With those that are not yet available, and those still in the inbox.
  uint64_t waiting = 0;
  /// Of the waiting, those that are not yet available.
  uint64_t delayed = 0;
  uint64_t running = 0;
  uint64_t dead = 0;
  /// How long its oldest available task has been available.
  Milliseconds age{};
};

/// By name, with the queues of triggers. The counts are of one moment, so a task on the move is never missed.
std::vector<QueueStatus> list_queues(sql::Connection& connection);

enum class TaskState { waiting, running, dead };

/// The first `most`, in the order in which they would be claimed. Tasks in the inbox are left out.
std::vector<Task> list_tasks(sql::Connection& connection, const std::string& queue, TaskState state, size_t most);

/// These return how many tasks they met. Empty `ids` stand for all. Retried tasks join the back of the queue with no
/// attempts, and keep their progress. Running tasks cannot be purged.
uint64_t retry_dead(sql::Connection& transaction, const std::string& queue, std::span<const int64_t> ids);
uint64_t purge_tasks(sql::Connection& transaction, const std::string& queue, TaskState state,
                     std::span<const int64_t> ids);

/// A paused queue takes tasks, and gives none.
void pause_queue(sql::Connection& transaction, const std::string& queue, bool paused);

/// Whether the progress of any waiting, running or dead task has this text in it.
bool is_mentioned(sql::Connection& transaction, const std::string& queue, std::string_view text);

/// Moves some of the committed rows of `sluice_inbox`, where other programs insert, to their queues. Returns how many.
/// Safe beside other processes that do the same, and it never waits for a program's open transaction.
uint64_t admit_inbox(Database& database);

/// With the tasks that are not yet available, but not those that are claimed or dead.
uint64_t count_waiting(sql::Connection& connection, const std::string& queue);

}  // namespace sluice::store
