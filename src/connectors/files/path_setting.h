#pragma once

#include <map>
#include <string>

#include "base/parameters.h"
#include "config/reference.h"
#include "connectors/files/path_pattern.h"

namespace sluice::connectors {

/// A path in an extract's settings, with the job's parameters.
class PathSetting {
 public:
  PathSetting(config::Text text, const Arguments& arguments);

  /// Throws if it uses a parameter that the job lacks.
  void check_names() const;
  [[nodiscard]] PathPattern resolve() const;
  /// Nothing in it is a wildcard, and it may end in a slash.
  [[nodiscard]] std::string resolve_folder() const;
  /// The path that one of a load's places has on `transport`, if this matches it; or "".
  [[nodiscard]] std::string match_place(const Transport& transport, std::string_view place) const;
  [[nodiscard]] const config::Text& text() const { return text_; }

 private:
  config::Text text_;
  std::map<std::string, std::string> values_;
};

}  // namespace sluice::connectors
