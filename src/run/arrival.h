#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/file_content.h"
#include "connectors/files/file_set.h"
#include "store/files.h"

namespace sluice::run {

/// By path.
using FileRecords = std::map<std::string, store::FileRecord>;

FileRecords read_file_records(store::Database& store, const std::string& job);

/// The file that a job loaded last, dated no later than the run that did so.
std::optional<store::NewestFile> last_loaded_file(store::Database& store, const std::string& job);

/// A file that a run may take.
struct Arrival {
  connectors::FileEntry entry;
  /// Of this content. It has the progress of `earlier`, if that is the same file or has been mended to make it.
  store::FileRecord record;
  /// The record that this one takes the place of; blank if there is none.
  store::FileRecord earlier;
  /// Since `earlier`.
  connectors::Growth growth = connectors::Growth::none;
  /// It has only the name of `earlier`.
  bool is_unrelated = false;
  /// Why it cannot be read; or "".
  std::string fault;

  [[nodiscard]] bool is_owed() const { return record.state == store::FileState::waiting || record.is_replay(); }
};

/// Compares a job's files with its records. It changes neither.
class FileSurvey {
 public:
  /// `check` throws if reading must stop.
  FileSurvey(const connectors::FileSet& files, const FileRecords& records, std::function<void()> check)
      : files_(files), records_(records), check_(std::move(check)) {}

  /// Those that match, and those to be replayed from where they were set aside, in the order of their origins.
  [[nodiscard]] std::vector<connectors::FileEntry> list() const;

  /// The record at its path, if the file has not been touched since.
  [[nodiscard]] const store::FileRecord* find_untouched(const connectors::FileEntry& entry) const;

  /// Reads it, unless it is untouched.
  [[nodiscard]] Arrival examine(const connectors::FileEntry& entry) const;

  /// The proof that it still lacks; or "".
  [[nodiscard]] std::string lack_of(const connectors::FileEntry& entry) const;
  /// Throws unless one of `entries`, or the `last` file that was loaded, is within `max_age`.
  void require_recent(const std::vector<connectors::FileEntry>& entries, const std::optional<store::NewestFile>& last,
                      Instant time) const;

  [[nodiscard]] std::string digest_of(const std::string& path) const;
  /// Empty if it cannot be read.
  [[nodiscard]] std::string sample_of(const store::FileRecord& file) const;

 private:
  void relate(Arrival& arrival) const;
  [[nodiscard]] bool mends(const store::FileRecord& file, const store::FileRecord& bad) const;
  [[nodiscard]] std::unique_ptr<formats::ByteReader> read(const std::string& path) const;
  [[nodiscard]] std::unique_ptr<formats::ByteReader> read_unpacked(const store::FileRecord& file) const;

  const connectors::FileSet& files_;
  const FileRecords& records_;
  std::function<void()> check_;
};

}  // namespace sluice::run
