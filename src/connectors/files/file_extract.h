#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/files/transport.h"

namespace sluice::connectors {

class SingleFile;

config::Shape file_extract_shape();

/// An extract of one file or a pattern of them, in any format, over any transport.
std::unique_ptr<Origin> read_file_extract(config::Section& section, std::shared_ptr<const Transport> transport);

/// Null unless the origin reads one file on every run.
const SingleFile* single_file_of(const Origin& origin);

/// The path that `Origin::open` reads, or "" if the origin is no file or its path cannot be worked out.
std::string file_of(const Origin& origin);

}  // namespace sluice::connectors
