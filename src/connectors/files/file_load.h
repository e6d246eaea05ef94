#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/files/transport.h"

namespace sluice::connectors {

config::Shape file_load_shape();

/// A load into one file a run, in any format, over any transport.
std::unique_ptr<Destination> read_file_load(config::Section& section, std::shared_ptr<const Transport> transport);

}  // namespace sluice::connectors
