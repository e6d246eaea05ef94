#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "zone/publish.h"
#include "zone/push_language.h"

/// Packets of messages as they cross the network. What one zone sends is what another takes.
namespace sluice::zone {

/// For an agent whose language is JSON or XML.
std::unique_ptr<PushLanguage> plain_language(const Config& config, const Subscriber& agent);

struct EncodedPacket {
  /// Of the first messages. If it is 0 then the very first can never be sent, and `fault` says why.
  size_t count = 0;
  net::ClientRequest request;
  std::string fault;
};

/// Encodes as many of `messages`, which are not none, as fit in `most_bytes`. It does not start on another run unless
/// it can finish it, since a zone that receives the packet keeps all of it back until then.
EncodedPacket encode_packet(const PushLanguage& language, std::span<const Message> messages, size_t most_bytes);

struct DecodedPacket {
  std::vector<Incoming> messages;
  bool more = false;
};

/// Reads JSON or XML, whichever it is. Throws Refused. `publish` checks what the messages hold.
DecodedPacket decode_packet(std::string_view body);

}  // namespace sluice::zone
