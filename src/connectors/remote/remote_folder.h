#pragma once

#include <memory>

#include "connectors/remote/file_server.h"

namespace sluice::connectors {

/// The `root` of the agent in `section`, on a server that `connect` reaches.
std::shared_ptr<const Transport> remote_folder(const config::Section& section, FileServerSettings settings,
                                               FileServer::Connect connect);

}  // namespace sluice::connectors
