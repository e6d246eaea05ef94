#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "store/encoding.h"
#include "store/locked_queue.h"

namespace sluice::store {
namespace {

void check_payloads(const sql::Connection& connection, const std::string& queue, std::span<const NewTask> tasks) {
  const size_t most = payload_limit(connection);
  for (const NewTask& task : tasks) {
    if (task.payload.size() <= most) continue;
    fail("a task for queue {} has {}, and the limit is {}. {}", quoted_value(queue),
         counted(task.payload.size(), "byte"), with_commas(most),
         most < most_payload_bytes ? "Raise the server's max_allowed_packet."
                                   : "Queue a reference to the data instead.");
  }
}

/// The tasks that a call will write, and who has each unique key meanwhile.
class Arrivals {
 public:
  /// Takes from the queue the waiting tasks that `tasks` will change.
  Arrivals(LockedQueue& queue, std::span<const NewTask> tasks) : queue_(queue) {
    std::map<std::string, bool> changes;
    for (const NewTask& task : tasks) {
      if (!task.unique.empty()) changes[digest(task.unique)] |= task.if_waiting != IfWaiting::keep;
    }
    std::vector<std::string> digests;
    digests.reserve(changes.size());
    for (const auto& entry : changes) digests.push_back(entry.first);
    std::vector<Position> changed;
    for (const auto& [digest, position] : queue.find_keys(digests)) {
      if (changes.at(digest)) {
        changed.push_back(position);
      } else {
        holders_.emplace(digest, left_in_place);
      }
    }
    tasks_ = queue.take_keyed(changed);
    for (size_t index = 0; index < tasks_.size(); ++index) holders_.emplace(digest_of(tasks_[index].task), index);
    tasks_.reserve(tasks_.size() + tasks.size());
  }

  /// False if it merged with another.
  bool add(const NewTask& task) {
    const Instant due = std::max(task.from, queue_.now()) + task.delay;
    const size_t index =
        task.unique.empty() ? tasks_.size() : holders_.try_emplace(digest(task.unique), tasks_.size()).first->second;
    const bool is_new = index == tasks_.size();
    if (!is_new && task.if_waiting == IfWaiting::keep) return false;
    Waiting& waiting = is_new ? tasks_.emplace_back() : tasks_.at(index);
    if (is_new || task.if_waiting == IfWaiting::replace) {
      waiting = {.task = {.id = queue_.state().next_id++, .payload = task.payload, .unique = stored_key(task)}};
    }
    queue_.schedule(waiting, due);
    return is_new;
  }

  [[nodiscard]] std::span<const Waiting> tasks() const { return tasks_; }

 private:
  static constexpr size_t left_in_place = SIZE_MAX;

  LockedQueue& queue_;
  std::vector<Waiting> tasks_;
  /// From the digest of a key to an index of `tasks_`.
  std::unordered_map<std::string, size_t> holders_;
};

}  // namespace

size_t payload_limit(const sql::Connection& connection) {
  constexpr size_t room_for_the_rest = size_t{16} << 10;
  return std::min(most_payload_bytes, std::max(connection.statement_limit(), room_for_the_rest) - room_for_the_rest);
}

Enqueued enqueue(sql::Connection& transaction, const std::string& queue, std::span<const NewTask> tasks) {
  check_payloads(transaction, queue, tasks);
  // A slice at a time, since `Arrivals` copies its tasks.
  constexpr size_t most_at_once = 100'000;
  Enqueued enqueued;
  do {
    const std::span slice = tasks.first(std::min(tasks.size(), most_at_once));
    LockedQueue locked = LockedQueue::open(transaction, queue);
    Arrivals arrivals(locked, slice);
    for (const NewTask& task : slice) ++(arrivals.add(task) ? enqueued.added : enqueued.merged);
    locked.put(arrivals.tasks());
    locked.save();
    tasks = tasks.subspan(slice.size());
  } while (!tasks.empty());
  return enqueued;
}

std::optional<Task> find_waiting(sql::Connection& transaction, const std::string& queue, std::string_view unique) {
  const LockedQueue locked = LockedQueue::open(transaction, queue);
  const auto found = locked.find_keys(std::vector{digest(unique)});
  if (found.empty()) return std::nullopt;
  return locked.read_keyed(found.begin()->second);
}

}  // namespace sluice::store
