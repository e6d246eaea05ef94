#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "net/message.h"

namespace sluice::net {

/// Inflates a gzip or zlib body. Nothing if it grows past `most` bytes. Throws a Refusal if it is damaged or cut short.
std::optional<std::string> inflate_body(std::string_view compressed, size_t most);

std::string gzip_body(std::string_view body);

/// What a value of `Accept-Encoding` says of `coding`, if it names that.
std::optional<bool> accepts_coding(std::string_view list, std::string_view coding);

/// What its `Accept-Encoding` says.
bool accepts_gzip(const Request& request);

}  // namespace sluice::net
