#include "run/intray.h"

#include <algorithm>
#include <set>

#include "base/sleep.h"
#include "run/open_extract.h"
#include "run/orphaned_files.h"
#include "run/tickets.h"

namespace sluice::run {
namespace {

using connectors::After;
using connectors::FileEntry;
using store::FileRecord;
using store::FileState;

/// A note in a file's progress, under a name that no load can have.
constexpr std::string_view rejections_note = " rejections";

/// Long enough for a volume that was not mounted to have come back.
constexpr std::chrono::days longest_absence{30};

bool is_still_there(const connectors::FileSet& files, const FileEntry& entry) {
  try {
    return files.is_at_rest(entry);
  } catch (const Error&) {
    // Listing them says why, within a run.
    return false;
  }
}

}  // namespace

Intray::Intray(Turn& turn, const job::Job& job, FileBacklog backlog)
    : turn_(turn),
      job_(job),
      files_(job.extract.origin->files()->heeding(turn.info({}, job, job.extract.agent).oversight.stop)),

      survey_(files_, records_, [&turn] { turn.check_stop(); }) {
  // The last file is found by a new listing, and with it those that have come meanwhile.
  if (backlog.waiting.size() > 1 && is_still_there(files_, backlog.waiting.front())) {
    records_ = std::move(backlog.records);
    waiting_ = std::move(backlog.waiting);
  } else {
    records_ = read_file_records(turn.environment().store, job.name);
  }
}

void Intray::open() {
  std::vector<FileEntry> entries = survey_.list();
  refuse_own_output(job_, [&](std::string_view place) { return files_.would_take(place); });
  if (job_.key.empty() && files_.after() == After::keep) take_over(entries);
  note_absences(entries);
  std::vector<FileEntry> touched = entries;
  std::erase_if(touched, [&](const FileEntry& entry) { return survey_.find_untouched(entry) != nullptr; });
  sleep_unless_stopped(files_.watch(touched), turn_.info({}, job_, job_.extract.agent).oversight.stop);
  turn_.check_stop();
  sort_out(entries);
  const Environment& environment = turn_.environment();
  if (files_.proof().limits_age())
    survey_.require_recent(entries, last_loaded_file(environment.store, job_.name), environment.clock());
}

void Intray::take_over(std::vector<FileEntry> entries) {
  std::erase_if(entries, [&](const FileEntry& entry) { return records_.contains(entry.path); });
  if (!entries.empty()) write(find_orphaned_files(turn_.environment(), job_, entries), {});
}

void Intray::note_absences(const std::vector<FileEntry>& present) {
  std::set<std::string_view> paths;
  for (const FileEntry& entry : present) paths.insert(entry.path);
  const Instant time = turn_.environment().clock();
  std::vector<FileRecord> changed;
  std::vector<std::string> forgotten;
  for (const auto& [path, record] : records_) {
    // Other parameters give another pattern, so not being listed proves nothing.
    const bool is_missing = !paths.contains(path) && !files_.transport().describe(path);
    if (is_missing != record.is_missing()) {
      changed.emplace_back(record).missing_since = is_missing ? time : Instant{};
    } else if (is_missing && !present.empty() && time - record.missing_since > longest_absence) {
      forgotten.push_back(path);
    }
  }
  write(changed, forgotten);
}

void Intray::sort_out(const std::vector<FileEntry>& entries) {
  std::vector<FileRecord> only_touched;
  std::vector<Arrival> finished;
  for (const FileEntry& entry : entries) {
    const bool is_untouched = survey_.find_untouched(entry) != nullptr;
    const auto known = records_.find(entry.path);
    if (known == records_.end() || (!is_untouched && !files_.is_at_rest(entry))) {
      waiting_.push_back(entry);
      continue;
    }
    Arrival file = is_untouched ? Arrival{entry, known->second} : survey_.examine(entry);
    if (file.is_owed()) {
      waiting_.push_back(entry);
    } else if (!file.fault.empty()) {
      turn_.journal().warn(presentable(file.fault), job_.extract.agent);
    } else {
      if (!is_untouched) only_touched.push_back(file.record);
      if (files_.after() != After::keep) finished.push_back(std::move(file));
    }
  }
  write(only_touched, {});
  for (Arrival& file : finished) {
    if (file.record.state == FileState::loaded) put_away(file.record);
    if (file.record.state == FileState::set_aside) move_aside(file);
  }
}

std::optional<Arrival> Intray::next() {
  while (!waiting_.empty()) {
    turn_.check_stop();
    const FileEntry entry = std::move(waiting_.front());
    waiting_.pop_front();
    const std::string lack = survey_.lack_of(entry);
    if (lack.empty() && files_.is_at_rest(entry)) {
      if (Arrival file = survey_.examine(entry); file.is_owed()) return file;
    } else if (files_.transport().describe(entry.path)) {
      const std::string why = lack.empty() ? "is still being written" : "is not known to be whole: " + lack;
      turn_.journal().warn(presentable(fmt::format("{} {}, so it is left for the next run", entry.path, why)),
                           job_.extract.agent);
      if (!job_.key.empty()) waiting_.clear();
    }
  }
  return std::nullopt;
}

void Intray::save(const store::Fenced& transaction, const Arrival& file) const {
  if (!file.earlier.path.empty() && file.earlier.path != file.record.path)
    store::remove_file(transaction, job_.name, file.earlier.path);
  store::save_file(transaction, job_.name, file.record);
}

void Intray::give_state(Arrival& file, FileState state, const std::string& reason) {
  file.record.state = state;
  file.record.error = reason;
  file.record.at = turn_.environment().clock();
  turn_.write([&](const store::Fenced& transaction) { save(transaction, file); });
  records_.erase(file.earlier.path);
  // A mended file takes the place of one that was to be replayed.
  if (file.earlier.path != file.earlier.origin)
    std::erase_if(waiting_, [&](const FileEntry& entry) { return entry.path == file.earlier.path; });
  records_[file.record.path] = file.record;
}

void Intray::leave_waiting(Arrival& file, const std::string& reason) {
  give_state(file, file.record.is_replay() ? file.record.state : FileState::waiting, reason);
}

void Intray::set_aside(Arrival& file, const std::string& reason) {
  FileRecord& record = file.record;
  if (file.fault.empty()) record.sample = survey_.sample_of(record);
  record.stamp = file.entry.stamp;
  give_state(file, FileState::set_aside, reason);
  move_aside(file);
  turn_.journal().error(presentable(fmt::format("{} is set aside{}: {}", record.origin,
                                                record.path == record.origin ? "" : " as " + record.path, reason)),
                        job_.extract.agent);
}

void Intray::move_aside(Arrival& file) {
  FileRecord& record = file.record;
  if (files_.after() == After::keep || record.path != record.origin || !files_.is_at_rest(file.entry)) return;
  // If the move does not follow, the file is found again as one that was put back.
  record.path = files_.path_when_set_aside(record.origin);
  write({record}, {record.origin});
  try {
    turn_.lease().check();
    files_.transport().move(record.origin, record.path);
  } catch (const Error& error) {
    report(error);
  }
}

void Intray::consume(Arrival& file) {
  file.record.sample.clear();
  // A job with a key notes its newest file in any case.
  if (job_.key.empty() && files_.proof().limits_age()) note_if_newest(file);
  give_state(file, FileState::loaded, {});
  put_away(file.record);
}

void Intray::note_if_newest(const Arrival& file) {
  const auto newest = last_loaded_file(turn_.environment().store, job_.name);
  if (newest && newest->modified > file.entry.modified) return;
  turn_.write([&](const store::Fenced& transaction) {
    store::save_newest_file(transaction, job_.name, {file.record.origin, file.entry.modified, file.record.run});
  });
}

void Intray::put_away(const FileRecord& file) {
  if (files_.after() == After::keep) return;
  try {
    std::optional<FileEntry> entry = files_.transport().describe(file.path);
    if (!entry) return;
    const bool is_same = entry->stamp == file.stamp || survey_.digest_of(file.path) == file.digest;
    turn_.check();
    if (!is_same || !files_.is_at_rest(*entry)) {
      return turn_.journal().warn(
          presentable(file.path + " has changed since it was read, so it stays for the next run"), job_.extract.agent);
    }
    if (files_.after() == After::move) {
      files_.transport().move(file.path, files_.path_when_moved(file.origin));
    } else if (find_ticket(file.progress, rejections_note)) {
      const std::string copy = file.path == file.origin ? files_.path_when_set_aside(file.origin) : file.path;
      if (copy != file.path) files_.transport().move(file.path, copy);
      turn_.journal().warn(presentable(fmt::format("{} has rejected records, so it is kept as {}", file.origin, copy)),
                           job_.extract.agent);
    } else {
      files_.transport().remove(file.path);
    }
    files_.put_away_side_files(file.origin);
  } catch (const Error& error) {
    return report(error);
  }
  write({}, {file.path});
}

void Intray::note_rejections(Arrival& file) {
  file.record.progress = with_ticket(file.record.progress, {.load = std::string(rejections_note)});
}

bool Intray::is_to_blame(const Arrival& file, const Error& error) const {
  const bool is_anothers = dynamic_cast<const TableError*>(&error) != nullptr ||
                           dynamic_cast<const sql::SqlError*>(&error) != nullptr ||
                           dynamic_cast<const store::LeaseLost*>(&error) != nullptr ||
                           dynamic_cast<const connectors::TransferError*>(&error) != nullptr ||
                           (!file.fault.empty() && files_.transport().is_remote());
  return !is_anothers && !turn_.stopped() && files_.is_at_rest(file.entry) &&
         (file.record.is_replay() || !files_.may_be_unfinished(file.entry));
}

void Intray::write(const std::vector<FileRecord>& saved, const std::vector<std::string>& removed) {
  if (saved.empty() && removed.empty()) return;
  turn_.write([&](const store::Fenced& transaction) {
    for (const FileRecord& record : saved) store::save_file(transaction, job_.name, record);
    for (const std::string& path : removed) store::remove_file(transaction, job_.name, path);
  });
  for (const FileRecord& record : saved) records_[record.path] = record;
  for (const std::string& path : removed) records_.erase(path);
}

void Intray::report(const Error& error) {
  trouble_ = turn_.explain(error);
  turn_.journal().error(trouble_, job_.extract.agent);
}

}  // namespace sluice::run
