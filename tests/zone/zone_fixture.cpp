#include "zone_fixture.h"

#include <map>

#include "base/text.h"
#include "support/settings.h"

namespace sluice::zone {
namespace {

class SharedStores final : public ::testing::Environment {
 public:
  static test::TestStore& empty(sql::Dialect dialect) {
    test::TestStore& store = all().try_emplace(dialect, dialect).first->second;
    store.wipe();
    return store;
  }

  void TearDown() override { all().clear(); }

 private:
  static std::map<sql::Dialect, test::TestStore>& all() {
    static std::map<sql::Dialect, test::TestStore> stores;
    return stores;
  }
};

[[maybe_unused]] const auto* const shared_stores = ::testing::AddGlobalTestEnvironment(new SharedStores);

}  // namespace

Incoming event(const std::string& topic, int number, const std::string& id) {
  return {.topic = topic, .id = id, .text = fmt::format(R"({{"op":"insert","after":{{"n":{}}}}})", number)};
}

std::string numbers_of(const Packet& packet) {
  Texts numbers;
  for (const Message& message : packet.messages) {
    const std::string_view rest = message.text.substr(message.text.rfind("\"n\":") + 4);
    numbers.emplace_back(rest.substr(0, rest.find_first_of(",}")));
  }
  return join(numbers, " ");
}

ZoneFixture::ZoneFixture() : store(SharedStores::empty(GetParam())) { declare("sis", R"(publish = ["*"])"); }

void ZoneFixture::declare(const std::string& agent, const std::string& toml) {
  (config.subscribers[agent] = test::read_settings(toml, ".", Subscriber::read)).name = agent;
}

Published ZoneFixture::send(const std::string& agent, const std::vector<Incoming>& messages, bool more) {
  return change(publish, config, config.subscribers.at(agent), messages, more);
}

Published ZoneFixture::send_events(const std::string& topic, int first, int end) {
  std::vector<Incoming> messages;
  for (int number = first; number < end; ++number) messages.push_back(event(topic, number));
  return send("sis", messages);
}

Refused::Why ZoneFixture::refusal(const std::string& agent, const std::vector<Incoming>& messages) {
  try {
    send(agent, messages);
  } catch (const Refused& refused) {
    return refused.why();
  }
  fail("it was not refused");
}

void ZoneFixture::ack(const std::string& agent, Position position) {
  change(acknowledge, std::vector<Acknowledgement>{{agent, position}});
}

std::string ZoneFixture::errors() {
  std::string text;
  for (const LogLine& line : database.get(read_errors, "", 100)) text += line.agent + ": " + line.message + "\n";
  return text;
}

}  // namespace sluice::zone
