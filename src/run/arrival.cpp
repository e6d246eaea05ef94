#include "run/arrival.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "connectors/files/name_order.h"
#include "store/runs.h"

namespace sluice::run {
namespace {

using connectors::FileEntry;
using store::FileRecord;
using store::FileState;

class CheckedReader final : public formats::ByteReader {
 public:
  CheckedReader(std::unique_ptr<ByteReader> file, const std::function<void()>& check)
      : file_(std::move(file)), check_(check) {}

  size_t read(std::span<char> buffer) override {
    check_();
    return file_->read(buffer);
  }
  void rewind() override { file_->rewind(); }
  [[nodiscard]] const std::string& name() const override { return file_->name(); }

 private:
  std::unique_ptr<ByteReader> file_;
  const std::function<void()>& check_;
};

void inherit(Arrival& arrival, const FileRecord& bad) {
  arrival.earlier = bad;
  arrival.is_unrelated = false;
  arrival.record.state = bad.is_replay() ? bad.state : FileState::waiting;
  arrival.record.run = bad.run;
  arrival.record.last_line = bad.last_line;
  arrival.record.progress = bad.progress;
  arrival.record.sample = bad.sample;
}

}  // namespace

FileRecords read_file_records(store::Database& store, const std::string& job) {
  FileRecords records;
  for (FileRecord& record : store.get(store::list_files, job)) records[record.path] = std::move(record);
  return records;
}

std::optional<store::NewestFile> last_loaded_file(store::Database& store, const std::string& job) {
  std::optional<store::NewestFile> file = store.get(store::find_newest_file, job);
  if (!file) return file;
  if (const auto run = store.get(store::find_run, file->run)) file->modified = std::min(file->modified, run->started);
  return file;
}

std::vector<FileEntry> FileSurvey::list() const {
  const connectors::PathPattern pattern = files_.pattern();
  // Under each origin, the file that is there and then those that were moved aside.
  std::map<std::string, std::map<std::string, FileEntry>> found;
  for (const FileEntry& entry : files_.list()) found[entry.path][""] = entry;
  for (const auto& [path, record] : records_) {
    if (path == record.origin || record.state == FileState::set_aside || !pattern.matches(record.origin)) continue;
    if (const auto entry = files_.transport().describe(path)) found[record.origin][path] = *entry;
  }
  std::vector<std::string> origins;
  std::ranges::copy(std::views::keys(found), std::back_inserter(origins));
  connectors::sort_names(origins);
  std::vector<FileEntry> entries;
  for (const std::string& origin : origins)
    std::ranges::move(std::views::values(found[origin]), std::back_inserter(entries));
  return entries;
}

const FileRecord* FileSurvey::find_untouched(const FileEntry& entry) const {
  const auto found = records_.find(entry.path);
  return found != records_.end() && found->second.stamp == entry.stamp ? &found->second : nullptr;
}

Arrival FileSurvey::examine(const FileEntry& entry) const {
  Arrival arrival{.entry = entry, .record = {.path = entry.path, .origin = entry.path}};
  if (const auto found = records_.find(entry.path); found != records_.end())
    arrival.record = arrival.earlier = found->second;
  arrival.record.missing_since = {};
  if (arrival.record.stamp == entry.stamp && !arrival.record.digest.empty()) return arrival;
  try {
    relate(arrival);
    arrival.record.stamp = entry.stamp;
  } catch (const Error& error) {
    check_();
    arrival.fault = error.what();
    // Until a known file can be read, nothing says that it has changed.
    if (!arrival.earlier.digest.empty()) arrival.record = arrival.earlier;
  }
  return arrival;
}

void FileSurvey::relate(Arrival& arrival) const {
  FileRecord& file = arrival.record;
  const FileRecord known = arrival.earlier;
  const std::string digest = digest_of(file.path);
  if (digest == known.digest) return;
  file = {.path = file.path, .origin = file.origin, .size = arrival.entry.size, .digest = digest};

  if (!known.path.empty()) {
    if (known.last_line != 0 && known.size < file.size)
      arrival.growth = connectors::growth_of(*read(file.path), known.size, known.digest);
    const bool is_replayed = known.is_replay();
    if (arrival.growth != connectors::Growth::none || is_replayed || mends(file, known)) return inherit(arrival, known);
    arrival.is_unrelated = true;
    return;
  }
  for (const auto& [path, other] : records_) {
    if (other.origin == file.origin && mends(file, other)) return inherit(arrival, other);
  }
}

/// A name may be used every day, and a new file that was taken for a mended one would miss some loads.
bool FileSurvey::mends(const FileRecord& file, const FileRecord& bad) const {
  if (bad.state != FileState::set_aside && !bad.is_replay()) return false;
  return file.digest == bad.digest || (!bad.sample.empty() && connectors::resembles(*read_unpacked(file), bad.sample));
}

std::string FileSurvey::lack_of(const FileEntry& entry) const {
  const auto known = records_.find(entry.path);
  // A person has asked for it, and may have mended it since its marker came.
  if (known != records_.end() && known->second.is_replay()) return {};
  return files_.proof().judge(files_.transport(), entry).lack;
}

void FileSurvey::require_recent(const std::vector<FileEntry>& entries, const std::optional<store::NewestFile>& last,
                                Instant time) const {
  store::NewestFile newest = last.value_or(store::NewestFile{.modified = Instant::min()});
  for (const FileEntry& entry : entries) {
    const FileRecord* known = find_untouched(entry);
    // Whatever the server's clock says, a file was written before it was taken.
    const Instant written = known == nullptr ? entry.modified : std::min(entry.modified, known->at);
    if (written > newest.modified && (known != nullptr || lack_of(entry).empty())) newest = {entry.path, written};
  }
  if (newest.origin.empty())
    fail("no whole file has arrived at {}, and `max_age` asks for a recent one.", files_.pattern().literal());
  const std::string staleness = files_.proof().staleness(newest.origin, newest.modified, time);
  if (!staleness.empty()) fail("the newest file {}", staleness);
}

std::string FileSurvey::digest_of(const std::string& path) const { return connectors::digest_of(*read(path)); }

std::string FileSurvey::sample_of(const FileRecord& file) const {
  try {
    return connectors::sample_of(*read_unpacked(file));
  } catch (const Error&) {
    check_();
    return {};
  }
}

std::unique_ptr<formats::ByteReader> FileSurvey::read(const std::string& path) const {
  return std::make_unique<CheckedReader>(files_.transport().read(path), check_);
}

std::unique_ptr<formats::ByteReader> FileSurvey::read_unpacked(const FileRecord& file) const {
  return files_.decoder().unpack(read(file.path), file.origin);
}

}  // namespace sluice::run
