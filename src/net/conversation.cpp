#include "net/conversation.h"

#include "base/log.h"
#include "base/text.h"
#include "net/inflate.h"

namespace sluice::net {

Conversation::Conversation(const Site& site, Clients::Seat& seat, Connection& connection, std::string remote_address)
    : site_(site),
      seat_(seat),
      connection_(connection),
      remote_address_(std::move(remote_address)),
      codec_(connection, site.limits.write_time, site.limits.idle_time) {}

void Conversation::hold() {
  constexpr std::chrono::seconds parting_time{2};
  connection_.set_deadline(site_.limits.head_time);
  while (!connection_.peek().empty()) {
    const bool goes_on = serve_request();
    seat_.rest();
    if (!goes_on) {
      connection_.set_deadline(parting_time);
      break;
    }
    connection_.set_deadline(site_.limits.idle_time);
  }
  connection_.finish();
}

bool Conversation::serve_request() {
  Request request{.remote_address = remote_address_,
                  .has_certificate = connection_.has_certificate(),
                  .pause = [this](Milliseconds time) { return connection_.pause(time); }};
  Framing framing;
  try {
    connection_.set_deadline(site_.limits.head_time);
    framing = read_head(connection_, request);
  } catch (const Refusal& refusal) {
    return codec_.exchange(request.method, {}, [&](const auto&) { return Codec::Reply{reply_to(refusal, request)}; });
  }

  return codec_.exchange(request.method, framing, [&](const Codec::ReadBody& read) {
    Response response;
    // A body that is left unread would be taken for the next request.
    bool is_body_left = framing.has_body();
    const Route* route = nullptr;
    try {
      route = &site_.router.find(request);
      admit(*route, request, framing);
      if (is_body_left) request.body = receive_body(framing, route->most_body_bytes, read);
      is_body_left = false;
      response = checked_stream(route->handle(request), request);
    } catch (const Refusal& refusal) {
      response = reply_to(refusal, request);
      if (route != nullptr && route->answer_refusal) response = route->answer_refusal(refusal).value_or(response);
    } catch (const std::exception& error) {
      response = reply_to(error, request);
    }
    if (log::is_wanted(log::Level::debug)) {
      log::write(log::Level::debug, fmt::format("HTTP {} for {} {} from {}", response.status, request.method,
                                                quoted_value(request.path), remote_address_));
    }
    return Codec::Reply{std::move(response), framing.keep_alive && !is_body_left && !site_.stop.stop_requested()};
  });
}

void Conversation::admit(const Route& route, Request& request, const Framing& framing) {
  if (route.admit) route.admit(request);
  if (framing.length > route.most_body_bytes || (framing.chunked && route.most_body_bytes == 0))
    refuse_large_body(route.most_body_bytes);
  if (!route.is_probe && !seat_.try_occupy())
    throw Refusal::for_now("the server has too many requests in progress. Try again.");
}

std::string Conversation::receive_body(const Framing& framing, size_t most, const Codec::ReadBody& read) {
  connection_.set_deadline(site_.limits.body_time);
  if (framing.expects_continue && !connection_.write("HTTP/1.1 100 Continue\r\n\r\n"))
    refuse(408, "the client is not reading.");
  std::string body = read(most);
  if (!framing.compressed) return body;
  // The library would inflate it too, but takes a stream that is cut short for a whole one.
  std::optional<std::string> inflated = inflate_body(body, most);
  if (!inflated) refuse_large_body(most);
  return std::move(*inflated);
}

Response Conversation::checked_stream(Response response, const Request& request) const {
  if (!response.stream) return response;
  if (request.is_http_1_0) refuse(505, "this reply needs HTTP/1.1, which can tell a whole one from a cut one.");
  response.stream = [stream = std::move(response.stream), stop = site_.stop](const Write& write) {
    stream([&](std::string_view bytes) {
      if (stop.stop_requested()) fail("the server is stopping");
      write(bytes);
    });
  };
  return response;
}

Response Conversation::reply_to(const std::exception& error, const Request& request) const {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error))
    return {.status = refusal->status(), .body = site_.error_body(refusal->what()), .headers = refusal->headers()};
  log::write(log::Level::error,
             fmt::format("HTTP {} {} failed: {}", request.method, quoted_value(request.path), error.what()));
  return {.status = 500, .body = site_.error_body("the request failed. The server's log says why.")};
}

}  // namespace sluice::net
