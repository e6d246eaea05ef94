#pragma once

#include <string>

#include "base/clock.h"
#include "base/secret.h"
#include "net/client_message.h"

namespace sluice::net {

/// Adds the three headers of Standard Webhooks, which sign `id`, the time and the body. The key is what follows
/// "whsec_", in base64, or else the secret as it is. Throws if that is empty or not base64.
void sign_webhook(ClientRequest& request, const std::string& id, Instant time, const Secret& secret);

}  // namespace sluice::net
