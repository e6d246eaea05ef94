#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "net/client_message.h"
#include "net/server_url.h"

/// The addresses of pages. No message from these shows one, since a query may hold a secret.
namespace sluice::connectors::http {

/// The target of `rel="next"` in the reply's `Link` header, or "". Throws if that cannot be told.
std::string next_link(const net::ClientReply& reply);

/// Where `link` leads from `base`. Throws if that is not on the server of `home`, whose query it gains.
std::string follow_link(std::string_view link, const std::string& base, const net::ServerUrl& home);

/// Where a reply sends a download for now, as to a signed address on another server; nothing if it does not, or if
/// that would go unencrypted.
std::optional<net::ServerUrl> temporary_address(const net::ClientReply& reply);

/// As it is written in the query of `url`.
std::optional<std::string> parameter_of(const std::string& url, std::string_view name);

/// `url` with this parameter in place of any of that name.
std::string with_parameter(const std::string& url, std::string_view name, std::string_view value);

}  // namespace sluice::connectors::http
