#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/settings.h"
#include "connectors/files/file_decoder.h"
#include "connectors/files/path_setting.h"
#include "connectors/files/proof.h"
#include "connectors/files/watch.h"

namespace sluice::connectors {

enum class After { keep, move, remove };

inline std::vector<std::string> choices_of(After /*unused*/) { return {"keep", "move", "delete"}; }

/// The files that an extract takes one at a time, and the folders that they go to. What has been taken is the run's to
/// remember. A file's *origin* is the path at which it matched, wherever it lies now. Thread-safe.
class FileSet {
 public:
  struct Settings {
    std::optional<After> after;
    config::Text move_to;
    config::Text set_aside;

    static void describe(config::Fields<Settings>& fields);
  };

  FileSet(config::Section& section, std::shared_ptr<const Transport> transport, PathSetting path, Settings settings,
          Proof proof, FileDecoder decoder);

  /// The same files, as `Transport::heeding` reaches them.
  [[nodiscard]] FileSet heeding(const std::stop_token& stop) const;

  [[nodiscard]] const Transport& transport() const { return *transport_; }
  [[nodiscard]] const Proof& proof() const { return proof_; }
  [[nodiscard]] const FileDecoder& decoder() const { return decoder_; }
  [[nodiscard]] PathPattern pattern() const { return path_.resolve(); }
  [[nodiscard]] After after() const;

  /// Whether it is no set after all, but one file that has brackets in its name.
  [[nodiscard]] bool is_one_file() const;

  /// Throws if the agent's root cannot be reached.
  [[nodiscard]] std::vector<FileEntry> list() const;
  /// Whether it would list a file at this place of a load's.
  [[nodiscard]] bool would_take(std::string_view place) const;

  /// How much longer these must stay as they are, before they count as settled. Watching starts at the first call.
  [[nodiscard]] Milliseconds watch(std::span<const FileEntry> files) const;
  /// Whether it is still as described, and nobody is known to be writing it.
  [[nodiscard]] bool is_at_rest(const FileEntry& file) const;
  /// Whether it does not match a checksum that came before it, so that its upload may only have stalled.
  [[nodiscard]] bool may_be_unfinished(const FileEntry& file) const;

  /// Once a file has been moved or deleted, does the same with its own marker and checksum.
  void put_away_side_files(const std::string& origin) const;

  /// Paths that are free, for a file that is done with and for one that is set aside.
  [[nodiscard]] std::string path_when_moved(const std::string& origin) const;
  [[nodiscard]] std::string path_when_set_aside(const std::string& origin) const;

 private:
  [[nodiscard]] std::string folder(const PathSetting& setting, const char* usual) const;
  [[nodiscard]] std::vector<std::string> skipped_folders() const;
  [[nodiscard]] std::string free_path(const std::string& folder, const std::string& origin) const;

  std::shared_ptr<const Transport> transport_;
  PathSetting path_;
  Settings settings_;
  PathSetting move_to_;
  PathSetting set_aside_;
  Proof proof_;
  FileDecoder decoder_;
  std::shared_ptr<Watch> watch_ = std::make_shared<Watch>();
};

}  // namespace sluice::connectors
