#include "store/locked_queue.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "store/statements.h"
#include "store/task_pack.h"

namespace sluice::store {
namespace {

constexpr size_t digest_bytes = 16;
constexpr std::string_view state_columns =
    "next_id, latest_at, paused, claims, most_claims, head_at, head_id, head_waits_until";

// Short lists, because MySQL tries each term on each row.
Bulk::Shape by_position(std::string_view action, std::string_view id_test = "= ?") {
  return {fmt::format("{} FROM sluice_tasks WHERE queue = ? AND (", action),
          fmt::format("(available_at = ? AND id {})", id_test), " OR ", ")", 50};
}

/// The end of a statement about a queue's first `most` rows from `start` on, and its values.
std::pair<std::string, std::vector<sql::Param>> rows_from(const LockedQueue& queue, Position start, size_t most) {
  constexpr std::string_view form = "FROM sluice_tasks WHERE queue = ? AND {} ORDER BY available_at, id LIMIT ?";
  const int64_t available = stored(start.available);
  // Each dialect can seek by only one of these.
  if (queue.connection().dialect() == sql::Dialect::sqlite) {
    return {fmt::format(form, "(available_at, id) >= (?, ?)"), {queue.name(), available, start.id, most}};
  }
  return {fmt::format(form, "((available_at = ? AND id >= ?) OR available_at > ?)"),
          {queue.name(), available, start.id, available, most}};
}

constexpr std::string_view select_packs = "SELECT waits_until, together, pack";

void read_row(Cursor& row, const std::string& queue, std::vector<Waiting>& tasks) {
  const Instant waits_until = row.instant();
  const size_t together = row.count();
  for (Task& task : read_pack(row.text(), queue)) tasks.push_back({std::move(task), waits_until, together});
}

Bulk::Shape by_digest(std::string_view action) {
  return {fmt::format("{} FROM sluice_task_keys WHERE queue = ? AND hash IN (", action), "?", ", ", ")"};
}

/// Those that have a key, in the order of the index.
std::vector<const Task*> in_key_order(std::span<const Waiting> tasks) {
  std::vector<const Task*> keyed;
  for (const Waiting& waiting : tasks) {
    if (!waiting.task.unique.empty()) keyed.push_back(&waiting.task);
  }
  std::ranges::sort(keyed, {}, [](const Task* task) { return digest_of(*task); });
  return keyed;
}

/// A task with a key is in a row that starts in its block of ids. So its position is enough to find it, and changing
/// it rewrites little.
constexpr int64_t block_ids = 128;

int64_t block_start(int64_t id) { return id - id % block_ids; }

bool can_share_row(const Waiting& first, const Waiting& before, const Waiting& next) {
  return next.task.id == before.task.id + 1 && next.task.available == before.task.available &&
         next.waits_until == before.waits_until && next.together == before.together &&
         (next.task.unique.empty() || first.task.id >= block_start(next.task.id));
}

}  // namespace

std::string stored_key(const NewTask& task) {
  return task.unique.empty() ? "" : digest(task.unique) + (task.if_waiting == IfWaiting::replace ? "r" : "");
}

std::string_view digest_of(const Task& task) { return std::string_view(task.unique).substr(0, digest_bytes); }

bool takes_key_back(const Task& task) { return task.unique.size() > digest_bytes; }

LockedQueue::LockedQueue(sql::Connection& transaction, std::string name, Cursor& row)
    : connection_(transaction),
      name_(std::move(name)),
      state_{row.integer(), row.instant(), row.integer() != 0, row.integer(), row.integer()},
      head_{{row.instant(), row.integer()}, row.instant()},
      now_(row.instant()),
      saved_head_(head_) {
  state_.latest = std::max(state_.latest, now_);
  saved_state_ = state_;
}

std::optional<LockedQueue> LockedQueue::find(sql::Connection& transaction, const std::string& name) {
  return first_of(
      select(transaction,
             fmt::format("SELECT {}, {} FROM sluice_queues WHERE name = ?{}", state_columns, clock_sql(transaction),
                         transaction.dialect() == sql::Dialect::mysql ? " FOR UPDATE" : ""),
             {name}, [&](Cursor& row) { return LockedQueue(transaction, name, row); }));
}

LockedQueue LockedQueue::open(sql::Connection& transaction, const std::string& name) {
  if (auto found = find(transaction, name)) return std::move(*found);
  if (name.empty() || name.size() > most_queue_name_bytes) {
    fail<UsageError>("a queue's name must have 1 to {} bytes, and {} has {}", most_queue_name_bytes, quoted_value(name),
                     name.size());
  }
  const Head none;
  upsert(transaction, "sluice_queues", fmt::format("name, {}", state_columns),
         {name, 1, 0, false, 0, 0, stored(none.position.available), none.position.id, stored(none.waits_until)},
         "next_id = next_id");
  return find(transaction, name).value();
}

void LockedQueue::schedule(Waiting& waiting, Instant due) const {
  waiting.task.available = std::max(due, state_.latest);
  waiting.waits_until = due > now_ ? due : Instant();
}

std::vector<PackInfo> LockedQueue::scan(size_t most) const {
  const auto [rows, values] = rows_from(*this, head_.position, most);
  return select(connection_, "SELECT available_at, id, waits_until, together, tasks, payload_bytes " + rows, values,
                [](Cursor& row) {
                  return PackInfo{{row.instant(), row.integer()}, row.instant(), row.count(), row.count(), row.count()};
                });
}

std::map<std::string, Position> LockedQueue::find_keys(std::span<const std::string> digests) const {
  std::map<std::string, Position> found;
  Bulk query(connection_, by_digest("SELECT hash, available_at, id"), {name_}, [&](Cursor& row) {
    std::string digest = row.text();
    found.emplace(std::move(digest), Position{row.instant(), row.integer()});
  });
  for (const std::string& digest : digests) query.add({sql::Param::blob(digest)});
  query.flush();
  return found;
}

std::vector<Waiting> LockedQueue::read_blocks(std::span<const Position> tasks, std::vector<Position>& rows) const {
  std::set<Position> blocks;
  for (const Position& task : tasks) blocks.insert({task.available, block_start(task.id)});
  std::vector<Waiting> found;
  Bulk query(connection_, by_position(select_packs, "BETWEEN ? AND ?"), {name_}, [&](Cursor& row) {
    const size_t first = found.size();
    read_row(row, name_, found);
    rows.push_back(position_of(found.at(first).task));
  });
  for (const Position& block : blocks) query.add({stored(block.available), block.id, block.id + block_ids - 1});
  query.flush();
  return found;
}

Task LockedQueue::read_keyed(Position task) const {
  std::vector<Position> rows;
  for (Waiting& waiting : read_blocks({&task, 1}, rows)) {
    if (waiting.task.id == task.id) return std::move(waiting.task);
  }
  fail_damaged_queue(name_, "a pack of tasks is missing");
}

std::vector<Waiting> LockedQueue::take_keyed(std::span<const Position> tasks) {
  const std::set<Position> wanted(tasks.begin(), tasks.end());
  std::vector<Position> rows;
  std::vector<Waiting> taken;
  std::vector<Waiting> others;
  for (Waiting& waiting : read_blocks(tasks, rows))
    (wanted.contains(position_of(waiting.task)) ? taken : others).push_back(std::move(waiting));
  if (taken.size() != wanted.size()) fail_damaged_queue(name_, "a pack of tasks is missing");
  remove(rows);
  release_keys(taken);
  restore(others);
  return taken;
}

void LockedQueue::remove(std::span<const Position> rows) {
  Bulk packs(connection_, by_position("DELETE"), {name_});
  for (const Position& row : rows) packs.add({stored(row.available), row.id});
  packs.flush();
  head_may_be_gone_ = head_may_be_gone_ || std::ranges::count(rows, head_.position) != 0;
}

void LockedQueue::release_keys(std::span<const Waiting> tasks) {
  Bulk keys(connection_, by_digest("DELETE"), {name_});
  for (const Task* task : in_key_order(tasks)) keys.add({sql::Param::blob(digest_of(*task))});
  keys.flush();
}

std::vector<Waiting> LockedQueue::take(std::span<const Position> rows) {
  std::vector<Waiting> tasks;
  Bulk query(connection_, by_position(select_packs), {name_}, [&](Cursor& row) { read_row(row, name_, tasks); });
  for (const Position& row : rows) query.add({stored(row.available), row.id});
  query.flush();
  remove(rows);
  return tasks;
}

std::vector<Waiting> LockedQueue::take_front(std::span<const Position> rows) {
  const auto [front, values] = rows_from(*this, rows.front(), rows.size());
  std::vector<Waiting> tasks;
  for_each_row(connection_, fmt::format("{} {}", select_packs, front), values,
               [&](Cursor& row) { read_row(row, name_, tasks); });
  // SQLite is not always built with DELETE … LIMIT, and deletes single rows as quickly.
  if (connection_.dialect() == sql::Dialect::mysql) {
    connection_.execute("DELETE " + front, values);
  } else {
    remove(rows);
  }
  head_.position = rows.back();
  head_may_be_gone_ = true;
  return tasks;
}

uint64_t LockedQueue::clear() {
  const uint64_t count = count_waiting(connection_, name_);
  connection_.execute("DELETE FROM sluice_tasks WHERE queue = ?", {name_});
  connection_.execute("DELETE FROM sluice_task_keys WHERE queue = ?", {name_});
  head_ = {};
  return count;
}

void LockedQueue::put(std::span<const Waiting> tasks) {
  restore(tasks);
  Bulk keys(connection_, Bulk::insert("sluice_task_keys", "queue, hash, available_at, id"));
  for (const Task* task : in_key_order(tasks))
    keys.add({name_, sql::Param::blob(digest_of(*task)), stored(task->available), task->id});
  keys.flush();
}

void LockedQueue::restore(std::span<const Waiting> tasks, size_t in_row) {
  Bulk packs(connection_,
             Bulk::insert("sluice_tasks",
                          "queue, available_at, id, waits_until, together, tasks, payload_bytes, has_progress, pack"));
  while (!tasks.empty()) {
    PackWriter pack;
    size_t count = 0;
    size_t payload_bytes = 0;
    bool has_progress = false;
    do {
      const Task& task = tasks[count++].task;
      pack.add(task);
      payload_bytes += task.payload.size();
      has_progress = has_progress || !task.progress.empty();
    } while (count < std::min(tasks.size(), in_row) && can_share_row(tasks.front(), tasks[count - 1], tasks[count]) &&
             pack.has_room_for(tasks[count].task));

    const auto& [first, waits_until, together] = tasks.front();
    packs.add({name_, stored(first.available), first.id, stored(waits_until), together, count, payload_bytes,
               has_progress, sql::Param::blob(pack.take())});
    if (position_of(first) <= head_.position) {
      head_ = {position_of(first), waits_until};
      head_may_be_gone_ = false;
    }
    tasks = tasks.subspan(count);
  }
  packs.flush();
}

void LockedQueue::save() {
  if (std::exchange(head_may_be_gone_, false)) {
    const std::optional<PackInfo> first = first_of(scan(1));
    head_ = first ? Head{first->first, first->waits_until} : Head{};
  }
  if (state_ == saved_state_ && head_ == saved_head_) return;
  connection_.execute(
      "UPDATE sluice_queues SET next_id = ?, latest_at = ?, paused = ?, claims = ?, most_claims = ?, head_at = ?,"
      " head_id = ?, head_waits_until = ? WHERE name = ?",
      {state_.next_id, stored(state_.latest), state_.paused, state_.claims, state_.most_claims,
       stored(head_.position.available), head_.position.id, stored(head_.waits_until), name_});
  saved_state_ = state_;
  saved_head_ = head_;
}

}  // namespace sluice::store
