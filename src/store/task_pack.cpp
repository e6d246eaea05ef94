#include "store/task_pack.h"

#include <utility>

#include "base/text.h"
#include "store/seal.h"

namespace sluice::store {
namespace {

constexpr size_t pack_bytes = size_t{128} << 10;

/// The ways in which a task differs from the one before it.
enum Difference : uint8_t {
  other_id = 1,
  other_available = 2,
  other_attempts = 4,
  other_interrupted = 8,
  other_unique = 16,
  other_progress = 32,
  other_error = 64,
};

std::string subject_of(const std::string& queue) { return "queue " + quoted_value(queue); }

std::string unseal(std::string_view pack, const std::string& queue) {
  return unseal_pack(pack, subject_of(queue), "tasks");
}

}  // namespace

void fail_damaged_queue(const std::string& queue, std::string_view how) { fail_damaged(subject_of(queue), how); }

bool PackWriter::has_room_for(const Task& task) const {
  return previous_ == nullptr ||
         body_.size() + task.payload.size() + task.progress.size() + task.error.size() <= pack_bytes;
}

void PackWriter::add(const Task& task) {
  static const Task blank;
  const Task& before = previous_ == nullptr ? blank : *previous_;
  const unsigned differences =
      (task.id != before.id + 1) * other_id | (task.available != before.available) * other_available |
      (task.attempts != before.attempts) * other_attempts |
      (task.interrupted != before.interrupted) * other_interrupted | (task.unique != before.unique) * other_unique |
      (task.progress != before.progress) * other_progress | (task.error != before.error) * other_error;
  body_.number(differences);
  if (differences & other_id) body_.number(task.id);
  if (differences & other_available) body_.number(stored(task.available));
  if (differences & other_attempts) body_.number(task.attempts);
  if (differences & other_unique) body_.text(task.unique);
  if (differences & other_progress) body_.text(task.progress);
  if (differences & other_error) body_.text(task.error);
  body_.text(task.payload);
  previous_ = &task;
}

std::string PackWriter::take() { return seal_pack(std::exchange(*this, {}).body_.take()); }

std::vector<Task> read_pack(std::string_view pack, const std::string& queue) {
  const std::string subject = subject_of(queue);
  std::vector<Task> tasks;
  Task next;
  const std::string bytes = unseal(pack, queue);
  for (Decoder body(bytes, subject); !body.at_end();) {
    const uint64_t differences = body.number();
    next.id = differences & other_id ? static_cast<int64_t>(body.number()) : next.id + 1;
    if (differences & other_available) next.available = Instant(Milliseconds(body.number()));
    if (differences & other_attempts) next.attempts = static_cast<int>(body.number());
    if (differences & other_interrupted) next.interrupted = !next.interrupted;
    if (differences & other_unique) next.unique = body.text();
    if (differences & other_progress) next.progress = body.text();
    if (differences & other_error) next.error = body.text();
    tasks.emplace_back(next).payload = body.text();
  }
  return tasks;
}

std::string pack_progress(std::span<const Task> tasks) {
  Encoder body;
  for (size_t first = 0, end = 0; first < tasks.size(); first = end) {
    while (end < tasks.size() && tasks[end].progress == tasks[first].progress) ++end;
    body.number(end - first).text(tasks[first].progress);
  }
  return seal_pack(body.take());
}

void unpack_progress(std::string_view packed, std::span<Task> tasks, const std::string& queue) {
  const std::string subject = subject_of(queue);
  const std::string bytes = unseal(packed, queue);
  for (Decoder body(bytes, subject); !tasks.empty();) {
    const uint64_t repeats = body.number();
    const std::string_view progress = body.text();
    if (repeats > tasks.size()) fail_damaged_queue(queue, "a claim has notes on more tasks than it holds");
    for (Task& task : tasks.first(repeats)) task.progress = progress;
    tasks = tasks.subspan(repeats);
  }
}

}  // namespace sluice::store
