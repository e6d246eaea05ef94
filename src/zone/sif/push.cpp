#include "zone/sif/push.h"

#include <algorithm>

#include "net/inflate.h"
#include "zone/sif/outgoing.h"

namespace sluice::zone::sif {
namespace {

/// All push agents share a thread, and a true SIF_Ack is short.
constexpr size_t most_ack_bytes = size_t{256} << 10;

AgentAck read_ack(const net::ClientReply& reply) {
  const std::optional<std::string> body =
      reply.body.starts_with("\x1F\x8B") ? net::inflate_body(reply.body, most_ack_bytes) : std::optional(reply.body);
  if (!body || body->size() > most_ack_bytes) fail("it is too long");
  return AgentAck(read_xml(*body, Keep::envelope).root.need("SIF_Ack"));
}

class SifLanguage final : public PushLanguage {
 public:
  SifLanguage(const Config& config, const Subscriber& agent, Registration registration)
      : config_(config), agent_(agent), registration_(std::move(registration)) {}

  [[nodiscard]] bool is_one_at_a_time() const override { return true; }

  [[nodiscard]] net::ClientRequest encode(std::span<const Message> packet, bool /*more*/) const override {
    return {.headers = {{"Content-Type", std::string(content_type)}},
            .body = prepare(config_, agent_, registration_, packet.front()).text};
  }

  [[nodiscard]] Verdict judge(std::span<const Message> packet, const net::ClientReply& reply) const override {
    if (!reply.failure.empty()) return {Verdict::Kind::retry, reply.failure};
    if (!reply.is_success()) return {Verdict::Kind::retry, reply.summary()};
    try {
      return verdict_on(packet.front(), read_ack(reply));
    } catch (const Error& error) {
      return {Verdict::Kind::retry, fmt::format("its reply is no SIF_Ack: {}", error.what())};
    }
  }

 private:
  [[nodiscard]] Verdict verdict_on(const Message& message, const AgentAck& ack) const {
    if (ack.asks_for_it_again()) return {Verdict::Kind::retry, ack.summary()};
    // An agent that cannot read a message cannot name it.
    if (ack.id != Label::of(config_, message).id && !(ack.error && ack.id.empty()))
      return {Verdict::Kind::retry, "its SIF_Ack names another message"};
    if (ack.error) return {Verdict::Kind::refused, ack.summary()};
    switch (ack.status) {
      case Status::success:
      case Status::immediate:
      case Status::duplicate: return {};
      case Status::intermediate:
        if (message.kind == MessageKind::event) return {Verdict::Kind::blocked, ack.summary()};
        return {Verdict::Kind::refused, "it asked to block, which only an event can"};
      default: return {Verdict::Kind::retry, ack.summary()};
    }
  }

  const Config& config_;
  const Subscriber& agent_;
  const Registration registration_;
};

class HeedfulLanguage final : public PushLanguage {
 public:
  HeedfulLanguage(const Config& config, std::unique_ptr<PushLanguage> language, std::function<bool()> is_encrypted)
      : config_(config), language_(std::move(language)), is_encrypted_(std::move(is_encrypted)) {}

  [[nodiscard]] bool is_one_at_a_time() const override { return language_->is_one_at_a_time(); }

  [[nodiscard]] net::ClientRequest encode(std::span<const Message> packet, bool more) const override {
    const auto asks = [&](const Message& message) {
      return !message.label.empty() && Label::of(config_, message).security.encryption > 0;
    };
    if (std::ranges::any_of(packet, asks) && !is_encrypted_())
      fail("it is a SIF message that asks for encryption, and this agent's channel has no TLS");
    return language_->encode(packet, more);
  }

  [[nodiscard]] Verdict judge(std::span<const Message> packet, const net::ClientReply& reply) const override {
    return language_->judge(packet, reply);
  }

 private:
  const Config& config_;
  const std::unique_ptr<PushLanguage> language_;
  const std::function<bool()> is_encrypted_;
};

std::optional<PushRoute> registered_route(const Config& config, const Subscriber& agent, const AgentState& state) {
  std::optional<Registration> registration = Registration::of(state);
  if (!registration || !registration->is_pushed_to) return std::nullopt;
  // A `url` in the config overrules the agent's own.
  const bool is_configured = !agent.client.url.empty();
  return PushRoute{.url = is_configured ? "" : registration->url,
                   .max_buffer = registration->buffer_for(agent),
                   .gzip = registration->takes_gzip && (agent.gzip || !registration->takes_plain),
                   .language = std::make_unique<SifLanguage>(config, agent, *registration)};
}

}  // namespace

std::optional<PushRoute> push_route(const Config& config, const Subscriber& agent, const AgentState& state) {
  std::optional<PushRoute> route =
      agent.speaks_sif() ? registered_route(config, agent, state) : zone::push_route(config, agent);
  // A SIF agent's channel is known from its registration, but the config's `url` may have changed since.
  if (route && route->url.empty()) {
    route->language = heeding_encryption(config, std::move(route->language),
                                         [&agent] { return agent.client.resolve(agent.client.url).scheme == "https"; });
  }
  return route;
}

std::unique_ptr<PushLanguage> heeding_encryption(const Config& config, std::unique_ptr<PushLanguage> language,
                                                 std::function<bool()> is_encrypted) {
  return std::make_unique<HeedfulLanguage>(config, std::move(language), std::move(is_encrypted));
}

}  // namespace sluice::zone::sif
