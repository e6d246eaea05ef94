#include "api/speakers.h"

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
  return std::nullopt;
}

std::string Speakers::token_of(const net::Request& request) { return token_in(request, true).value_or(""); }

std::string Speakers::client_address(const job::Catalog& catalog, const net::Request& request) {
  return matcher_.client_of(request, catalog.zone->trusted_proxies);
}

}  // namespace sluice::api
