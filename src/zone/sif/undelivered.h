#pragma once

#include <string>

#include "store/database.h"
#include "zone/message.h"
#include "zone/sif/received.h"

/// Tells SIF agents of a message that did not arrive. Those that subscribe to SIF_LogEntry each get one.
namespace sluice::zone::sif {

/// For a message that this transaction is about to set aside for a SIF agent. If it is a request, that ends.
void report_set_aside(sql::Connection& transaction, const Config& config, const Subscriber& agent,
                      const Message& message, const std::string& reason);

void report_wrong_packet(sql::Connection& transaction, const Config& config, const Received& packet, const Fault& why);

}  // namespace sluice::zone::sif
