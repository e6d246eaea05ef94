#pragma once

#include <string>

#include "config/shape.h"

namespace sluice::config {

/// A JSON Schema (draft 7, which TOML editors read) for documents of this shape.
/// With `whole` false nothing is required, which suits one file of several that are merged.
std::string json_schema(const Shape& shape, const std::string& title, bool whole);

/// A Markdown table of a table's keys.
std::string markdown_table(const Shape& table);

}  // namespace sluice::config
