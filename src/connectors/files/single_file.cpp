#include "connectors/files/single_file.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "connectors/files/file_memory.h"
#include "connectors/files/name_order.h"
#include "connectors/files/snapshot.h"
#include "record/relay_source.h"

namespace sluice::connectors {
namespace {

/// For an upload that is just ending. A longer wait is the user's choice, since it holds a worker.
constexpr Milliseconds usual_wait{10'000};

int64_t hash_of_text(const std::string& text) { return static_cast<int64_t>(hash64(text)); }

/// Unlike a stamp, it survives a change of owner or permissions.
std::string version_text(const std::optional<FileEntry>& file) {
  return file ? fmt::format("{} {} {}\n", file->size, file->modified.time_since_epoch().count(), file->path) : "\n";
}

std::string name_in(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// The name decides between those of one time.
FileEntry newest_of(const std::vector<FileEntry>& files, NewestBy measure) {
  const Instant latest = std::ranges::max(files, {}, &FileEntry::modified).modified;
  std::vector<std::string> paths;
  for (const FileEntry& file : files) {
    if (measure == NewestBy::name || file.modified == latest) paths.push_back(file.path);
  }
  sort_names(paths);
  return *std::ranges::find(files, paths.back(), &FileEntry::path);
}

/// The reader knows only that what it opened did not change, which need not be what was seen.
void require_unchanged(const Transport& transport, const std::string& path, const std::optional<FileEntry>& seen) {
  const std::optional<FileEntry> current = transport.describe(path);
  if (!seen || !current || current->stamp != seen->stamp)
    fail("{} changed during the run, so what was read may be of two versions. Run again.", path);
}

class SeenSource final : public RelaySource {
 public:
  SeenSource(std::unique_ptr<Source> source, Sighting sighting, std::function<void()> at_end)
      : RelaySource(std::move(source)), sighting_(std::move(sighting)), at_end_(std::move(at_end)) {}

  Piece next() override {
    Piece piece = RelaySource::next();
    if (!piece && at_end_) std::exchange(at_end_, nullptr)();
    return piece;
  }

  [[nodiscard]] std::string checkpoint() const override { return sighting_.checkpoint; }
  [[nodiscard]] const std::string& path() const { return sighting_.path; }

 private:
  Sighting sighting_;
  std::function<void()> at_end_;
};

}  // namespace

std::string Sighting::stamp() const {
  return fmt::format("{}\n{}\n{}", path, file ? file->stamp : "", manifest ? manifest->stamp : "");
}

void SingleFile::Settings::describe(config::Fields<Settings>& fields) {
  fields.optional("newest", &Settings::newest,
                  "Read only the newest file that matches `path`, on every run, and leave all where they are.");
  fields.optional("newest_by", &Settings::newest_by,
                  "Whether the newest is the one that was written last, or the one whose path sorts last.");
  fields.optional("wait", &Settings::wait,
                  "How long a run waits for a file to be there, whole and recent, before it fails. By default 10s for "
                  "a marker, a checksum or the end of an upload, and none for a file that is missing or stale.");
}

SingleFile::SingleFile(std::shared_ptr<const Transport> transport, PathSetting path, Settings settings, Proof proof,
                       FileDecoder decoder)
    : transport_(std::move(transport)),
      path_(std::move(path)),
      settings_(settings),
      proof_(std::move(proof)),
      decoder_(std::move(decoder)) {}

bool SingleFile::would_take(std::string_view place) const { return !path_.match_place(*transport_, place).empty(); }

Sighting SingleFile::find(const Transport& transport) const {
  const PathPattern pattern = path_.resolve();
  Sighting sighting{.path = pattern.literal()};
  if (settings_.newest) {
    std::vector<FileEntry> files = pattern.find(transport);
    std::erase_if(files, [&](const FileEntry& file) {
      return proof_.is_side_file(file.path) || name_in(file.path) == decoder_.manifest();
    });
    if (files.empty()) return sighting;
    sighting.file = newest_of(files, settings_.newest_by);
    sighting.path = sighting.file->path;
  } else {
    sighting.file = transport.describe(sighting.path);
  }
  if (!decoder_.manifest().empty() && !decoder_.reads_zip())
    sighting.manifest = transport.describe(beside(sighting.path, decoder_.manifest()));
  return sighting;
}

Sighting SingleFile::look(const RunInfo& run, const std::string& checkpoint) const {
  const std::shared_ptr<const Transport> transport = transport_->heeding(run.oversight.stop);
  Sighting sighting = find(*transport);
  if (sighting.file || sighting.manifest) {
    judge(*transport, sighting, checkpoint);
  } else if (settings_.newest || settings_.wait) {
    sighting.lack = settings_.newest ? "no file matches " + sighting.path : sighting.path + " has not arrived";
    sighting.patience = settings_.wait.value_or(Milliseconds{});
  }
  // Otherwise reading it says best why it is not there.
  return sighting;
}

void SingleFile::judge(const Transport& transport, Sighting& sighting, const std::string& checkpoint) const {
  const std::string& path = sighting.path;
  const auto time_of = [](const std::optional<FileEntry>& file) { return file ? file->modified : Instant::min(); };
  const FileEntry both{.path = path, .modified = std::max(time_of(sighting.file), time_of(sighting.manifest))};
  Proof::Verdict verdict = proof_.judge(transport, both, sighting.file.has_value());
  const std::string checksum = verdict.marker ? "" : proof_.checksum_of(path);
  const std::optional<FileEntry> voucher = checksum.empty() ? verdict.marker : transport.describe(checksum);

  FileMemory memory{.subject = hash_of_text(transport.place(path_.resolve().literal())),
                    .version = hash_of_text(version_text(sighting.file) + version_text(sighting.manifest)),
                    .marker = hash_of_text(version_text(voucher)),
                    .modified = both.modified,
                    .seen = now()};
  FileMemory earlier = FileMemory::decode(checkpoint);
  if (earlier.subject != memory.subject) earlier = {};
  memory.date(earlier);
  sighting.checkpoint = memory.encode();

  // A sender can give a file any time, so being older than its marker does not show that it came first.
  const bool is_known = memory.version == earlier.version;
  if (verdict.lack.empty() && voucher && memory.marker == earlier.marker && !is_known) {
    // With no time to wait for the next checksum, reading the file tells whether the old one still fits.
    const bool may_wait = settings_.wait.value_or(Milliseconds{}) > Milliseconds{};
    if (verdict.marker ? voucher->modified > both.modified : may_wait && voucher->modified < time_of(sighting.file)) {
      verdict.lack = fmt::format("its {} {} is left from an earlier upload", verdict.marker ? "marker" : "checksum",
                                 voucher->path);
    }
  }
  if (verdict.lack.empty() && !proof_.needs_no_rest() && transport.is_open_for_writing(path))
    verdict.lack = "it is still being written";

  const Milliseconds settle = is_known ? Milliseconds{} : proof_.settle(transport, verdict, {});
  const Milliseconds watched = watch_.see({sighting.stamp()}).front();
  sighting.patience = settings_.wait.value_or(usual_wait);
  if (std::string staleness = proof_.staleness(path, memory.written, memory.seen); !staleness.empty()) {
    sighting.lack = std::move(staleness);
    sighting.patience = settings_.wait.value_or(Milliseconds{});
  } else if (!verdict.lack.empty()) {
    sighting.lack = fmt::format("{} is not known to be whole: {}", path, verdict.lack);
  } else if (watched < settle) {
    sighting.lack = fmt::format("{} has not settled: it must stay unchanged for {}", path, duration_text(settle));
    sighting.settle_left = settle - watched;
    sighting.patience += settle;
  }
}

std::unique_ptr<Source> SingleFile::open(const ExtractRequest& request) const {
  const std::shared_ptr<const Transport> transport = transport_->heeding(request.run.oversight.stop);
  const bool is_plain = !transport->is_remote() && !proof_.is_set() && !settings_.newest && !settings_.wait &&
                        !decoder_.reads_zip() && decoder_.manifest().empty();
  const std::string path = path_.resolve().literal();
  if (is_plain && !request.run.snapshot && !transport->is_open_for_writing(path))
    return decoder_.open(transport->read(path), name_in(path), request.expected_columns);
  const std::shared_ptr<Snapshot> snapshot = request.run.snapshot ? request.run.snapshot : std::make_shared<Snapshot>();
  return open_seen(transport, snapshot->await(*this, request), *snapshot, request.expected_columns);
}

std::unique_ptr<Source> SingleFile::open_seen(const std::shared_ptr<const Transport>& transport,
                                              const Sighting& sighting, Snapshot& snapshot,
                                              const std::vector<std::string>& expected_columns) const {
  const std::string& path = sighting.path;
  std::function<void()> check_file = [transport, sighting] {
    require_unchanged(*transport, sighting.path, sighting.file);
  };
  const auto open_file = [&] {
    auto source = decoder_.open(proof_.read(*transport, path, path), name_in(path), expected_columns);
    return std::make_unique<SeenSource>(std::move(source), sighting, check_file);
  };

  std::unique_ptr<Source> source;
  std::function<void()> at_end;
  if (decoder_.reads_zip()) {
    const formats::Zip zip = snapshot.zip(transport->place(path) + sighting.stamp(), proof_.checksum_of(path), [&] {
      formats::Zip fetched(proof_.read(*transport, path, path));
      check_file();
      return fetched;
    });
    source = decoder_.open(zip, name_in(path), expected_columns);
    // That of a server is a copy, which nothing can change.
    if (!transport->is_remote()) at_end = check_file;
  } else if (decoder_.manifest().empty()) {
    source = open_file();
  } else {
    const std::string manifest = beside(path, decoder_.manifest());
    source = decoder_.open_listed(transport->read(manifest), path, sighting.file.has_value(), open_file);
    at_end = [transport, manifest, seen = sighting.manifest] { require_unchanged(*transport, manifest, seen); };
  }
  return std::make_unique<SeenSource>(std::move(source), sighting, std::move(at_end));
}

std::string file_seen_by(const Source& source) {
  const auto* seen = dynamic_cast<const SeenSource*>(&source);
  return seen == nullptr ? "" : seen->path();
}

}  // namespace sluice::connectors
