#include "run/synchronise_files.h"

#include <algorithm>

#include "connectors/files/empty_delta.h"
#include "connectors/files/file_extract.h"
#include "connectors/files/name_order.h"
#include "run/arrival_source.h"
#include "run/intray.h"
#include "run/outcome.h"
#include "run/scope.h"
#include "run/session.h"
#include "run/take_files.h"

namespace sluice::run {
namespace {

using store::Fenced;
using store::FileState;
using store::Status;

bool is_snapshot(const job::Job& job) { return job.extract.coverage == Coverage::full && !has_scope(job); }

class FileSynchroniser {
 public:
  FileSynchroniser(Turn& turn, const job::Job& job, FileBacklog backlog = {})
      : turn_(turn), job_(job), store_(turn.environment().store), intray_(turn, job, std::move(backlog)) {}

  void release_held() {
    if (store_.get(store::find_job, job_.name).held_run != 0) return;
    for (const auto& [path, record] : FileRecords(intray_.records())) {
      if (record.state != FileState::held) continue;
      const connectors::FileEntry gone{.path = path};
      const connectors::FileEntry entry = intray_.files().transport().describe(path).value_or(gone);
      // Whatever has taken its place is a file of its own.
      Arrival file{.entry = entry, .record = record, .earlier = record};
      if (entry.stamp != record.stamp && intray_.survey().examine(entry).record.digest != record.digest)
        file.entry.stamp = record.stamp;
      const store::RunRecord run = store_.get(store::find_run, record.run).value_or(store::RunRecord{});
      if (run.status == Status::rolled_back) {
        intray_.set_aside(file, fmt::format("run {} was rolled back", run.id));
      } else {
        conclude(file, run);
      }
    }
  }

  Result run(Occasion occasion) {
    std::optional<Arrival> file;
    try {
      file = first_file(occasion.options);
    } catch (const Error& error) {
      return record_run(occasion, error.what());
    }
    const std::string earlier = FileTrouble::in(occasion.progress).text;
    occasion.shortfall = [&] { return !earlier.empty() && !intray_.has_more() ? earlier : intray_.trouble(); };
    if (!file) return run_idle(occasion);

    Result result = take(*file, occasion);
    const FileState state = file->record.state;
    if (!intray_.trouble().empty()) note_shortfall(result.run, intray_.trouble());
    if (state != FileState::loaded && state != FileState::set_aside) return result;
    result.has_more = intray_.has_more() && !turn_.stopped();
    if (result.run.status != Status::loaded) {
      const std::string trouble =
          fmt::format("{} {} in run {}", file->record.origin,
                      state == FileState::loaded ? "was not loaded in full" : "was set aside", result.run.id);
      FileTrouble{earlier.empty() ? trouble : earlier, state == FileState::set_aside && !intray_.has_more()}.save(
          turn_, occasion);
    }
    if (result.has_more && occasion.backlog != nullptr)
      *occasion.backlog = intray_.take_backlog(occasion.run.parameters);
    return result;
  }

 private:
  std::optional<Arrival> first_file(const Options& options) {
    if (store_.get(store::find_job, job_.name).held_run != 0) return std::nullopt;
    if (!intray_.has_more()) {
      release_held();
      intray_.open();
    }
    newest_ = store_.get(store::find_newest_file, job_.name);
    std::optional<Arrival> file = intray_.next();
    if (file || !options.resend) return file;
    // A delta's baseline is sent again with no file.
    if (newest_ && job_.extract.coverage == Coverage::delta && !options.adopt_columns) return std::nullopt;
    if (newest_ && job_.extract.coverage == Coverage::full) {
      const auto entry = intray_.files().transport().describe(newest_->origin);
      if (entry && intray_.survey().find_untouched(*entry) != nullptr) return intray_.survey().examine(*entry);
    }
    fail(
        "`resync` has no file to read, as none is waiting and no full snapshot has been kept. Put one in place first.");
  }

  /// A run that reads nothing, and fails if there is an `error`.
  Result record_run(const Occasion& occasion, const std::string& error = {}) {
    return record_idle_run(turn_, occasion.run, [&] {
      if (!error.empty()) throw Error(error);
      turn_.journal().info("no file is waiting", job_.extract.agent);
      return occasion.shortfall();
    });
  }

  /// An empty delta deletes nothing, and lets the changes that are pending be sent again.
  Result run_idle(const Occasion& occasion) {
    if (job_.extract.coverage == Coverage::full || !newest_) return record_run(occasion);
    turn_.set_file(newest_->origin);
    connectors::EmptyDelta nothing({}, "no file");
    return synchronise(turn_, job_, occasion, {&nothing});
  }

  Result take(Arrival& file, Occasion& occasion) {
    if (is_overtaken(file)) return refuse_overtaken(file, occasion);
    turn_.set_file(file.record.origin);
    bool is_bad = false;
    occasion.on_extract_fault = [&](const Error& error) { is_bad = intray_.is_to_blame(file, error); };
    occasion.on_hold = [&](const Fenced& transaction, int64_t run) {
      Arrival held = file;
      held.record.state = FileState::held;
      held.record.run = run;
      held.record.at = turn_.environment().clock();
      intray_.save(transaction, held);
    };
    ArrivalSource source(job_, intray_.files(), file);
    Result result = synchronise(turn_, job_, occasion, {&source});
    file.record.run = result.run.id;
    if (is_bad) {
      intray_.set_aside(file, result.run.error);
    } else if (result.run.status != Status::held && !result.run.loads.empty()) {
      conclude(file, result.run);
    }
    return result;
  }

  [[nodiscard]] bool is_overtaken(const Arrival& file) const {
    const store::FileRecord& record = file.record;
    if (!is_snapshot(job_) || !newest_ || record.state == FileState::forced_replay) return false;
    // Where every snapshot has the same name, each resembles one that was set aside.
    if (record.path == newest_->origin && record.digest != file.earlier.digest) return false;
    const bool came_before = record.run != 0 && record.run < newest_->run;
    return came_before ||
           (connectors::is_named_before(record.origin, newest_->origin) && file.entry.modified < newest_->modified);
  }

  Result refuse_overtaken(Arrival& file, const Occasion& occasion) {
    Result result = record_run(
        occasion,
        fmt::format(
            "{0} would undo the newer snapshot {1}. If that is meant, run `sluice files replay {2} {0} --force`.",
            file.record.origin, newest_->origin, job_.name));
    // Its earlier run is what marks it as old.
    if (file.record.run == 0) file.record.run = result.run.id;
    intray_.set_aside(file, result.run.error);
    return result;
  }

  /// After a run that has tried to load it.
  void conclude(Arrival& file, store::RunRecord run) {
    // Reading it again would only reject the same records.
    if (std::exchange(run.invalid, 0) != 0) Intray::note_rejections(file);
    // Nor does it matter here what else kept the run from counting as loaded.
    if (run.status == Status::partial) run.status = overall_status(run);
    const bool is_consumed = has_consumed_input(run, job_);
    // A snapshot that some load keeps refusing must not hold back those that follow it.
    const bool is_superseded = run.status == Status::partial && job_.extract.coverage == Coverage::full &&
                               (is_snapshot(job_) || !has_a_failure(run)) && intray_.has_more();
    if (!is_consumed && !is_superseded)
      return intray_.leave_waiting(file, fmt::format("run {} did not load all of it", run.id));
    if (!is_consumed && !is_snapshot(job_)) Intray::note_rejections(file);
    turn_.write([&](const Fenced& transaction) {
      store::save_newest_file(transaction, job_.name, {file.record.origin, file.entry.modified, run.id});
    });
    intray_.consume(file);
  }

  Turn& turn_;
  const job::Job& job_;
  store::Database& store_;
  Intray intray_;
  std::optional<store::NewestFile> newest_;
};

}  // namespace

Result synchronise_files(Turn& turn, const job::Job& job, const Occasion& occasion) {
  FileBacklog backlog = occasion.backlog == nullptr ? FileBacklog() : std::exchange(*occasion.backlog, {});
  // Other parameters may give another pattern.
  if (backlog.parameters != occasion.run.parameters) backlog = {};
  return FileSynchroniser(turn, job, std::move(backlog)).run(occasion);
}

std::string held_file(store::Database& store, const job::Job& job) {
  for (const store::FileRecord& file : store.get(store::list_files, job.name)) {
    if (file.state == FileState::held) return file.origin;
  }
  return connectors::file_of(*job.extract.origin);
}

void release_held_file(Turn& turn, const job::Job& job) {
  if (job.extract.origin->files() == nullptr) return;
  try {
    FileSynchroniser(turn, job).release_held();
  } catch (const Error& error) {
    turn.journal().warn("the next run will see to the held file, as this one cannot: " + turn.explain(error));
  }
}

}  // namespace sluice::run
