#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/files/file_decoder.h"
#include "connectors/files/path_setting.h"
#include "connectors/files/proof.h"
#include "connectors/files/watch.h"

namespace sluice::connectors {

enum class NewestBy { time, name };

inline std::vector<std::string> choices_of(NewestBy /*unused*/) { return {"time", "name"}; }

/// What one look at an extract's file has found.
struct Sighting {
  std::string path;
  std::optional<FileEntry> file;
  /// One that lies beside the file.
  std::optional<FileEntry> manifest;

  /// Why it cannot be read yet; or "".
  std::string lack;
  /// How long a run waits for that, and whether it is only time to settle, of which this much is left.
  Milliseconds patience{};
  Milliseconds settle_left{};

  /// What the next run should know of it.
  std::string checkpoint;

  /// It differs for another version.
  [[nodiscard]] std::string stamp() const;
};

/// The one file that an extract reads on every run: the one at its path, or the newest that matches. Thread-safe.
class SingleFile {
 public:
  struct Settings {
    bool newest = false;
    NewestBy newest_by = NewestBy::time;
    std::optional<Milliseconds> wait;

    static void describe(config::Fields<Settings>& fields);
  };

  SingleFile(std::shared_ptr<const Transport> transport, PathSetting path, Settings settings, Proof proof,
             FileDecoder decoder);

  /// `checkpoint` is that of the sighting that was last loaded, if any.
  [[nodiscard]] Sighting look(const RunInfo& run, const std::string& checkpoint) const;

  [[nodiscard]] std::unique_ptr<Source> open(const ExtractRequest& request) const;

  [[nodiscard]] bool takes_newest() const { return settings_.newest; }
  /// Whether a file at this place of a load's could be taken for the newest.
  [[nodiscard]] bool would_take(std::string_view place) const;

 private:
  [[nodiscard]] Sighting find(const Transport& transport) const;
  void judge(const Transport& transport, Sighting& sighting, const std::string& checkpoint) const;
  [[nodiscard]] std::unique_ptr<Source> open_seen(const std::shared_ptr<const Transport>& transport,
                                                  const Sighting& sighting, Snapshot& snapshot,
                                                  const std::vector<std::string>& expected_columns) const;

  std::shared_ptr<const Transport> transport_;
  PathSetting path_;
  Settings settings_;
  Proof proof_;
  FileDecoder decoder_;
  mutable Watch watch_;
};

/// The path of the file that a SingleFile has looked for and opened as `source`; "" for any other.
std::string file_seen_by(const Source& source);

}  // namespace sluice::connectors
