#include <deque>
#include <mutex>

#include "sif_agent.h"
#include "support/http/certificates.h"

namespace sluice::test {
namespace {

class SifEvents : public ::testing::Test {
 protected:
  void SetUp() override {
    zone.serve(student_agent("Sis") + student_agent("Lib") + "gzip = true\n" + sif_agent("Bus") +
               "subscribe = ['StudentPersonal', 'StudentPersonal:Summer', 'SIF_LogEntry']\npublish = ['*']\n");
    sis.provide();
  }

  /// Gives the message.
  std::string publish(const std::string& content = {}) {
    EXPECT_EQ(sis.event(student(content)), "0");
    return sis.last_sent;
  }

  Installation zone;
  SifAgent sis{zone, "Sis"};
  SifAgent lib{zone, "Lib"};
  SifAgent bus{zone, "Bus"};
};

TEST_F(SifEvents, ComeUnchangedInOrderAndOnceEach) {
  publish("before it subscribed");
  lib.subscribe();
  const std::string first = publish("Zoë");
  EXPECT_EQ(sis.repeat(), "7");
  const std::string second = publish();
  EXPECT_EQ(lib.ack(first), "12/6");
  EXPECT_EQ(lib.pull(), first);
  EXPECT_EQ(lib.ack(second), "12/6");
  EXPECT_EQ(lib.ack(first, "8"), "0");
  EXPECT_EQ(lib.ack(first, "10/1"), "0");
  EXPECT_EQ(lib.ack(first, "9"), "12/5");
  EXPECT_EQ(lib.take(), first);
  EXPECT_EQ(lib.send("Unsubscribe", objects("StudentPersonal")), "0");
  publish("after it left");
  EXPECT_EQ(lib.pull(), second);
  EXPECT_EQ(lib.ack(second, "9/1"), "0");
  EXPECT_EQ(lib.pull(), "");
}

TEST_F(SifEvents, QueueOutlastsRegisteringAgainButNotUnregistering) {
  lib.subscribe();
  const std::string event = publish();
  EXPECT_EQ(lib.command("Sleep"), "0");
  EXPECT_EQ(sis.command("GetZoneStatus"), "0");
  EXPECT_CONTAINS(sis.last_answer, "<SIF_Sleeping>Yes");
  EXPECT_EQ(lib.pull(), event);
  EXPECT_EQ(lib.join(), "0");
  EXPECT_EQ(lib.pull(), event);
  EXPECT_EQ(lib.send("Unregister"), "0");
  EXPECT_EQ(lib.command("GetMessage"), "4/9");
  EXPECT_EQ(lib.join(), "0");
  publish();
  EXPECT_EQ(lib.pull(), "");
}

TEST_F(SifEvents, GoByDestinationAndContext) {
  lib.subscribe();
  EXPECT_EQ(bus.join(), "0");
  const std::string summer = "<SIF_Contexts><SIF_Context>Summer</SIF_Context></SIF_Contexts>";
  EXPECT_EQ(bus.send("Subscribe", objects("StudentPersonal", summer)), "0");
  EXPECT_EQ(sis.event(student(""), "Add", summer), "4/10");
  EXPECT_EQ(bus.event(student(""), "Add", "<SIF_Contexts><SIF_Context>Winter</SIF_Context></SIF_Contexts>"), "12/4");
  EXPECT_EQ(bus.event(student("summer"), "Add", summer), "0");
  EXPECT_EQ(sis.event(student("addressed"), "Add", "<SIF_DestinationId>Bus</SIF_DestinationId>"), "0");
  EXPECT_EQ(sis.event(student(""), "Add", "<SIF_DestinationId>Nobody</SIF_DestinationId>"), "9/3");
  EXPECT_CONTAINS(bus.take(), "summer");
  EXPECT_CONTAINS(bus.take(), "addressed");
  EXPECT_EQ(lib.pull(), "");
}

TEST_F(SifEvents, ThatAnAgentCannotTakeAreSetAside) {
  lib.buffer = 2048;
  lib.subscribe();
  EXPECT_EQ(bus.join(), "0");
  EXPECT_EQ(bus.send("Subscribe", objects("SIF_LogEntry")), "0");
  const std::string large = publish(std::string(1100, 'x'));
  sis.encryption = 4;
  publish("secure");
  sis.encryption = 0;
  sis.version = "2.5";
  publish("newer");
  sis.version = "2.0r1";
  sis.space = "http://www.sifinfo.org/uk/infrastructure/2.x";
  publish("British");
  sis.space = lib.space;
  const std::string older = publish("older");
  EXPECT_EQ(lib.take(), older);
  EXPECT_EQ(lib.pull(), "");
  const auto store = sql::open_sqlite(zone.folder / ".sluice/state.db", {});
  EXPECT_EQ(query(*store, "SELECT COUNT(*) FROM sluice_set_aside"), Table{{"4"}});
  EXPECT_EQ(inside(inside(bus.pull(), "SIF_OriginalHeader"), "SIF_MsgId"), inside(large, "SIF_MsgId"));
  for (const char* code : {"4/2", "4/3", "4/4", "4/4"}) EXPECT_EQ(code_of(bus.take()), code);
  EXPECT_EQ(bus.pull(), "");
}

TEST_F(SifEvents, BlockFreezesEventsWhileResponsesPass) {
  lib.subscribe();
  const std::string first = publish();
  const std::string second = publish();
  EXPECT_EQ(lib.pull(), first);
  EXPECT_EQ(lib.ack(first, "3"), "13/4");
  EXPECT_EQ(lib.ack(first, "2"), "0");
  EXPECT_EQ(lib.pull(), "");
  EXPECT_EQ(lib.request(), "0");
  EXPECT_EQ(sis.respond(lib.last_id, "Lib", 1, false), "0");
  const std::string response = lib.pull();
  EXPECT_EQ(response, sis.last_sent);
  EXPECT_EQ(lib.ack(response, "2"), "13/2");
  EXPECT_EQ(lib.ack(response), "0");
  EXPECT_EQ(lib.ack(second, "3"), "13/4");
  EXPECT_EQ(lib.ack(first), "13/3");
  EXPECT_EQ(lib.pull(), "");
  EXPECT_EQ(lib.ack(first, "3"), "0");

  EXPECT_EQ(lib.pull(), second);
  EXPECT_EQ(lib.ack(second, "2"), "0");
  EXPECT_EQ(lib.command("Wakeup"), "0");
  EXPECT_EQ(lib.take(), second);
}

TEST(SifSecurity, EventThatAsksForEncryptionGoesOnlyOverTls) {
  WebService secure(true);
  WebService plain;
  Installation zone;
  for (WebService* service : {&secure, &plain}) {
    service->answer([&](const net::Request& request) {
      return net::Response{.body = SifAgent{zone, "Any"}.ack_of(request.body, "1")};
    });
  }
  // The config's `url` overrules the one that an agent registers.
  zone.serve(
      fmt::format("[api.tls]\ncertificate = '{}'\nkey = '{}'\n", tls_file("server.pem"), tls_file("server.key")) +
      student_agent("Sis") + student_agent("Plain") + student_agent("Secure") +
      fmt::format("url = '{}'\nca = '{}'\n", secure.url(), tls_file("ca.pem")));
  SifAgent sis{.zone = zone, .name = "Sis", .encryption = 4};
  sis.subscribe();
  SifAgent{zone, "Plain"}.subscribe(plain.url());
  SifAgent{zone, "Secure"}.subscribe(plain.url());
  EXPECT_EQ(sis.event(student("guarded")), "0");
  sis.encryption = 0;
  EXPECT_EQ(sis.event(student("open")), "0");
  EXPECT_CONTAINS(sis.pull(), "guarded");
  ASSERT_TRUE(comes_true([&] { return secure.requests().size() == 2 && plain.requests().size() == 1; }));
  EXPECT_CONTAINS(secure.requests().at(0).body, "guarded");
  EXPECT_CONTAINS(plain.requests().at(0).body, "open");
}

TEST(SifSecurity, JsonSubscriberGetsNoSuchEventInTheClear) {
  WebService plain;
  plain.answer([](const net::Request&) { return net::Response(); });
  Installation zone;
  const std::string topics = "subscribe = ['StudentPersonal']\n";
  zone.serve(student_agent("Sis") + subscriber("pulls") + topics + subscriber("pushed") + topics +
             fmt::format("url = '{}'\n", plain.url()));
  SifAgent sis{.zone = zone, .name = "Sis", .encryption = 4};
  EXPECT_EQ(sis.join(), "0");
  EXPECT_EQ(sis.event(student("guarded")), "0");
  sis.encryption = 0;
  EXPECT_EQ(sis.event(student("open")), "0");
  const std::string pulled = zone.get("pulls", "messages").body;
  ASSERT_TRUE(comes_true([&] { return !plain.requests().empty(); }));
  for (const std::string& packet : {pulled, plain.requests().at(0).body}) {
    EXPECT_CONTAINS(packet, "open");
    EXPECT_LACKS(packet, "guarded");
  }
}

class SifPush : public SifEvents {
 protected:
  /// Its answers, in order. After those it answers 1.
  void listen(const std::deque<std::string>& answers, const std::string& properties = {}) {
    answers_ = answers;
    service.answer([this](const net::Request& request) -> net::Response {
      const std::lock_guard lock(mutex_);
      std::string answer = answers_.empty() ? "1" : answers_.front();
      if (!answers_.empty()) answers_.pop_front();
      if (answer == "down") return {.status = 503};
      if (answer == "nonsense") return {.body = "<html/>"};
      SifAgent speaker{zone, "Lib"};
      if (answer == "other") return {.body = speaker.ack_of(speaker.compose("Event", ""), "1")};
      if (answer == "early") {
        EXPECT_EQ(speaker.ack(request.body, "3"), "0");
        answer = "2";
      }
      return {.body = speaker.ack_of(request.body, answer)};
    });
    lib.subscribe(service.url() + "/zone/Z/", properties);
  }

  void expect_pushes(const Texts& wanted) {
    comes_true([&] { return service.requests().size() >= wanted.size(); });
    Texts bodies;
    for (const net::Request& request : service.requests()) bodies.push_back(request.body);
    EXPECT_EQ(bodies, wanted);
  }

 private:
  std::mutex mutex_;
  std::deque<std::string> answers_;

 protected:
  WebService service;
};

TEST_F(SifPush, RepeatsAMessageUntilTheAgentTakesOrRefusesIt) {
  listen({"down", "nonsense", "other", "8", "10/1", "7", "9/1"});
  EXPECT_EQ(bus.join(), "0");
  EXPECT_EQ(bus.send("Subscribe", objects("SIF_LogEntry")), "0");
  const std::string first = publish();
  const std::string second = publish();
  const std::string third = publish();
  expect_pushes({first, first, first, first, first, first, second, third});
  const net::Fields headers = service.requests().at(0).headers;
  EXPECT_EQ(headers.at("content-type"), R"(application/xml;charset="utf-8")");
  EXPECT_EQ(net::value_of(headers, "content-encoding"), "gzip");
  EXPECT_EQ(lib.command("GetMessage"), "5/9");
  EXPECT_CONTAINS(zone.log(), "category 9, code 1");
  EXPECT_LACKS(zone.log(), "a private word");
  EXPECT_CONTAINS(inside(bus.pull(), "SIF_OriginalHeader"), inside(second, "SIF_MsgId"));
}

TEST_F(SifPush, WaitsWhileTheAgentSleepsOrBlocks) {
  listen({"2", "1", "early"},
         "<SIF_Property><SIF_Name>Accept-Encoding</SIF_Name><SIF_Value>identity</SIF_Value></SIF_Property>");
  EXPECT_EQ(lib.command("Sleep"), "0");
  const std::string first = publish();
  const std::string second = publish();
  const std::string third = publish();
  EXPECT_EQ(lib.request(), "0");
  EXPECT_EQ(sis.respond(lib.last_id, "Lib", 1, false), "0");
  const std::string response = sis.last_sent;
  expect_pushes({});
  EXPECT_EQ(lib.command("Wakeup"), "0");
  expect_pushes({first, response});
  EXPECT_EQ(lib.ack(first), "13/3");
  EXPECT_EQ(lib.ack(second, "3"), "13/4");
  EXPECT_EQ(lib.ack(first, "3"), "0");
  expect_pushes({first, response, second, third});
  EXPECT_FALSE(service.requests().at(0).headers.contains("content-encoding"));
}

}  // namespace
}  // namespace sluice::test
