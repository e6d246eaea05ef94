#pragma once

#include <string>
#include <string_view>

#include "config/node.h"
#include "config/problems.h"
#include "config/section.h"

namespace sluice::config {

/// Parses one TOML document. A syntax error is reported and gives an empty table.
Node parse(std::string_view toml, const std::string& file, Problems& problems);

/// Merges every `*.toml` under `context.folder`, then lays `env/ENVIRONMENT.toml` over them if one is named.
/// Entries whose name starts with a dot are skipped, as a mounted ConfigMap has them.
Node read_folder(Context& context, const std::string& environment);

}  // namespace sluice::config
