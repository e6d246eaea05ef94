#include "api/speakers.h"

#include <algorithm>

#include "base/host.h"
#include "base/log.h"
#include "base/text.h"
#include "zone/config.h"

namespace sluice::api {

std::optional<Objection> Speakers::object(const job::Catalog& catalog, const net::Request& request,
                                          const std::string& agent, const std::string& token) {
  const std::string address = client_address(catalog, request);
  const auto because = [&](Objection::Cause cause, std::string_view why) {
    return Objection{cause,
                     fmt::format("{} may not speak as {}: {}", printable(address, 64), quoted_value(agent), why)};
  };
  const zone::Subscriber* subscriber = catalog.zone->find(agent);
  if (subscriber == nullptr) return because(Objection::Cause::unknown, "no subscriber has that name");
  const bool has_token = !subscriber->token.text.empty();
  if (!has_token && subscriber->allow_from.empty())
    return because(Objection::Cause::closed, "that has neither `token` nor `allow_from`");
  if (has_token && !tokens_.is_token_of(agent, token))
    return because(Objection::Cause::token, "it has not shown that agent's token");
  if (!subscriber->allow_from.empty() && !matcher_.matches(subscriber->allow_from, address))
    return because(Objection::Cause::address, "it is not in that agent's `allow_from`");
  if (!has_token && shares_address(*catalog.zone, *subscriber, address))
    return because(Objection::Cause::address, "other agents may have that address too, so it needs a `token`");
  return std::nullopt;
}

/// An address stands for the one agent that names it most narrowly. Programs on this machine can take any of its own.
bool Speakers::shares_address(const zone::Config& config, const zone::Subscriber& agent, const std::string& address) {
  if (const std::optional<net::Address> ip = net::parse_ip(address); ip && is_loopback(net::ip_text(*ip))) return false;
  const int claim = matcher_.narrowest(agent.allow_from, address);
  const auto rivals = [&](const auto& other) {
    return &other.second != &agent && matcher_.narrowest(other.second.allow_from, address) >= claim;
  };
  return std::ranges::any_of(config.subscribers, rivals) &&
         !net::is_own_address(net::parse_ip(address).value_or(net::Address{}));
}

bool Speakers::is_proxy(const job::Catalog& catalog, const net::Request& request) {
  return (request.headers.contains("x-forwarded-for") || request.headers.contains("forwarded")) &&
         matcher_.matches(catalog.zone->trusted_proxies, request.remote_address);
}

void Speakers::log_refusal(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (since_refusal_ && since_refusal_->elapsed() < std::chrono::seconds(1)) return;
  since_refusal_.emplace();
  log::write(log::Level::warning, reason);
}

std::string Speakers::token_of(const net::Request& request) { return token_in(request, true).value_or(""); }

std::string Speakers::client_address(const job::Catalog& catalog, const net::Request& request) {
  return matcher_.client_of(request, catalog.zone->trusted_proxies);
}

}  // namespace sluice::api
