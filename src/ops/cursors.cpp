#include "ops/cursors.h"

#include "base/text.h"
#include "connectors/tables/cursor_mark.h"
#include "ops/json_parts.h"
#include "run/append_cursor.h"
#include "run/correction.h"
#include "run/session.h"
#include "run/tickets.h"

namespace sluice::ops {
namespace {

using connectors::tables::CursorMark;
using connectors::tables::Position;

const job::Job& job_with_cursor(const run::Environment& environment, const std::string& name) {
  const job::Job& job = environment.catalog.job(name);
  if (!job.extract.origin->has_cursor()) fail<UsageError>("the extract of job \"{}\" has no `cursor`.", job.name);
  return job;
}

CursorReport report_of(const job::Job& job, const std::string& load, const std::string& checkpoint) {
  const CursorMark mark = CursorMark::decode(checkpoint);
  const bool is_hidden = mark.high && names_column(job.sensitive, mark.column);
  return {load, mark.column, is_hidden ? "(hidden)" : mark.high_text(), mark.seen.size(), mark.owed.size()};
}

std::string checkpoint_at(const std::string& from) {
  if (from.empty()) return {};
  const auto position = Position::of(Value::of(parse_integer(from) ? Kind::number : Kind::text, from));
  if (!position || position->at == Position::nowhere || position->at == INT64_MIN) {
    fail<UsageError>("{} is neither a whole number nor a time such as 2027-01-31T14:05:00.", quoted_value(from));
  }
  // How times are spelt is for the rows to say.
  return CursorMark{.forms = position->form & Position::integer, .high = position->at, .floor = position->at}.encode();
}

std::string suiting_any_source(const std::string& checkpoint) {
  CursorMark mark = CursorMark::decode(checkpoint);
  mark.source = 0;
  return mark.encode();
}

store::LoadCursor kept(const store::LoadCursor& old, const job::Job& job, const job::Load& load) {
  store::LoadCursor cursor{job.name, load.name, old.place, suiting_any_source(old.checkpoint)};
  if (auto ticket = run::find_ticket(old.progress, old.load)) {
    ticket->load = load.name;
    cursor.progress = run::with_ticket({}, *ticket);
    cursor.next = suiting_any_source(old.next);
  }
  return cursor;
}

void reset_shared_cursor(run::Turn& turn, const job::Job& job, const std::string& checkpoint,
                         const run::Session::Step& audit) {
  run::Session session(turn);
  if (session.state().held_run != 0)
    fail("job \"{0}\" is held. Run `sluice approve {0}` or `sluice rollback {0}` first.", job.name);
  turn.journal().info("the cursor was reset");
  session.move_cursor(job, checkpoint, audit);
}

}  // namespace

std::vector<CursorReport> show_cursors(const run::Environment& environment, const std::string& job) {
  const job::Job& own = job_with_cursor(environment, job);
  if (!own.key.empty())
    return {report_of(own, "", environment.store.get(store::find_job, own.name).extract.checkpoint)};
  std::vector<CursorReport> reports;
  reports.reserve(own.loads.size());
  for (const job::Load& load : own.loads) {
    const auto cursor = run::find_cursor(environment.store, own, load);
    reports.push_back(report_of(own, load.name, cursor ? cursor->checkpoint : ""));
  }
  return reports;
}

void reset_cursors(const run::Environment& environment, const std::string& job, const std::string& load,
                   const std::string& from, const store::Decider& decider) {
  const job::Job& own = job_with_cursor(environment, job);
  if (!load.empty() && !own.key.empty()) fail<UsageError>("the loads of a job with a key share one cursor.");
  if (!load.empty()) run::load_named(own, load);
  const std::string checkpoint = checkpoint_at(from);
  run::Turn turn(environment, own.name);
  // The cursor's column may be sensitive.
  const std::string start = own.sensitive.empty() ? from : "a given value";
  const auto audit = [&](const store::Fenced& transaction, const std::string& whose) {
    store::add_audit(transaction.connection(), decider, "cursor reset", own.name,
                     fmt::format("{}, from {}", whose, from.empty() ? "the start" : start));
  };
  if (!own.key.empty())
    return reset_shared_cursor(turn, own, checkpoint,
                               [&](const store::Fenced& fenced) { audit(fenced, "every load"); });
  for (const job::Load& each : own.loads) {
    if (!load.empty() && each.name != load) continue;
    turn.journal().info(fmt::format("the cursor of {} was reset", each.label()));
    const store::LoadCursor cursor{own.name, each.name, each.known_place(), checkpoint};
    turn.write([&](const store::Fenced& transaction) {
      store::save_cursor(transaction, cursor);
      audit(transaction, each.label());
    });
  }
}

void keep_cursors(const run::Environment& environment, const std::string& job, const store::Decider& decider) {
  const job::Job& own = job_with_cursor(environment, job);
  if (!own.key.empty()) fail<UsageError>("job \"{}\" has a key, so after an edit it reads everything again.", own.name);
  run::Turn turn(environment, own.name);
  for (const job::Load& load : own.loads) {
    std::optional<store::LoadCursor> old = run::find_cursor(environment.store, own, load);
    if (!old) old = run::find_orphan(environment, load);
    if (!old) continue;
    const std::string detail = fmt::format("{} goes on from the cursor of {}.{}", load.label(), old->job, old->load);
    turn.journal().info(detail);
    turn.write([&](const store::Fenced& transaction) {
      store::remove_cursor(transaction, *old);
      store::save_cursor(transaction, kept(*old, own, load));
      store::add_audit(transaction.connection(), decider, "cursor keep", own.name, detail);
    });
  }
}

std::string cursors_json(std::span<const CursorReport> reports) {
  return line(array_of(reports, [](const CursorReport& report) -> Json {
    return {{"load", or_null(report.load)},
            {"column", or_null(report.column)},
            {"at", or_null(report.at)},
            {"remembered", report.remembered},
            {"owed", report.owed}};
  }));
}

}  // namespace sluice::ops
