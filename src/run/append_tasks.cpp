#include "run/append_tasks.h"

#include <algorithm>
#include <map>

#include "connectors/queue/queue_agent.h"
#include "run/parcel.h"
#include "run/send_messages.h"
#include "run/task_source.h"
#include "run/tickets.h"

namespace sluice::run {
namespace {

class TaskAppender {
 public:
  TaskAppender(AppendSession& session, ClaimedTasks& tasks)
      : session_(session), turn_(session.turn()), job_(session.job()), loads_(job_.enabled_loads()), tasks_(tasks) {}

  Appended run() {
    const std::vector<connectors::TaskGroup> groups = timed([&] { return tasks_.decode(job_.queue()->columns); });
    for (const connectors::TaskGroup& group : groups) append(group);
    queue_successors();
    note_arrivals();
    turn_.end_stage(session_.run(), "load");
    if (result_.has_delivered && !tasks_.claim().policy.fifo) tasks_.delay_suspects();
    result_.is_stuck = has_failed_ && !result_.has_delivered;
    return std::move(result_);
  }

 private:
  /// Records for a load into a queue.
  struct Successors {
    size_t load = 0;
    Layout layout;
    Batch records;
  };

  template <class Call>
  std::invoke_result_t<Call> timed(Call call) {
    const auto start = std::chrono::steady_clock::now();
    auto value = call();
    result_.work += std::chrono::steady_clock::now() - start;
    return value;
  }

  [[nodiscard]] Batch open_part(const Batch& batch) const {
    return keep_lines(batch, [&](uint32_t line) { return tasks_.is_open(line); });
  }

  void append(const connectors::TaskGroup& group) {
    const Batch records = open_part(group.records);
    if (records.rows() == 0) return;
    std::vector<Layout> layouts(loads_.size());
    std::vector<Batch> shares(loads_.size());
    try {
      transform({group.schema, records}, layouts, shares);
    } catch (const TableError& error) {
      result_.table_error = turn_.explain(error);
      return tasks_.hand_back_from(records.lines.front());
    } catch (const Error& error) {
      if (turn_.is_called_off()) return tasks_.hand_back_from(records.lines.front());
      const bool is_shape = job_.queue()->columns.empty() && dynamic_cast<const UnknownColumn*>(&error) != nullptr;
      std::string reason = turn_.explain(error);
      if (is_shape && !reason.ends_with('.') && !reason.ends_with('?')) reason += '.';
      if (is_shape) reason += " If a task may lack a member, list all the `columns` in the extract.";
      for (const uint32_t line : records.lines) tasks_.fail(line, reason);
      return;
    }
    turn_.end_stage(session_.run(), "extract");
    for (size_t index = 0; index < loads_.size(); ++index) {
      if (loads_[index]->destination->traits().immediate) {
        send(index, layouts[index], shares[index]);
      } else if (loads_[index]->destination->traits().joins_store) {
        successors_.push_back({index, layouts[index], shares[index]});
      } else {
        deliver(index, layouts[index], shares[index]);
      }
    }
    turn_.end_stage(session_.run(), "load");
  }

  /// A task goes whole or not at all, so none of its records is left in `shares` if a step has refused one.
  void transform(const connectors::TaskGroup& group, std::span<Layout> layouts, std::span<Batch> shares) {
    const auto start = std::chrono::steady_clock::now();
    const std::unique_ptr<Source> source = task_source(group, tasks_.claim().tasks);

    Reading reading = turn_.reading(session_.run(), job_, {source.get(), [&](uint32_t line, const std::string& reason) {
                                                             tasks_.fail(task_of(line), reason);
                                                           }});
    reading.threads = 1;
    reading.info.started = turn_.environment().clock();

    Extraction extraction(reading);
    std::vector<std::vector<Batch>> parts(loads_.size());
    extraction.read_all([&](size_t load, const Layout& layout) {
      layouts[load] = layout;
      return [&own = parts[load]](const Batch& share) { return [&own, share] { own.push_back(share); }; };
    });
    for (size_t load = 0; load < loads_.size(); ++load) {
      Batch& share = shares[load] = Batch::joined(parts[load]);
      std::ranges::transform(share.lines, share.lines.begin(), task_of);
      share = keep_lines(share, [&](uint32_t line) { return tasks_.is_done(line); });
    }
    result_.work += std::chrono::steady_clock::now() - start - extraction.flow().table_time();
  }

  void deliver(size_t index, const Layout& layout, const Batch& share) {
    const job::Load& load = *loads_[index];
    store::LoadRecord& record = session_.run().loads[index];
    Batch records = open_part(share);
    std::unique_ptr<Parcel> parcel;
    std::string ticket;
    const bool is_sealed = attempt(index, records, [&] {
      records = still_owed(records, load);
      parcel = fill(index, layout, records);
      if (parcel) ticket = parcel->seal();
    });
    if (!is_sealed || !parcel) return;

    note(records, {load.name, parcel->delivery(), ticket});
    turn_.write([&](const store::Fenced& transaction) { store::save_progress(transaction, tasks_.claim()); });
    const bool has_arrived = attempt(index, records, [&] { parcel->commit(); });
    result_.has_delivered |= has_arrived;
    if (has_arrived) {
      parcel->count_into(record);
      arrivals_.emplace_back(index, std::move(records));
    } else {
      record.in_doubt += parcel->accepted();
    }
  }

  /// A program cannot be asked later whether a delivery arrived, so each task that goes back is told now.
  void note_arrivals() {
    for (const auto& [index, records] : arrivals_)
      note(keep_lines(records, [&](uint32_t line) { return !tasks_.is_done(line); }), {loads_[index]->name});
  }

  /// What has been sent cannot be taken back. So where order matters, a task is sent only once those before it are in.
  void send(size_t index, const Layout& layout, const Batch& share) {
    const job::Load& load = *loads_[index];
    Batch records = still_owed(open_part(share), load);
    if (records.rows() == 0) return;
    std::vector<std::string> names(tasks_.size() + 1);
    const Ticket first{load.name, new_delivery(turn_)};
    for (const uint32_t line : records.lines) {
      store::Task& task = tasks_.task(line);
      const Ticket ticket = find_ticket(task.progress, load.name).value_or(first);
      task.progress = with_ticket(task.progress, ticket);
      names[line] = fmt::format("{} {}", ticket.delivery, task.id);
    }
    turn_.write([&](const store::Fenced& transaction) { store::save_progress(transaction, tasks_.claim()); });

    attempt(index, records, [&] {
      Parcel parcel(turn_, session_.run(), job_, load, layout, [&](uint32_t line) { return names[line]; });
      while (records.rows() != 0) {
        const uint32_t last = tasks_.claim().policy.fifo ? records.lines.front() : records.lines.back();
        const Batch part = keep_lines(records, [&](uint32_t line) { return line <= last; });
        const size_t refused_before = parcel.refusals().size();
        timed([&] { return parcel.add(part)(), true; });
        const Batch taken = without_refused(index, part, std::span(parcel.refusals()).subspan(refused_before));
        note(taken, {load.name});
        parcel.count_into(session_.run().loads[index]);
        result_.has_delivered |= taken.rows() != 0;
        records = keep_lines(records, [&](uint32_t line) { return line > last && tasks_.is_open(line); });
      }
      parcel.commit();
      parcel.count_into(session_.run().loads[index]);
    });
  }

  /// Fails the task of each refused record, and returns the records of the others.
  Batch without_refused(size_t index, const Batch& records, std::span<const Refusal> refusals) {
    if (refusals.empty()) return records;
    if (job_.queue()->passes_refused) tasks_.give_up_order();
    std::vector<bool> is_refused(tasks_.size() + 1);
    for (const Refusal& refusal : refusals) {
      if (!tasks_.is_open(refusal.line)) continue;
      is_refused[refusal.line] = true;
      ++session_.run().loads[index].rejected;
      tasks_.fail(refusal.line, fmt::format("{} rejected it: {}", loads_[index]->label(), refusal.reason));
    }
    return keep_lines(records, [&](uint32_t line) { return !is_refused[line] && tasks_.is_open(line); });
  }

  /// Runs a part of a load. If it fails, so do `records`, as they are by then.
  bool attempt(size_t index, const Batch& records, const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      if (records.rows() == 0) return false;
      if (turn_.is_called_off()) {
        tasks_.hand_back_from(records.lines.front());
        return false;
      }
      const std::string message = session_.blame_load(index, error);
      // One task may have many records.
      std::vector<uint32_t> lines;
      std::ranges::unique_copy(records.lines, std::back_inserter(lines));
      if (lines.size() > 1) turn_.journal().error(message, loads_[index]->agent);
      tasks_.suspect(lines, message);
      has_failed_ = true;
      return false;
    }
  }

  Batch still_owed(const Batch& records, const job::Load& load) {
    std::map<std::string_view, bool> arrivals;
    return keep_lines(records, [&](uint32_t line) {
      const std::string& progress = tasks_.task(line).progress;
      if (progress.empty()) return true;
      if (!arrivals.contains(progress)) arrivals[progress] = session_.has_arrived(progress, load);
      return !arrivals[progress];
    });
  }

  /// Leaves in `records` those that the load has taken. Null if there are none.
  std::unique_ptr<Parcel> fill(size_t index, const Layout& layout, Batch& records) {
    const job::Load& load = *loads_[index];
    while (records.rows() != 0) {
      const size_t sent = records.rows();
      auto parcel = std::make_unique<Parcel>(turn_, session_.run(), job_, load, layout);
      timed([&] { return parcel->add(records)(), true; });
      records = without_refused(index, records, parcel->refusals());
      // Otherwise it holds records of a refused task, or of those that must stay behind one.
      if (records.rows() != 0 && records.rows() + parcel->refusals().size() == sent) return parcel;
    }
    return nullptr;
  }

  void note(const Batch& records, const Ticket& ticket) {
    const std::string first_note = with_ticket({}, ticket);
    for (const uint32_t line : records.lines) {
      std::string& progress = tasks_.task(line).progress;
      progress = progress.empty() ? first_note : with_ticket(progress, ticket);
    }
  }

  /// Only a task that is done has successors. So they wait for every group, as trouble with a later one may hand back
  /// tasks of an earlier, and a task that any queue refuses is taken out of all the others again.
  void queue_successors() {
    std::vector<std::pair<size_t, std::unique_ptr<Parcel>>> parcels;
    for (size_t done = 0; done != tasks_.count(store::Fate::Kind::done);) {
      done = tasks_.count(store::Fate::Kind::done);
      parcels.clear();
      for (const Successors& next : successors_) {
        Batch records = keep_lines(next.records, [&](uint32_t line) { return tasks_.is_done(line); });
        attempt(next.load, records, [&] {
          if (auto parcel = fill(next.load, next.layout, records)) {
            parcel->commit();
            parcels.emplace_back(next.load, std::move(parcel));
          }
        });
      }
    }
    for (const auto& [index, parcel] : parcels) {
      parcel->count_into(session_.run().loads[index]);
      std::ranges::copy(parcel->store_writes(), std::back_inserter(result_.store_writes));
      result_.has_delivered = true;
    }
  }

  AppendSession& session_;
  Turn& turn_;
  const job::Job& job_;
  const std::vector<const job::Load*> loads_;
  ClaimedTasks& tasks_;
  std::vector<Successors> successors_;
  /// The records of each delivery that has been committed, with the place of its load.
  std::vector<std::pair<size_t, Batch>> arrivals_;
  Appended result_;

  bool has_failed_ = false;
};

}  // namespace

Appended append_tasks(AppendSession& session, ClaimedTasks& tasks) {
  const auto append = [&] { return TaskAppender(session, tasks).run(); };
  const Environment& environment = session.turn().environment();
  const job::Notification* notification = job::notification_of(environment.catalog, session.job().name);
  return notification == nullptr ? append() : send_messages(environment, *notification, tasks, append);
}

}  // namespace sluice::run
