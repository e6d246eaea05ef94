#pragma once

#include <memory>
#include <string>

#include "formats/bytes.h"

namespace sluice::connectors {

/// The digest, in lower-case hex, that a side file gives for the file at `path`. It reads what sha256sum, md5sum,
/// openssl, PowerShell and certutil write. Throws if there is none.
std::string find_checksum(std::unique_ptr<formats::ByteReader> side_file, const std::string& path);

/// `file`, but it throws at its end unless it has this digest, whose length tells the algorithm.
std::unique_ptr<formats::ByteReader> verified(std::unique_ptr<formats::ByteReader> file, std::string digest,
                                              std::string side_file);

}  // namespace sluice::connectors
