#include "run/append_session.h"

#include <algorithm>

#include "run/name_agent.h"
#include "run/outcome.h"
#include "run/tickets.h"

namespace sluice::run {

using store::Fenced;
using store::Status;

AppendSession::AppendSession(Turn& turn, const job::Job& job, store::RunRecord run)
    : turn_(turn), job_(job), run_(std::move(run)) {
  turn_.start(run_);
  for (const job::Load* load : job.enabled_loads())
    run_.loads.push_back({.name = load->name, .place = load->known_place(), .definition = load->definition});
}

void AppendSession::commit(const std::function<bool(const Fenced&)>& action) {
  int64_t id = 0;
  bool is_wanted = false;
  turn_.write([&](const Fenced& transaction) {
    id = run_.id;
    is_wanted = action(transaction);
    // A handler's runs are not kept, so that they neither take the jobs' numbers nor bury their history.
    if (!is_wanted || !job_.handles.empty()) return;
    store::RunRecord saved = run_;
    id = saved.id = store::save_run(transaction, run_);
    store::track_run(transaction, saved, run_.status == Status::running);
    if (run_.id == 0) turn_.on_start(transaction, id);
  });
  has_begun_ |= is_wanted;
  turn_.journal().set_run(run_.id = id);
}

void AppendSession::begin() {
  commit([&](const Fenced& transaction) {
    refuse_if_it_had_a_key(transaction.connection());
    return true;
  });
}

void AppendSession::refuse_if_it_had_a_key(sql::Connection& connection) const {
  if (store::baselines_of_job(connection, job_.name).empty() && store::find_job(connection, job_.name).held_run == 0)
    return;
  fail(
      "the job had a `key`, and without one it would add every record again. Put the key back or, if it is meant to "
      "append, give it another name.");
}

bool AppendSession::has_arrived(std::string_view progress, const job::Load& load) {
  const std::optional<Ticket> ticket = find_ticket(progress, load.name);
  if (!ticket) return false;
  return ticket->delivery.empty() || load.destination->settle(turn_.request(run_, job_, load), ticket->text);
}

std::string AppendSession::blame_load(size_t place, const Error& error) {
  const job::Load& load = *job_.enabled_loads()[place];
  run_.loads[place].error = naming_agent(load, turn_.explain(error));
  return fmt::format("{} failed: {}", load.label(), run_.loads[place].error);
}

void AppendSession::fail_load(size_t place, const Error& error) {
  turn_.journal().error(blame_load(place, error), job_.enabled_loads()[place]->agent);
}

Result AppendSession::perform(const std::function<void()>& work) {
  try {
    work();
    if (!has_begun_) return {run_, {}};
  } catch (const std::exception& error) {
    turn_.end_stage(run_, "extract");
    run_.error = turn_.explain(error);
    turn_.journal().error(run_.error);
  }
  conclude();
  try {
    commit([](const Fenced&) { return true; });
  } catch (const Error& error) {
    if (run_.error.empty()) run_.error = presentable(error.what());
    run_.status = Status::failed;
    turn_.journal().error(fmt::format("the end of the run cannot be recorded: {}", error.what()));
  }
  return {run_, turn_.journal().take_warnings()};
}

void AppendSession::conclude() {
  const std::vector<const job::Load*> loads = job_.enabled_loads();
  for (size_t index = 0; index < loads.size(); ++index) {
    store::LoadRecord& load = run_.loads[index];
    if (load.error.empty()) load.error = run_.error;
    load.status = load.rejected + load.in_doubt == 0 && load.error.empty() ? Status::loaded : Status::partial;
    if (!load.error.empty() && got_nothing(load)) load.status = Status::failed;
    turn_.journal().info(describe_counts(load), loads[index]->agent);
  }
  run_.status = overall_status(run_);
  // A load that was given nothing is no success.
  const auto broken = std::ranges::find(run_.loads, Status::failed, &store::LoadRecord::status);
  if (broken != run_.loads.end() && std::ranges::all_of(run_.loads, got_nothing)) {
    run_.status = Status::failed;
    if (run_.error.empty()) run_.error = broken->error;
  }

  run::note_shortfall(run_, shortfall_);
  if (run_.error.empty()) run_.error = shortfall_;
  run_.finished = turn_.environment().clock();
}

}  // namespace sluice::run
