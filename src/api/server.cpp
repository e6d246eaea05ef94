#include "api/server.h"

#include <algorithm>

#include "api/agent_routes.h"
#include "api/collecting.h"
#include "api/metrics.h"
#include "api/operations.h"
#include "api/sif_routes.h"
#include "api/tokens.h"
#include "base/log.h"
#include "net/http_server.h"
#include "ops/json_reports.h"

namespace sluice::api {
namespace {

std::optional<net::TlsFiles> tls_files(const job::ApiSettings& settings) {
  if (!settings.tls) return std::nullopt;
  const auto& [certificate, key, client_ca] = *settings.tls;
  return net::TlsFiles{certificate.resolve_path(), key.resolve_path(),
                       client_ca.empty() ? "" : client_ca.resolve_path()};
}

bool has_tokens(const job::Catalog& catalog) {
  return !catalog.api.tokens.empty() || !catalog.zone->subscribers.empty() ||
         std::ranges::any_of(catalog.jobs, [](const auto& entry) { return entry.second.collector != nullptr; });
}

/// Turns the faults that every route of `/v1` may meet into refusals.
template <class Handle>
net::Response guarded(std::string_view method, std::string_view pattern, Handle handle) {
  try {
    net::Response response = handle();
    response.headers["Cache-Control"] = "no-store";
    return response;
  } catch (const UsageError& error) {
    throw net::Refusal(400, error.what());
  } catch (const sql::SqlError& error) {
    log::write(log::Level::warning, fmt::format("HTTP {} {}: {}", method, pattern, error.what()));
    throw net::Refusal::for_now(
        fmt::format("the store is not available{}. The worker's log says why.",
                    method == "GET" ? "" : ", and this request may or may not have taken effect"));
  }
}

net::Route probe(const std::string& path, const std::function<std::string()>& why_not) {
  return {.method = "GET",
          .pattern = path,
          .handle = [why_not](const net::Request&) -> net::Response {
            if (const std::string reason = why_not(); !reason.empty()) throw net::Refusal(503, reason);
            return {.body = "{\"ok\":true}\n"};
          },
          .is_probe = true};
}

}  // namespace

class Server::Routes {
 public:
  Routes(const std::string& address, Backend backend)
      : shared_{std::move(backend)},
        tls_(tls_files(shared_.backend.catalog()->api)),
        tokens_(shared_.backend.catalog),
        metrics_(shared_.backend),
        collecting_(shared_.backend),
        agents_(shared_.backend, speakers_),
        sif_(shared_.backend, speakers_, tls_.has_value()),
        http_({.address = address,
               .routes = routes(),
               .error_body = [](const std::string& message) { return ops::error_json(scrub(message)); },
               .tls = tls_}) {
    if (tls_ || http_.is_loopback() || !has_tokens(*shared_.backend.catalog())) return;
    log::write(log::Level::warning,
               fmt::format("{} has no TLS, so tokens and records cross the network in the clear. Set [api.tls], unless "
                           "a proxy or mesh encrypts them.",
                           http_.url()));
  }

  [[nodiscard]] std::string url() const { return http_.url(); }

 private:
  std::vector<net::Route> routes() {
    std::vector<net::Route> routes{probe("/healthz", shared_.backend.why_unhealthy),
                                   probe("/readyz", shared_.backend.why_unready),
                                   {.method = "GET",
                                    .pattern = "/metrics",
                                    .admit = [this](const net::Request& request) { check_certificate(request); },
                                    .handle = [this](const net::Request&) -> net::Response {
                                      return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
                                              .body = metrics_.text()};
                                    }}};
    for (const Operation& operation : reading_operations()) routes.push_back(route(operation, job::ApiRole::read));
    for (const Operation& operation : acting_operations()) routes.push_back(route(operation, job::ApiRole::operate));
    for (const Operation& operation : deciding_operations()) routes.push_back(route(operation, job::ApiRole::operate));
    routes.push_back(records_route());
    for (const AgentRoutes::Operation& operation : AgentRoutes::operations()) routes.push_back(agent_route(operation));
    for (net::Route& each : sif_.routes([this](const net::Request& request) { check_certificate(request); }))
      routes.push_back(std::move(each));
    return routes;
  }

  net::Route route(const Operation& operation, job::ApiRole role) {
    return {.method = operation.method,
            .pattern = operation.pattern,
            .admit =
                [this, role](net::Request& request) {
                  check_certificate(request);
                  request.caller = tokens_.authorize(request, role);
                },
            .handle = [this, operation](const net::Request& request) { return perform(operation, request); },
            .most_body_bytes = operation.most_body_bytes};
  }

  /// The handshake lets a client with no certificate through, since a kubelet has none for its probes.
  void check_certificate(const net::Request& request) const {
    if (tls_ && !tls_->client_ca.empty() && !request.has_certificate)
      net::refuse(403, "this needs a client certificate that api.tls.client_ca has signed.");
  }

  net::Response perform(const Operation& operation, const net::Request& request) {
    return guarded(operation.method, operation.pattern, [&] {
      Call call{.shared = shared_,
                .store = shared_.backend.store,
                .catalog = shared_.backend.catalog(),
                .request = request,
                .query = Arguments::of_query(request, operation.query),
                .turn = shared_.quick_turns.take()};
      return operation.handle(call);
    });
  }

  net::Route records_route() {
    return {.method = "POST",
            .pattern = std::string(Collecting::pattern),
            .admit =
                [this](const net::Request& request) {
                  check_certificate(request);
                  tokens_.authorize_records(request, Collecting::job_of(*shared_.backend.catalog(), request).name);
                },
            .handle =
                [this](const net::Request& request) {
                  return guarded("POST", Collecting::pattern, [&] { return collecting_.handle(request); });
                },
            .most_body_bytes = most_records_bytes};
  }

  net::Route agent_route(const AgentRoutes::Operation& operation) {
    return {.method = operation.method,
            .pattern = operation.pattern,
            .admit =
                [this](const net::Request& request) {
                  check_certificate(request);
                  agents_.admit(request);
                },
            .handle =
                [this, operation](const net::Request& request) {
                  return guarded(operation.method, operation.pattern,
                                 [&] { return agents_.perform(operation, request); });
                },
            .most_body_bytes = operation.most_body_bytes};
  }

  Shared shared_;
  const std::optional<net::TlsFiles> tls_;
  Tokens tokens_;
  Metrics metrics_;
  Collecting collecting_;
  Speakers speakers_{tokens_};
  AgentRoutes agents_;
  SifRoutes sif_;
  net::HttpServer http_;
};

Server::Server(const std::string& address, Backend backend)
    : routes_(std::make_unique<Routes>(address, std::move(backend))) {}

Server::~Server() = default;

std::string Server::url() const { return routes_->url(); }

}  // namespace sluice::api
