#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "config/settings.h"
#include "connectors/files/side_name.h"
#include "connectors/files/transport.h"

namespace sluice::connectors {

/// A server did not give a file, which says nothing against the file.
class TransferError : public Error {
 public:
  using Error::Error;
};

/// What an extract asks of a file before it takes it to be whole and recent.
class Proof {
 public:
  struct Settings {
    config::Text marker;
    config::Text checksum;
    std::optional<Milliseconds> settle;
    Milliseconds max_age{};

    static void describe(config::Fields<Settings>& fields);
  };

  /// What its side files say of a file.
  struct Verdict {
    /// What has yet to arrive; or "".
    std::string lack;
    /// One of them was written no earlier than the file, so its writer has finished.
    bool is_finished = false;
    std::optional<FileEntry> marker;
  };

  explicit Proof(config::Section& section);

  [[nodiscard]] bool has_side_files() const { return !marker_.empty() || !checksum_.empty(); }
  /// Whether the config asks for anything.
  [[nodiscard]] bool is_set() const { return has_side_files() || settings_.settle || limits_age(); }
  [[nodiscard]] bool needs_no_rest() const { return settings_.settle == Milliseconds{}; }
  [[nodiscard]] bool limits_age() const { return settings_.max_age != Milliseconds{}; }

  /// A file that is not there needs no checksum.
  [[nodiscard]] Verdict judge(const Transport& transport, const FileEntry& file, bool is_there = true) const;
  /// How long a file must be seen not to change. `if_local` is the default for one of this machine.
  [[nodiscard]] Milliseconds settle(const Transport& transport, const Verdict& verdict, Milliseconds if_local) const;
  /// Why a feed whose newest file was written then counts as stopped; or "".
  [[nodiscard]] std::string staleness(const std::string& path, Instant written, Instant time) const;

  /// The file at `path`, which throws at its end unless it matches the checksum of the place where it arrived.
  [[nodiscard]] std::unique_ptr<formats::ByteReader> read(const Transport& transport, const std::string& path,
                                                          const std::string& origin) const;
  /// "" if there is none.
  [[nodiscard]] std::string checksum_of(const std::string& path) const;

  [[nodiscard]] bool is_side_file(const std::string& path) const;
  /// Those that belong to this file alone.
  [[nodiscard]] std::vector<std::string> side_files_of(const std::string& path) const;

 private:
  Settings settings_;
  SideName marker_;
  SideName checksum_;
};

}  // namespace sluice::connectors
