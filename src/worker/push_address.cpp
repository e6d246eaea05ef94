#include "worker/push_address.h"

#include "net/http_client.h"
#include "net/inflate.h"
#include "net/signature.h"

namespace sluice::worker {
namespace {

class NeedsTheNetwork : public std::exception {};

const net::SignIn::Caller& caller_that_cannot_wait() {
  static const net::SignIn::Caller caller{
      [](const net::ClientRequest&) -> net::ClientReply { throw NeedsTheNetwork(); }, [] {}};
  return caller;
}

}  // namespace

PushAddress::PushAddress(const zone::Subscriber& agent, net::SocketFence& fence)
    : agent_(agent), fence_(fence), remote_(std::make_shared<net::Remote>(agent.client)) {}

PushAddress::~PushAddress() { end_.request_stop(); }

Milliseconds PushAddress::take_turn() {
  constexpr Milliseconds while_signing_in{10};
  if (signing_in_.valid()) {
    if (signing_in_.wait_for(Milliseconds(0)) != std::future_status::ready) return while_signing_in;
    signing_in_.get();
  }
  try {
    credentials_ = remote_->sign_in.headers(caller_that_cannot_wait());
  } catch (const NeedsTheNetwork&) {
    signing_in_ =
        std::async(std::launch::async, [this] { net::HttpClient(remote_, end_.get_token(), [] {}).sign_in(); });
    return while_signing_in;
  }
  return remote_->throttle.take_turn();
}

void PushAddress::start(net::Transfers& transfers, net::ClientRequest request, const zone::PushRoute& route,
                        const std::string& id) {
  // So soon is a rotated file read.
  if (!resolved_ || resolved_->age.elapsed() > std::chrono::seconds(5)) {
    if (!route.url.empty() && !credentials_->empty()) agent_.client.check_is_private(net::ServerUrl::parse(route.url));
    resolved_ = Resolved{.url = route.url.empty() ? remote_->url().text() : route.url,
                         .secret = agent_.secret.text.empty() ? std::nullopt : std::optional(agent_.secret.resolve()),
                         .setup = remote_->setup()};
    resolved_->setup.fence = &fence_;
  }
  request_ = std::move(request);
  request_.method = "POST";
  request_.url = resolved_->url;
  if (resolved_->secret) net::sign_webhook(request_, id, now(), *resolved_->secret);
  if (route.gzip) {
    request_.body = net::gzip_body(request_.body);
    request_.headers.emplace_back("Content-Encoding", "gzip");
  }
  transfers.start(request_, *credentials_, resolved_->setup);
}

void PushAddress::forget(bool credentials_too) {
  resolved_.reset();
  if (credentials_too) remote_->sign_in.discard(credentials_, caller_that_cannot_wait());
}

}  // namespace sluice::worker
