#include "store/files.h"

#include <algorithm>
#include <array>

#include "store/encoding.h"
#include "store/statements.h"

namespace sluice::store {
namespace {

using sql::Param;

constexpr std::array<std::string_view, 6> state_names{"waiting",   "held",   "loaded",
                                                      "set_aside", "replay", "forced_replay"};

constexpr std::string_view file_columns =
    "path, origin, state, stamp, size, digest, sample, last_line, run, at, missing_since, progress, error";

/// The row of the `NewestFile` has a path that no file has.
constexpr std::string_view newest_path;

FileState state_named(const std::string& name) {
  const auto* const found = std::ranges::find(state_names, name);
  if (found == state_names.end()) fail_damaged("a file's record", "the state is unknown");
  return static_cast<FileState>(found - state_names.begin());
}

std::vector<FileRecord> select_files(sql::Connection& connection, const std::string& job, bool newest) {
  const std::string query =
      fmt::format("SELECT {} FROM sluice_files WHERE job = ? AND hash {} ?", file_columns, newest ? "=" : "<>");
  return select(connection, query, {job, Param::blob(digest(newest_path))}, [](Cursor& row) {
    return FileRecord{row.text(),
                      row.text(),
                      state_named(row.text()),
                      row.text(),
                      row.count(),
                      row.text(),
                      row.text(),
                      static_cast<uint32_t>(row.count()),
                      row.integer(),
                      row.instant(),
                      row.instant(),
                      row.text(),
                      row.text()};
  });
}

}  // namespace

std::string_view name_of(FileState state) { return state_names.at(static_cast<size_t>(state)); }

std::vector<FileRecord> list_files(sql::Connection& connection, const std::string& job) {
  return select_files(connection, job, false);
}

void save_file(const Fenced& transaction, const std::string& job, const FileRecord& file) {
  replace_row(transaction.connection(), "sluice_files", fmt::format("job, hash, {}", file_columns),
              {job, Param::blob(digest(file.path)), Param::blob(file.path), Param::blob(file.origin),
               name_of(file.state), Param::blob(file.stamp), static_cast<int64_t>(file.size), Param::blob(file.digest),
               Param::blob(file.sample), int64_t{file.last_line}, file.run, stored(file.at), stored(file.missing_since),
               Param::blob(file.progress), file.error});
}

void remove_file(const Fenced& transaction, const std::string& job, const std::string& path) {
  transaction.connection().execute("DELETE FROM sluice_files WHERE job = ? AND hash = ?",
                                   {job, Param::blob(digest(path))});
}

std::optional<NewestFile> find_newest_file(sql::Connection& connection, const std::string& job) {
  const std::optional<FileRecord> row = first_of(select_files(connection, job, true));
  if (!row) return std::nullopt;
  return NewestFile{row->origin, row->at, row->run};
}

void save_newest_file(const Fenced& transaction, const std::string& job, const NewestFile& file) {
  save_file(transaction, job,
            {.path = std::string(newest_path),
             .origin = file.origin,
             .state = FileState::loaded,
             .run = file.run,
             .at = file.modified});
}

}  // namespace sluice::store
