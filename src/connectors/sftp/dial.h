#pragma once

#include <string>

#include "base/descriptor.h"
#include "connectors/remote/vigil.h"

namespace sluice::connectors {

/// A TCP connection to the first of the host's addresses that answers. libssh tries only one, and cannot be stopped.
Descriptor dial(const std::string& host, int port, const Vigil& vigil);

}  // namespace sluice::connectors
