#pragma once

#include <string_view>

#include "base/ascii.h"

namespace sluice::config {

inline bool is_toml_name(std::string_view name) { return ascii_lower(name).ends_with(".toml"); }

/// As Notepad saves a file that was to be called `*.toml`.
inline bool is_toml_saved_as_text(std::string_view name) { return ascii_lower(name).ends_with(".toml.txt"); }

}  // namespace sluice::config
