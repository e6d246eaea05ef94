#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "connectors/remote/file_server.h"

namespace sluice::connectors {

/// Fetches the server's `path` into a scratch file, on a thread of its own, while the result is read. So a slow job
/// holds no connection, and a second pass reads the same version. Throws at once if the file cannot be opened.
std::unique_ptr<formats::ByteReader> start_download(std::shared_ptr<FileServer> server, const std::stop_token& stop,
                                                    std::string path, std::string name);

}  // namespace sluice::connectors
