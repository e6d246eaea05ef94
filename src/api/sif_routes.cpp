#include "api/sif_routes.h"

#include <algorithm>
#include <array>

#include "base/host.h"
#include "base/log.h"
#include "base/text.h"
#include "net/inflate.h"
#include "zone/sif/call.h"

namespace sluice::api {
namespace {

namespace sif = zone::sif;

constexpr size_t least_bytes_worth_compressing = 1024;

bool has_sif_agents(const zone::Config& config) {
  return std::ranges::any_of(config.subscribers, [](const auto& entry) { return entry.second.speaks_sif(); });
}

/// A mesh's sidecar has another loopback address.
bool is_localhost(const std::string& address) { return address == "127.0.0.1" || address == "::1"; }

/// SIF agents speak HTTP/1.1, and nginx by default forwards in 1.0 and adds no header.
bool shows_proxy(const net::Request& request) {
  const auto has = [&](const char* header) { return request.headers.contains(header); };
  return request.is_http_1_0 || std::ranges::any_of(std::array{"forwarded", "x-forwarded-for", "x-forwarded-host",
                                                               "x-forwarded-proto", "x-real-ip", "via"},
                                                    has);
}

/// A socket that serves both kinds of address writes an IPv4 one as IPv6.
std::string plain_address(const std::string& address) {
  const std::optional<net::Address> ip = net::parse_ip(address);
  return ip ? net::ip_text(*ip) : address;
}

sif::Channel channel_of(const net::Request& request, const std::string& client, bool has_tls) {
  constexpr int trusted_issuer = 2;
  constexpr int strongest_cipher = 4;
  const bool is_proxied = client != request.remote_address;
  const bool is_encrypted = is_proxied ? net::value_of(request.headers, "x-forwarded-proto") == "https" : has_tls;
  return {plain_address(client),
          {request.has_certificate && !is_proxied ? trusted_issuer : 0, is_encrypted ? strongest_cipher : 0}};
}

net::Response sif_response(std::string ack) {
  return {.content_type = std::string(sif::content_type), .body = std::move(ack)};
}

}  // namespace

SifRoutes::SifRoutes(const Backend& backend, Speakers& speakers, bool has_tls)
    : backend_(backend), speakers_(speakers), has_tls_(has_tls) {}

std::vector<net::Route> SifRoutes::routes(const std::function<void(const net::Request&)>& admit) {
  std::vector<net::Route> routes;
  for (const char* path : {"/sif", "/sif/"}) {
    routes.push_back({.method = "POST",
                      .pattern = path,
                      .admit =
                          [this, admit](const net::Request& request) {
                            admit(request);
                            if (!has_sif_agents(*backend_.catalog()->zone))
                              net::refuse(404, R"(no agent has language = "sif".)");
                          },
                      .handle = [this](const net::Request& request) { return handle(request); },
                      .most_body_bytes = zone::most_message_bytes,
                      .answer_refusal = [this](const net::Refusal& refusal) { return refuse_body(refusal); }});
  }
  return routes;
}

/// An agent takes any status but 200 for a passing failure, and would send the same again.
std::optional<net::Response> SifRoutes::refuse_body(const net::Refusal& refusal) const {
  if (refusal.status() != 400 && refusal.status() != 413) return std::nullopt;
  const sif::Fault fault(refusal.status() == 400 ? sif::malformed : sif::not_handled, refusal.what());
  return sif_response(sif::Received().ack(*backend_.catalog()->zone, sif::error_xml(fault)));
}

net::Response SifRoutes::handle(const net::Request& request) {
  const std::shared_ptr<Reading> reading = readings_.of(backend_.store, backend_.catalog());
  const job::Catalog& catalog = *reading->catalog;
  const std::string client = speakers_.client_address(catalog, request);
  sif::Received message;
  net::Response response;
  bool wants_gzip = false;
  try {
    const Turns::Turn turn = turns_.take();
    message.read(request.body);
    const zone::Subscriber& agent = identify(catalog, request, message);
    wants_gzip = agent.gzip;
    const sif::Outcome outcome = sif::answer(
        {backend_.store, reading->reader, *catalog.zone, agent, message, channel_of(request, client, has_tls_)});
    response = sif_response(message.ack(*catalog.zone, sif::status_xml(outcome.status, outcome.data), outcome.version));
  } catch (const sif::Fault& fault) {
    speakers_.log_refusal(fmt::format("a SIF message from {} as {} was refused: {}", printable(client, 64),
                                      quoted_value(message.source_id), fault.what()));
    response = sif_response(message.ack(*catalog.zone, sif::error_xml(fault)));
  } catch (const sql::SqlError& error) {
    log::write(log::Level::warning, fmt::format("HTTP POST /sif: {}", error.what()));
    throw net::Refusal::for_now("the store is not available. Send the message again.");
  }
  response.headers["Cache-Control"] = "no-store";
  if (net::accepts_gzip(request) && (wants_gzip || response.body.size() >= least_bytes_worth_compressing)) {
    response.body = net::gzip_body(response.body);
    response.headers["Content-Encoding"] = "gzip";
  }
  return response;
}

const zone::Subscriber& SifRoutes::identify(const job::Catalog& catalog, const net::Request& request,
                                            const sif::Received& message) {
  const zone::Subscriber* agent = sif::agent_with(*catalog.zone, message.source_id);
  const std::optional<std::string> objection =
      agent == nullptr ? fmt::format("no SIF agent has the source id {}", quoted_value(message.source_id))
                       : objection_to(catalog, request, *agent);
  if (!objection) return *agent;
  speakers_.log_refusal(*objection);
  // One answer for every cause, which tells a stranger nothing of who is here.
  sif::refuse(message.body().name == "SIF_Register" ? sif::may_not_register : sif::not_registered,
              "this client may not speak as {}. The zone's log says why", quoted_value(message.source_id));
}

std::optional<std::string> SifRoutes::objection_to(const job::Catalog& catalog, const net::Request& request,
                                                   const zone::Subscriber& agent) {
  // Most SIF agents can be given nothing but a URL.
  const std::string token = request.query.contains("token") ? request.query.at("token") : Speakers::token_of(request);
  const std::string address = plain_address(request.remote_address);
  if (agent.token.text.empty()) {
    const auto because = [&](std::string_view why) {
      return fmt::format("{} may not speak as {}, which has no `token`: {}", address, quoted_value(agent.name), why);
    };
    if (!token.empty()) return because("it has shown one");
    if (request.headers.contains("origin")) return because("it is a browser");
    if (is_loopback(address) && shows_proxy(request) &&
        (agent.allow_from.empty() || !speakers_.is_proxy(catalog, request)))
      return because("it is a proxy. Give the agent one, or else `allow_from`, with `trusted_proxies` in [zone]");
    if (agent.allow_from.empty() && is_localhost(address)) return std::nullopt;
  }
  const std::optional<Objection> objection = speakers_.object(catalog, request, agent.name, token);
  return objection ? std::optional(objection->reason) : std::nullopt;
}

}  // namespace sluice::api
