#include <algorithm>

#include "base/ascii.h"
#include "base/host.h"
#include "base/text.h"
#include "net/addresses.h"
#include "net/inflate.h"
#include "zone/agent_log.h"
#include "zone/sif/call.h"
#include "zone/sif/open_request.h"
#include "zone/sif/status.h"

namespace sluice::zone::sif {
namespace {

constexpr int64_t least_buffer = 1024;
constexpr size_t most_versions = 100;
constexpr size_t most_url_bytes = 256;
/// Sluice checks a server's certificate and name, and offers no cipher below 128 bits.
constexpr Security over_https{3, 4};

/// `list` is an `Accept-Encoding`. Nothing if it names neither `coding` nor `*`.
std::optional<bool> accepts(std::string_view list, std::string_view coding) {
  const std::optional<bool> named = net::accepts_coding(list, coding);
  return named ? named : net::accepts_coding(list, "*");
}

void read_encodings(const Element& protocol, Registration& registration) {
  for (const Element& property : protocol.children) {
    if (ascii_lower(property.text_of("SIF_Name")) != "accept-encoding") continue;
    registration.takes_gzip = accepts(property.text_of("SIF_Value"), "gzip").value_or(false);
    registration.takes_plain = accepts(property.text_of("SIF_Value"), "identity").value_or(true);
  }
  if (!registration.takes_gzip && !registration.takes_plain)
    refuse(unfit_encoding, "this zone sends only gzip and identity");
}

net::ServerUrl read_url(const Element& protocol) {
  const std::string text = protocol.text_of("SIF_URL");
  if (text.size() > most_url_bytes) refuse(unfit_transport, "SIF_URL has more than {} bytes", most_url_bytes);
  net::ServerUrl url;
  try {
    url = net::ServerUrl::parse(text);
  } catch (const Error& error) {
    refuse(unfit_transport, "SIF_URL: {}", error.what());
  }
  if ((url.scheme != "http" && url.scheme != "https") || ascii_lower(protocol.need_attribute("Type")) != url.scheme)
    refuse(unfit_transport, "SIF_Protocol's Type must be HTTP or HTTPS, and agree with SIF_URL");
  if (protocol.need_attribute("Secure") == "Yes" && url.scheme != "https")
    refuse(unfit_transport, "a secure SIF_Protocol needs HTTPS");
  return url;
}

/// An agent must not aim the zone's requests at another machine.
void keep_to_own_host(const Call& call, net::ServerUrl& url) {
  const auto names_host = [&](const std::string& rule) { return ascii_lower(rule) == url.host; };
  if (std::ranges::any_of(call.agent.allow_from, names_host)) return;
  if (url.is_loopback() && is_loopback(call.channel.address)) return;
  // An agent that listens on all its addresses may give this as its host.
  if (url.host == "0.0.0.0") url.host = call.channel.address;
  const std::optional<net::Address> sender = net::parse_ip(call.channel.address);
  // An agent beside the worker comes from 127.0.0.1, and gives the machine's name.
  const auto is_senders = [&](const net::Address& address) {
    return sender && (address == *sender || (net::is_own_address(*sender) && net::is_own_address(address)));
  };
  const std::vector<net::Address> addresses = net::look_up(url.host);
  const auto found = std::ranges::find_if(addresses, is_senders);
  if (found == addresses.end()) {
    refuse(unfit_transport,
           "SIF_URL must lead to {}, where this message came from, or to a host in the agent's `allow_from`",
           call.channel.address);
  }
  // The name's owner could point it elsewhere later, and only a certificate would show that.
  if (url.scheme == "http") url.host = net::ip_text(*found);
}

void read_push_address(const Call& call, Registration& registration) {
  const Element* protocol = call.message.body().find("SIF_Protocol");
  if (protocol == nullptr) refuse(unfit_transport, "an agent in Push mode must give a SIF_Protocol");
  read_encodings(*protocol, registration);
  net::ServerUrl url = read_url(*protocol);
  const net::ClientSettings& client = call.agent.client;
  if (client.url.empty()) {
    keep_to_own_host(call, url);
    registration.url = url.text();
    try {
      if (client.auth.type != net::AuthSettings::Type::none || !client.headers.empty()) client.check_is_private(url);
    } catch (const Error&) {
      refuse(needs_secure_transport, "the zone sends this agent credentials, so SIF_URL must be HTTPS");
    }
  } else {
    url = client.resolve(client.url);
  }
  registration.security = url.scheme == "https" ? over_https : Security();
}

Registration read_registration(const Call& call) {
  const Element& body = call.message.body();
  Registration registration{.name = printable(body.need_text("SIF_Name"), most_name_bytes),
                            .dialect = call.message.dialect,
                            .versions = body.texts_of("SIF_Version"),
                            .security = call.channel.security};
  const std::vector<std::string>& versions = registration.versions;
  if (versions.empty()) refuse(missing, "SIF_Register has no SIF_Version");
  if (versions.size() > most_versions || !std::ranges::all_of(versions, is_version_pattern))
    refuse(bad_value, "SIF_Version has no valid value");
  registration.dialect.version = best_version(versions, call.message.dialect.version);
  if (registration.dialect.version.empty())
    refuse(unfit_versions, "this zone speaks SIF {} to {}", supported_versions.front(), supported_versions.back());

  const int64_t buffer = parse_integer(body.need_text("SIF_MaxBufferSize")).value_or(-1);
  if (buffer < 0 || buffer > UINT32_MAX) refuse(bad_value, "SIF_MaxBufferSize has no valid value");
  if (buffer < least_buffer) refuse(unfit_buffer, "SIF_MaxBufferSize must be at least {}", least_buffer);
  registration.max_buffer = buffer;

  const std::string mode = body.need_text("SIF_Mode");
  if (mode != "Push" && mode != "Pull") refuse(bad_value, "SIF_Mode must be Push or Pull");
  registration.is_pushed_to = mode == "Push";
  if (registration.is_pushed_to) read_push_address(call, registration);
  return registration;
}

}  // namespace

Outcome take_register(const Call& call) {
  Registration registration = read_registration(call);
  const std::string& name = call.agent.name;
  call.store.transact([&](sql::Connection& transaction) {
    if (const auto earlier = Registration::of(lock_agent(transaction, name)))
      registration.announced = earlier->announced;
    register_agent(transaction, name, registration.encode());
    write_log(transaction, name, log::Level::info,
              fmt::format("it speaks SIF {} from {}, {}, with a buffer of {}", registration.dialect.version,
                          call.channel.address, registration.is_pushed_to ? "is pushed to" : "pulls",
                          counted(registration.buffer_for(call.agent), "byte")));
    note_contact(transaction, name);
  });
  return {.data = agent_acl_xml(call.config, call.agent)};
}

Outcome take_unregister(const Call& call) {
  call.transact([&](sql::Connection& transaction, const AgentState& /*state*/, Registration& /*registration*/) {
    end_requests_to(transaction, call.config, call.agent.name,
                    Fault(no_provider, "the agent that was to answer has unregistered"));
    unregister_agent(transaction, call.agent.name);
  });
  return {};
}

}  // namespace sluice::zone::sif
