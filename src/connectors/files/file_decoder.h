#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/agent.h"
#include "connectors/files/trailer.h"
#include "formats/format.h"
#include "formats/zip.h"

namespace sluice::connectors {

/// An extract's way of turning a file into records.
class FileDecoder {
 public:
  explicit FileDecoder(config::Section& section);
  static config::Shape shape();

  /// Reports the settings that do not suit the files that `path` names. If only a file's own name can tell its format,
  /// give an empty one.
  void check(config::Section& section, const std::string& path);

  /// As `Origin::known_columns`, after `check`.
  [[nodiscard]] const std::optional<Schema>& known_columns() const { return known_columns_; }

  [[nodiscard]] bool reads_zip() const { return !settings_.member.empty(); }
  /// Its name, in the zip or else beside the file; or "".
  [[nodiscard]] const std::string& manifest() const { return settings_.manifest; }

  /// What the format is given of a file.
  [[nodiscard]] std::unique_ptr<formats::ByteReader> unpack(std::unique_ptr<formats::ByteReader> file,
                                                            const std::string& name) const;

  /// `name` gives the format, unless `member` does, and is the value of `file_column`.
  [[nodiscard]] std::unique_ptr<Source> open(std::unique_ptr<formats::ByteReader> file, const std::string& name,
                                             const std::vector<std::string>& expected_columns) const;
  [[nodiscard]] std::unique_ptr<Source> open(const formats::Zip& zip, const std::string& name,
                                             const std::vector<std::string>& expected_columns) const;

  /// The records of the file at `path`, with the coverage that `manifest` gives it. `open` is called unless it is
  /// absent.
  [[nodiscard]] std::unique_ptr<Source> open_listed(std::unique_ptr<formats::ByteReader> manifest,
                                                    const std::string& path, bool exists,
                                                    const std::function<std::unique_ptr<Source>()>& open) const;

 private:
  struct Settings {
    std::string format;
    std::string file_column;
    std::vector<std::string> optional_columns;
    std::string member;
    std::string manifest;
    std::string trailer;

    static void describe(config::Fields<Settings>& fields);
  };

  [[nodiscard]] formats::FileType type_of(const std::string& name) const;
  [[nodiscard]] std::unique_ptr<Source> decode(std::unique_ptr<formats::ByteReader> file, const std::string& name,
                                               std::vector<std::string> expected_columns) const;

  Settings settings_;
  std::optional<Trailer> trailer_;
  formats::ReadOptions options_;
  std::optional<Schema> known_columns_;
};

}  // namespace sluice::connectors
