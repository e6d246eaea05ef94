#include "connectors/zone/subscriber_agent.h"

#include <utility>

#include "net/http_client.h"
#include "net/remote.h"

namespace sluice::connectors {
namespace {

class SubscriberAgent final : public Agent {
 public:
  explicit SubscriberAgent(config::Section& section) : settings_(zone::Subscriber::read(section)) {}

  [[nodiscard]] std::string check() const override {
    for (const config::SecretText* secret : {&settings_.token, &settings_.secret}) {
      if (!secret->text.empty()) static_cast<void>(secret->resolve());
    }
    net::ClientSettings once = settings_.client;
    if (once.url.empty()) once.url = settings_.pull_from;
    if (once.url.empty()) return "it calls the zone, so there is no connection to try";
    once.attempts = 1;
    const net::ServerUrl url = once.resolve(once.url);
    net::HttpClient client(std::make_shared<net::Remote>(std::move(once)), {}, [] {});
    // Any answer will do, since only a POST means something to it.
    const net::ClientReply reply = client.send({"HEAD", url.text("")});
    if (reply.status == 0) fail("{}: {}", url.origin(), reply.summary());
    return fmt::format("{} answers with HTTP {}", url.origin(), reply.status);
  }

  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& /*section*/) const override {
    fail("a job extracts from a subscriber's topic, through the agent \"zone\"");
  }

  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& /*section*/) const override {
    fail("a job loads into a subscriber's topic, through the agent \"zone\"");
  }

  [[nodiscard]] const zone::Subscriber& settings() const { return settings_; }

 private:
  zone::Subscriber settings_;
};

}  // namespace

AgentType subscriber_type() {
  return {.name = "subscriber",
          .summary = "A system that gets messages from the zone, or publishes to it.",
          .agent_shape = zone::Subscriber::shape(),
          .read = [](config::Section& section) { return std::make_unique<SubscriberAgent>(section); }};
}

const zone::Subscriber* subscriber_of(const Agent* agent) {
  const auto* subscriber = dynamic_cast<const SubscriberAgent*>(agent);
  return subscriber == nullptr ? nullptr : &subscriber->settings();
}

}  // namespace sluice::connectors
