#pragma once

#include <map>
#include <string>

#include "base/parameters.h"
#include "config/reference.h"

namespace sluice::connectors {

/// How a marker or a checksum file is named after the file that it vouches for. `{{file}}` is that file's name and
/// `{{stem}}` the same without its extension. A name with no folder lies beside it; one that starts with a dot is a
/// suffix.
class SideName {
 public:
  SideName(config::Text text, const Arguments& arguments);

  [[nodiscard]] bool empty() const { return text_.empty(); }
  /// Throws if it is malformed, without reading any variable.
  void check() const;

  [[nodiscard]] std::string of(const std::string& path) const;
  /// Whether each file has its own.
  [[nodiscard]] bool is_per_file() const;
  /// Whether it gives `path` for some file.
  [[nodiscard]] bool could_give(const std::string& path) const;

 private:
  /// With the parameters filled in.
  [[nodiscard]] std::string form() const;

  config::Text text_;
  std::map<std::string, std::string> values_;
};

/// The path of `name` in the folder of `path`.
std::string beside(const std::string& path, const std::string& name);

}  // namespace sluice::connectors
