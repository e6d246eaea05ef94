#include "worker/puller.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/log.h"
#include "base/sleep.h"
#include "formats/encoder.h"
#include "net/http_client.h"
#include "zone/agents.h"
#include "zone/packets.h"

namespace sluice::worker {
namespace {

std::shared_ptr<net::Remote> remote_to_pull_from(const zone::Subscriber& agent) {
  net::ClientSettings settings = agent.client;
  settings.url = agent.pull_from;
  settings.attempts = 1;
  return std::make_shared<net::Remote>(std::move(settings));
}

zone::DecodedPacket packet_in(const net::ClientReply& reply) {
  zone::DecodedPacket packet = zone::decode_packet(reply.body);
  if (packet.messages.empty() || std::ranges::count(packet.messages, "", &zone::Incoming::id) > 0)
    fail("its packet is empty, or has a message with no `id`.");
  return packet;
}

/// Without the times and counts in which two reports of one failure differ.
std::string gist_of(std::string failure) {
  if (failure.find("HTTP ") == std::string::npos) std::erase_if(failure, is_digit);
  return failure;
}

}  // namespace

Puller::Puller(store::Lease& lease, const zone::Config& config, const zone::Subscriber& agent)
    : lease_(lease),
      config_(config),
      agent_(agent),
      remote_(remote_to_pull_from(agent)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void Puller::serve(const std::stop_token& stop) {
  int failures = 0;
  for (Milliseconds wait{}; sleep_unless_stopped(wait, stop);) {
    try {
      try {
        wait = pull_packet(stop);
        failures = 0;
      } catch (const sql::SqlError&) {
        throw;
      } catch (const std::exception& error) {
        if (stop.stop_requested()) return;
        wait = agent_.client.wait_after(++failures);
        note_health(fmt::format("cannot pull from the other zone: {}", error.what()));
      }
    } catch (const store::LeaseLost&) {
      return;
    } catch (const std::exception& error) {
      log::write(log::Level::warning, fmt::format("cannot pull for {}: {}", agent_.name, error.what()));
      wait = agent_.client.wait_after(++failures);
    }
  }
}

Milliseconds Puller::pull_packet(const std::stop_token& stop) {
  constexpr std::chrono::seconds rest{1};
  if (!lease_.database().get(zone::find_agent, agent_.name).enabled) return rest;
  const Milliseconds wait = std::min<Milliseconds>(std::chrono::seconds(20), agent_.client.timeout / 2);
  const Stopwatch watch;
  const net::ClientReply reply = call({.is_read = true}, fmt::format("/messages?wait={}ms", wait.count()), stop);
  if (reply.status == 204) {
    note_health("");
    return watch.elapsed() < wait / 2 ? rest : Milliseconds(0);
  }
  const zone::DecodedPacket packet = packet_in(reply);
  bool is_stored = false;
  lease_.write([&](const store::Fenced& fenced) {
    is_stored = zone::lock_agent(fenced.connection(), agent_.name).enabled;
    if (is_stored) zone::publish(fenced.connection(), config_, agent_, packet.messages, packet.more);
  });
  if (!is_stored) return rest;
  call({.method = "POST",
        .headers = {{"Content-Type", "application/json"}},
        .body = fmt::format(R"({{"id":{}}})", formats::json_string(packet.messages.back().id))},
       "/ack", stop);
  note_health("");
  return {};
}

net::ClientReply Puller::call(net::ClientRequest request, const std::string& path, const std::stop_token& stop) {
  request.url = remote_->url().text(path);
  net::ClientReply reply = net::HttpClient(remote_, stop, [] {}).send(std::move(request));
  if (!reply.is_success()) throw Error(reply.summary());
  if (!reply.failure.empty()) throw Error(reply.failure);
  return reply;
}

void Puller::note_health(const std::string& failure) {
  const bool is_same = since_noting_ && noted_ == gist_of(failure);
  if (is_same && (!failure.empty() || since_noting_->elapsed() < std::chrono::seconds(10))) return;
  lease_.write([&](const store::Fenced& fenced) {
    failure.empty() ? zone::note_contact(fenced.connection(), agent_.name)
                    : zone::note_failure(fenced.connection(), agent_.name, failure);
  });
  if (!failure.empty()) log::write(log::Level::warning, failure, {.agent = agent_.name});
  noted_ = gist_of(failure);
  since_noting_.emplace();
}

}  // namespace sluice::worker
