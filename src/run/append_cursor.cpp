#include "run/append_cursor.h"

#include <algorithm>

#include "run/cursor_pass.h"
#include "run/parcel.h"

namespace sluice::run {
namespace {

/// Throws if the load may have been renamed, or an earlier delivery cannot be decided.
store::LoadCursor settled_cursor(AppendSession& session, const job::Load& load) {
  const job::Job& job = session.job();
  const Environment& environment = session.turn().environment();
  const std::optional<store::LoadCursor> found = find_cursor(environment.store, job, load);
  // A topic's queue has only what some load still needs, so a new load may start at its head.
  if (const auto orphan = found || !job.extract.origin->has_cursor() ? std::nullopt : find_orphan(environment, load)) {
    fail(
        "it has no cursor, and its place has that of {1}.{2}, which no load owns. Run `sluice cursor keep {0}` to go "
        "on from there, or `sluice cursor reset {0} --load {3}` to append every row",
        job.name, orphan->job, orphan->load, load.name);
  }
  store::LoadCursor cursor = found.value_or(store::LoadCursor{job.name, load.name});
  if (const std::string place = load.known_place(); !place.empty()) cursor.place = place;
  if (cursor.progress.empty()) return cursor;

  if (session.has_arrived(cursor.progress, load)) cursor.checkpoint = cursor.next;
  cursor.next.clear();
  // The ticket of an immediate load gives its records the names that they had before.
  if (!load.destination->traits().immediate) cursor.progress.clear();
  session.turn().write([&](const store::Fenced& transaction) { store::save_cursor(transaction, cursor); });
  return cursor;
}

/// Loads that have got equally far share one extraction.
std::vector<std::vector<CursorLoad>> group_loads(AppendSession& session) {
  std::vector<std::vector<CursorLoad>> groups;
  const std::vector<const job::Load*> loads = session.job().enabled_loads();
  for (size_t place = 0; place < loads.size(); ++place) {
    try {
      CursorLoad load{place, settled_cursor(session, *loads[place])};
      const auto group = std::ranges::find_if(
          groups, [&](const auto& members) { return members.front().cursor.checkpoint == load.cursor.checkpoint; });
      (group == groups.end() ? groups.emplace_back() : *group).push_back(std::move(load));
    } catch (const Error& error) {
      session.fail_load(place, error);
    }
  }
  return groups;
}

}  // namespace

Result append_cursor(Turn& turn, const job::Job& job, const Occasion& occasion) {
  AppendSession session(turn, job, occasion.run);
  return session.perform([&] {
    session.begin();
    sweep_loads(turn, session.run(), job, [&](sql::Connection& connection, const std::string& delivery) {
      return std::ranges::any_of(store::cursors_of_job(connection, job.name), [&](const store::LoadCursor& cursor) {
        return cursor.progress.find(delivery) != std::string::npos;
      });
    });
    const std::vector<std::vector<CursorLoad>> groups = group_loads(session);
    for (const std::vector<CursorLoad>& group : groups) {
      try {
        append_from_checkpoint(session, group);
      } catch (const Error& error) {
        if (groups.size() == 1) throw;
        for (const CursorLoad& load : group) session.fail_load(load.place, error);
      }
    }
  });
}

std::string peek_at_cursor(store::Database& store, const job::Job& job) {
  const std::vector<const job::Load*> loads = job.enabled_loads();
  if (loads.empty()) return {};
  return find_cursor(store, job, *loads.front()).value_or(store::LoadCursor()).checkpoint;
}

std::optional<store::LoadCursor> find_cursor(store::Database& store, const job::Job& job, const job::Load& load) {
  for (store::LoadCursor& cursor : store.get(store::cursors_of_job, job.name)) {
    if (cursor.load == load.name) return std::move(cursor);
  }
  return {};
}

std::optional<store::LoadCursor> find_orphan(const Environment& environment, const job::Load& load) {
  const std::string place = load.known_place();
  if (place.empty()) return {};
  const auto& jobs = environment.catalog.jobs;
  for (store::LoadCursor& cursor : environment.store.get(store::cursors_at, place)) {
    const auto owner = jobs.find(cursor.job);
    if (owner == jobs.end() || owner->second.find_load(cursor.load) == nullptr) return std::move(cursor);
  }
  return {};
}

}  // namespace sluice::run
