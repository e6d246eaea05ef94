#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "formats/bytes.h"

namespace sluice::connectors::http {

using Producer = std::function<void(formats::ByteWriter& output, const std::stop_token& stop)>;

/// What `produce` writes, on a thread of its own and through a scratch file, so that it never waits for the reader.
/// Reading throws what it throws. It is told to stop when `stop` is, and when the reader is destroyed.
std::unique_ptr<formats::ByteReader> spool(std::string name, const std::stop_token& stop, Producer produce);

}  // namespace sluice::connectors::http
