#pragma once

#include <memory>
#include <string>

#include "formats/bytes.h"

namespace sluice::connectors {

/// What a manifest says of one file of its set.
enum class Listing { unlisted, absent, delta, full };

/// A manifest is a CSV file with a header, and rows such as `users.csv,full` or, as in OneRoster, `file.users,bulk`.
Listing find_listing(std::unique_ptr<formats::ByteReader> manifest, const std::string& path);

}  // namespace sluice::connectors
