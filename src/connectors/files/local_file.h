#pragma once

#include <memory>

#include "connectors/files/local_paths.h"
#include "connectors/files/transport.h"

namespace sluice::connectors::local {

/// As `Transport::read`. Messages call it `name`.
std::unique_ptr<formats::ByteReader> open_reader(const std::filesystem::path& path, std::string name);

/// As `Transport::upload`, under the real path `root`. The file gets the owner and permissions of `model`.
std::unique_ptr<Upload> open_upload(std::filesystem::path root, const std::filesystem::path& temporary,
                                    const std::optional<Status>& model);

}  // namespace sluice::connectors::local
