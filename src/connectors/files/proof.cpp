#include "connectors/files/proof.h"

#include <chrono>
#include <utility>

#include "connectors/files/checksum.h"

namespace sluice::connectors {
namespace {

/// Longer than the pauses of a working upload, and short enough to sit through.
constexpr Milliseconds usual_remote_settle{5000};

template <class Call>
auto transferring(const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    throw TransferError(error.what());
  }
}

class TransferReader final : public formats::ByteReader {
 public:
  explicit TransferReader(std::unique_ptr<ByteReader> file) : file_(std::move(file)) {}

  size_t read(std::span<char> buffer) override {
    return transferring([&] { return file_->read(buffer); });
  }
  void rewind() override {
    transferring([&] { file_->rewind(); });
  }
  [[nodiscard]] const std::string& name() const override { return file_->name(); }

 private:
  std::unique_ptr<ByteReader> file_;
};

std::unique_ptr<formats::ByteReader> transfer(const Transport& transport, const std::string& path) {
  if (!transport.is_remote()) return transport.read(path);
  return std::make_unique<TransferReader>(transferring([&] { return transport.read(path); }));
}

}  // namespace

void Proof::Settings::describe(config::Fields<Settings>& fields) {
  fields.optional("marker", &Settings::marker,
                  R"(A file that the sender writes last, such as "READY" or "{{file}}.done". Nothing is read until it )"
                  "is there, and no older than the file.");
  fields.optional("checksum", &Settings::checksum,
                  R"(A file with the MD5 or SHA checksum that the file must have, such as "{{file}}.sha256".)");
  fields.optional("settle", &Settings::settle,
                  "How long a file must be seen not to change before it is read. By default 5s on a server, 500ms for "
                  "a local pattern, and none for one local file or once a `marker` or `checksum` has followed it. "
                  "With `0s`, one local file is read even while it is open for writing.");
  fields.optional("max_age", &Settings::max_age, "The run fails if the newest file is older than this.");
}

Proof::Proof(config::Section& section)
    : settings_(config::read<Settings>(section)),
      marker_(settings_.marker, section.context().arguments),
      checksum_(settings_.checksum, section.context().arguments) {
  if (!marker_.empty()) section.attempt("marker", [&] { marker_.check(); });
  if (!checksum_.empty()) section.attempt("checksum", [&] { checksum_.check(); });
}

// Both times come from the server, so it does not matter how wrong its clock is.
Proof::Verdict Proof::judge(const Transport& transport, const FileEntry& file, bool is_there) const {
  Verdict verdict;
  if (!marker_.empty()) {
    const std::string path = marker_.of(file.path);
    verdict.marker = transport.describe(path);
    if (!verdict.marker) return {fmt::format("its marker {} has not arrived", path)};
    if (verdict.marker->modified < file.modified)
      return {fmt::format("its marker {} is older than it is, and so is left from an earlier upload", path)};
    verdict.is_finished = true;
  }
  if (!checksum_.empty() && is_there) {
    const std::string path = checksum_.of(file.path);
    const std::optional<FileEntry> checksum = transport.describe(path);
    if (!checksum || checksum->size == 0) return {fmt::format("its checksum {} has not arrived", path)};
    // An older one may be yesterday's, or may have been sent first. Only reading tells.
    verdict.is_finished |= checksum->modified >= file.modified;
  }
  return verdict;
}

Milliseconds Proof::settle(const Transport& transport, const Verdict& verdict, Milliseconds if_local) const {
  if (settings_.settle) return *settings_.settle;
  if (verdict.is_finished) return {};
  return transport.is_remote() ? usual_remote_settle : if_local;
}

std::string Proof::staleness(const std::string& path, Instant written, Instant time) const {
  if (!limits_age() || time - written <= settings_.max_age) return {};
  return fmt::format("{} is stale: it was written {} ago, at {}, and `max_age` is {}. Has the feed stopped?", path,
                     duration_text(std::chrono::ceil<std::chrono::seconds>(time - written)),
                     format_time(written, "%Y-%m-%d %H:%M:%SZ", "UTC"), duration_text(settings_.max_age));
}

std::unique_ptr<formats::ByteReader> Proof::read(const Transport& transport, const std::string& path,
                                                 const std::string& origin) const {
  if (checksum_.empty()) return transfer(transport, path);
  const std::string side_file = checksum_.of(origin);
  std::string digest = find_checksum(transfer(transport, side_file), origin);
  return verified(transfer(transport, path), std::move(digest), side_file);
}

std::string Proof::checksum_of(const std::string& path) const { return checksum_.empty() ? "" : checksum_.of(path); }

bool Proof::is_side_file(const std::string& path) const {
  return marker_.could_give(path) || checksum_.could_give(path);
}

std::vector<std::string> Proof::side_files_of(const std::string& path) const {
  std::vector<std::string> paths;
  for (const SideName* name : {&marker_, &checksum_}) {
    if (name->is_per_file()) paths.push_back(name->of(path));
  }
  return paths;
}

}  // namespace sluice::connectors
