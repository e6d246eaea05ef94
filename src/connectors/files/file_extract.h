#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/files/transport.h"

namespace sluice::connectors {

config::Shape file_extract_shape();

/// An extract of one file, in any format, over any transport.
std::unique_ptr<Origin> read_file_extract(config::Section& section, std::shared_ptr<const Transport> transport);

}  // namespace sluice::connectors
