#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "net/client_message.h"
#include "net/server_url.h"

/// The addresses of pages. No message from these shows one, since a query may hold a secret.
namespace sluice::connectors::http {

/// The target of `rel="next"` in the reply's `Link` header, or "". Throws if that cannot be told.
std::string next_link(const net::ClientReply& reply);

/// Where `link` leads from `base`. On the server of `home` it gains that one's query. Throws if it leads to another
/// unencrypted, or with a secret.
std::string follow_link(std::string_view link, const std::string& base, const net::ServerUrl& home);

/// Where a reply sends a download for now, as to a signed address on another server; nothing if it does not, or if
/// that would go unencrypted.
std::optional<net::ServerUrl> temporary_address(const net::ClientReply& reply);

/// As it is written in the query of `url`.
std::optional<std::string> parameter_of(const std::string& url, std::string_view name);

/// What sets the request for one page apart from the others.
struct PageAddress {
  std::string url;
  std::string body;

  /// With this value in place of any that it has. `name` is a query parameter, or a JSON pointer into the body.
  [[nodiscard]] PageAddress with(const std::string& name, const std::string& value) const;
  [[nodiscard]] PageAddress with(const std::string& name, int64_t value) const;
};

}  // namespace sluice::connectors::http
