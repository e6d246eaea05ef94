#pragma once

#include <span>
#include <string>
#include <string_view>

#include "zone/message.h"

/// A packet as XML. It says just what the JSON does, so each can be made from the other. docs/zone/subscribers.md has
/// the form.
namespace sluice::zone {

std::string packet_xml(std::span<const Message> messages, bool more);

/// Throws if it is malformed or has a DOCTYPE.
std::string packet_xml_as_json(std::string_view xml);

}  // namespace sluice::zone
