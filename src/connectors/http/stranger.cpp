#include "connectors/http/stranger.h"

#include "net/http_client.h"

namespace sluice::connectors::http {

net::ClientReply Strangers::get(const net::ServerUrl& address, const decltype(net::ClientRequest::stream)& stream) {
  if (!latest_ || latest_->url().origin() != address.origin()) {
    net::ClientSettings settings = agent_;
    settings.url = config::Text(address.origin());
    settings.auth = net::AuthSettings();
    settings.headers.clear();
    settings.client_certificate = settings.client_key = config::Text();
    latest_ = std::make_shared<net::Remote>(std::move(settings));
  }
  return within("it leads to another host, port or scheme, which gets no credentials", [&] {
    net::ClientReply reply =
        net::HttpClient(latest_, stop_, [] {}).send({.url = address.text(), .is_read = true, .stream = stream});
    if (!reply.is_success()) fail("{} answers with {}", address.origin(), reply.summary());
    return reply;
  });
}

}  // namespace sluice::connectors::http
