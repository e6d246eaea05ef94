#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "run/file_backlog.h"
#include "run/turn.h"

namespace sluice::run {

/// A job's files under its lease: which of them wait, and what becomes of each.
///
/// The store is always told before a file is moved or deleted, so whatever a crash cuts short, `open` completes.
class Intray {
 public:
  /// It goes on from `backlog`, and then needs no `open`, unless that is nearly done or its first file has changed.
  Intray(Turn& turn, const job::Job& job, FileBacklog backlog = {});

  /// Finds the files that wait, and lets them settle.
  void open();
  [[nodiscard]] bool has_more() const { return !waiting_.empty(); }
  /// The last call.
  FileBacklog take_backlog(const Parameters& parameters) {
    return {parameters, std::move(records_), std::move(waiting_)};
  }
  /// Passes over a file that is still being written or, if the job has a key, ends there.
  std::optional<Arrival> next();

  /// Stores `file.record` as part of a transaction.
  void save(const store::Fenced& transaction, const Arrival& file) const;

  /// These three give a file a state in the run that its record names.
  void leave_waiting(Arrival& file, const std::string& reason);
  void set_aside(Arrival& file, const std::string& reason);
  /// Keeps, moves or deletes it.
  void consume(Arrival& file);

  /// Notes that records of it have not arrived and never will, so that it is not deleted.
  static void note_rejections(Arrival& file);

  /// Whether `error`, met while reading it, is no passing trouble of the job, the store or the file's writer.
  [[nodiscard]] bool is_to_blame(const Arrival& file, const Error& error) const;

  [[nodiscard]] const connectors::FileSet& files() const { return files_; }
  [[nodiscard]] const FileRecords& records() const { return records_; }
  [[nodiscard]] const FileSurvey& survey() const { return survey_; }
  /// Why files that are loaded could not be moved or deleted; or "".
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  void take_over(std::vector<connectors::FileEntry> entries);
  void note_absences(const std::vector<connectors::FileEntry>& present);
  void sort_out(const std::vector<connectors::FileEntry>& entries);
  void note_if_newest(const Arrival& file);
  void put_away(const store::FileRecord& file);
  void move_aside(Arrival& file);
  void give_state(Arrival& file, store::FileState state, const std::string& reason);
  void write(const std::vector<store::FileRecord>& saved, const std::vector<std::string>& removed);
  void report(const Error& error);

  Turn& turn_;
  const job::Job& job_;
  const connectors::FileSet files_;
  FileRecords records_;
  FileSurvey survey_;
  std::deque<connectors::FileEntry> waiting_;
  std::string trouble_;
};

}  // namespace sluice::run
