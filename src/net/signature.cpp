#include "net/signature.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>

#include "base/ascii.h"
#include "base/text.h"
#include "net/tls.h"

namespace sluice::net {

void sign_webhook(ClientRequest& request, const std::string& id, Instant time, const Secret& secret) {
  std::string_view written = trim(secret.reveal());
  const std::string key = take(written, "whsec_") ? from_base64(written) : std::string(written);
  if (key.empty()) fail("the signing secret is empty, or what follows its \"whsec_\" is not base64");
  const std::string seconds = std::to_string(time.time_since_epoch() / std::chrono::seconds(1));
  const std::string content = fmt::format("{}.{}.{}", id, seconds, request.body);
  std::array<char, SHA256_DIGEST_LENGTH> digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(content.data()), content.size(),
           reinterpret_cast<unsigned char*>(digest.data()), nullptr) == nullptr) {
    fail("cannot compute HMAC-SHA256");
  }
  request.headers.emplace_back("Webhook-Id", id);
  request.headers.emplace_back("Webhook-Timestamp", seconds);
  request.headers.emplace_back("Webhook-Signature", "v1," + to_base64({digest.data(), digest.size()}));
}

}  // namespace sluice::net
