#include "net/client_message.h"

#include <strings.h>

#include "base/ascii.h"
#include "base/secret.h"
#include "base/text.h"

namespace sluice::net {

const std::string* find_header(const Headers& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (key.size() == name.size() && strncasecmp(key.data(), name.data(), name.size()) == 0) return &value;
  }
  return nullptr;
}

void check_header_name(std::string_view name) {
  const std::string lower = ascii_lower(name);
  if (lower.empty() || lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos)
    fail(R"({} cannot name a header. Use letters, digits, "-", "_" and ".".)", quoted_value(name));
  if (lower == "content-length" || lower == "transfer-encoding") fail("Sluice sets the header {} itself.", name);
}

std::string ClientReply::summary() const {
  if (status == 0) return failure;
  if (status / 100 != 3) return fmt::format("HTTP {}", status);
  return fmt::format(
      "HTTP {}, a redirect that is not followed (only five within the server are, and for a load only 307 and 308)",
      status);
}

std::string ClientReply::excerpt() const {
  constexpr size_t most_bytes = 300;
  // Scrubbed before it is cut, so that no part of a secret is left.
  std::string text = scrub(std::string(trim(body).substr(0, 64 * most_bytes)));
  std::ranges::replace_if(text, [](char byte) { return byte == '\n' || byte == '\r' || byte == '\t'; }, ' ');
  if (text.size() <= most_bytes) return printable(text);
  const size_t end = text.find_last_of(" ,", most_bytes);
  return printable(text.substr(0, end == std::string::npos ? 0 : end)) + "…";
}

}  // namespace sluice::net
