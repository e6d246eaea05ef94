#include "api/polling.h"

#include <algorithm>

#include "net/inflate.h"
#include "zone/packets.h"
#include "zone/queue.h"
#include "zone/set_aside.h"
#include "zone/sif/push.h"

namespace sluice::api {

net::Response Polling::poll(const net::Request& request, const std::shared_ptr<const job::Catalog>& catalog,
                            const zone::Subscriber& agent, size_t most, Milliseconds wait,
                            const std::function<void()>& on_read) {
  const std::shared_ptr<Reading> reading = readings_.of(backend_.store, catalog);
  for (const Stopwatch watch;;) {
    const zone::Packet packet = hand_out(*reading, agent, most);
    on_read();
    if (!packet.messages.empty()) {
      if (std::optional<net::Response> response = respond(request, *catalog->zone, agent, packet)) return *response;
      continue;
    }
    do {
      const Milliseconds left = wait - watch.elapsed();
      // A new config may have taken the caller's right away.
      if (left.count() <= 0 || !request.pause(std::min(left, zone::Watch::interval)) || backend_.catalog() != catalog)
        return {.status = 204};
    } while (!has_news(agent, packet));
  }
}

zone::Packet Polling::hand_out(Reading& reading, const zone::Subscriber& agent, size_t most) {
  const Turns::Turn turn = turns_.take();
  try {
    return reading.reader.hand_out(agent.name, {most, static_cast<size_t>(agent.max_buffer)});
  } catch (const sql::SqlError&) {
    throw;
  } catch (const Error& error) {
    backend_.store.transact([&](sql::Connection& writing) { zone::note_failure(writing, agent.name, error.what()); });
    throw net::Refusal::for_now("the agent's queue cannot be read. `sluice agent show` says why.");
  }
}

std::optional<net::Response> Polling::respond(const net::Request& request, const zone::Config& config,
                                              const zone::Subscriber& agent, const zone::Packet& packet) {
  const auto language = zone::sif::heeding_encryption(config, zone::plain_language(config, agent), [&] {
    return backend_.catalog()->api.tls || net::value_of(request.headers, "x-forwarded-proto") == "https";
  });
  zone::EncodedPacket encoded = zone::encode_packet(*language, packet.messages, agent.max_buffer);
  if (encoded.count == 0) {
    const Turns::Turn turn = turns_.take();
    backend_.store.transact([&](sql::Connection& transaction) {
      zone::set_aside(transaction, agent.name, packet.messages.front(), encoded.fault);
    });
    return std::nullopt;
  }
  const net::Headers& headers = encoded.request.headers;
  net::Response response{.body = std::move(encoded.request.body), .headers = {headers.begin(), headers.end()}};
  response.content_type = response.headers.extract("Content-Type").mapped();
  if (agent.gzip && net::accepts_gzip(request)) {
    response.body = net::gzip_body(response.body);
    response.headers["Content-Encoding"] = "gzip";
  }
  return response;
}

bool Polling::has_news(const zone::Subscriber& agent, const zone::Packet& last) {
  const zone::Watch::States states = watch_.states();
  const zone::AgentState* state = zone::state_in(states, agent.name);
  return state != nullptr && state->has_news(last.through);
}

}  // namespace sluice::api
