#pragma once

#include <string>

#include "config/shape.h"

namespace sluice::config {

/// A JSON Schema (draft 7, which TOML editors read) for documents of this shape.
/// With `whole` false nothing is required, which suits one file of several that are merged.
std::string json_schema(const Shape& shape, const std::string& title, bool whole);

struct ReferenceSection {
  /// With its leading `#`s.
  std::string heading;
  std::string introduction;
  Shape table;
};

/// Markdown with a row for each key, and for those of tables within. Keys that several tables share stand once.
std::string markdown_reference(const std::vector<ReferenceSection>& sections);

}  // namespace sluice::config
