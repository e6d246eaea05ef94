#include "sif_agent.h"

namespace sluice::test {
namespace {

class SifRequests : public ::testing::Test {
 protected:
  void serve(const std::string& toml = {}) {
    zone.serve(toml + student_agent("Sis") + student_agent("Lib") + student_agent("Bus"));
    sis.provide();
    EXPECT_EQ(lib.join(), "0");
    EXPECT_EQ(bus.join(), "0");
  }

  /// Gives its id.
  std::string ask() {
    EXPECT_EQ(lib.request(), "0");
    return lib.last_id;
  }

  /// The requester's next message must be the zone's last packet, with this error.
  void expect_end(const std::string& id, const std::string& code, const std::string& packet = "1") {
    const std::string response = lib.take();
    EXPECT_EQ(inside(response, "SIF_RequestMsgId"), id);
    EXPECT_EQ(inside(response, "SIF_PacketNumber"), packet);
    EXPECT_EQ(inside(response, "SIF_MorePackets"), "No");
    EXPECT_EQ(code_of(response), code);
  }

  static std::string provision(const std::string& provided, const std::string& requested = {}) {
    return fmt::format(
        "<SIF_ProvideObjects>{}</SIF_ProvideObjects><SIF_SubscribeObjects/><SIF_PublishAddObjects/>"
        "<SIF_PublishChangeObjects/><SIF_PublishDeleteObjects/><SIF_RequestObjects>{}</SIF_RequestObjects>"
        "<SIF_RespondObjects/>",
        provided, requested);
  }

  Installation zone;
  SifAgent sis{zone, "Sis"};
  SifAgent lib{zone, "Lib"};
  SifAgent bus{zone, "Bus"};
};

TEST_F(SifRequests, GoToTheProviderAndComeBackInPackets) {
  serve();
  lib.version = "2.0r1";
  const std::string id = ask();
  EXPECT_EQ(lib.repeat(), "7");
  const std::string request = sis.pull();
  EXPECT_EQ(request, lib.last_sent);
  EXPECT_EQ(bus.respond(id, "Lib", 1, false), "8/10");
  EXPECT_EQ(sis.respond(id, "Lib", 1, true, student("one")), "0");
  EXPECT_EQ(sis.respond(id, "Lib", 2, false, student("two")), "0");
  EXPECT_EQ(sis.repeat(), "7");
  EXPECT_EQ(sis.respond(id, "Lib", 3, false), "8/10");
  EXPECT_EQ(sis.ack(request), "0");
  EXPECT_EQ(sis.pull(), "");
  EXPECT_CONTAINS(lib.take(), "one");
  EXPECT_CONTAINS(lib.take(), "two");
  EXPECT_EQ(lib.pull(), "");

  EXPECT_EQ(lib.request("StudentPersonal", "<SIF_DestinationId>Bus</SIF_DestinationId>"), "0");
  EXPECT_EQ(bus.take(), lib.last_sent);
}

TEST_F(SifRequests, EndAtAWrongPacket) {
  serve();
  std::string id = ask();
  EXPECT_EQ(sis.respond(id, "Bus", 2, true, student(std::string(8192, 'x'))), "8/11");
  expect_end(id, "8/11");
  EXPECT_EQ(sis.respond(id, "Lib", 1, false), "8/10");
  id = ask();
  EXPECT_EQ(sis.respond(id, "Bus", 2, true), "8/14");
  expect_end(id, "8/14");
  id = ask();
  EXPECT_EQ(sis.respond(id, "Lib", 1, true), "0");
  EXPECT_EQ(sis.respond(id, "Lib", 3, true), "8/12");
  lib.take();
  expect_end(id, "8/12", "2");
  lib.asked_versions = "2.4";
  id = ask();
  sis.version = "2.3";
  EXPECT_EQ(sis.respond(id, "Lib", 2, true), "8/13");
  expect_end(id, "8/13");
}

TEST_F(SifRequests, PacketOfJustTheSizeAskedForArrives) {
  serve();
  const std::string id = ask();
  EXPECT_EQ(sis.respond(id, "Lib", 1, true, student("")), "0");
  EXPECT_EQ(sis.respond(id, "Lib", 2, true, student(std::string(8192 - sis.last_sent.size(), 'x'))), "0");
  lib.take();
  EXPECT_EQ(lib.take().size(), 8192U);
}

TEST_F(SifRequests, ThatCannotBeMetAreRefusedAtOnce) {
  serve();
  EXPECT_EQ(lib.request("StudentPersonal", "<SIF_DestinationId>Nobody</SIF_DestinationId>"), "8/4");
  EXPECT_EQ(lib.request("StudentPersonal",
                        "<SIF_Contexts><SIF_Context>A</SIF_Context><SIF_Context>B</SIF_Context></SIF_Contexts>"),
            "12/7");
  EXPECT_EQ((SifAgent{.zone = zone, .name = "Lib", .buffer = 9000}.request()), "8/8");
  EXPECT_EQ((SifAgent{.zone = zone, .name = "Lib", .asked_versions = "2.6"}.request()), "8/7");
  EXPECT_EQ((SifAgent{.zone = zone, .name = "Lib", .encryption = 4}.request()), "10/3");
  const auto extended = [&](const std::string& selected) {
    return lib.send("Request", fmt::format("<SIF_Version>2.*</SIF_Version><SIF_MaxBufferSize>4096</SIF_MaxBufferSize>"
                                           "<SIF_ExtendedQuery><SIF_Select Distinct='false' RowCount='All'>"
                                           "<SIF_Element ObjectName='{}'>@RefId</SIF_Element></SIF_Select>"
                                           "<SIF_From ObjectName='StudentPersonal'/></SIF_ExtendedQuery>",
                                           selected));
  };
  EXPECT_EQ(extended("StudentPersonal"), "8/15");
  EXPECT_EQ(
      sis.send("Provide", objects("StudentPersonal", "<SIF_ExtendedQuerySupport>true</SIF_ExtendedQuerySupport>")),
      "0");
  EXPECT_EQ(extended("StaffPersonal"), "4/5");
  EXPECT_EQ(sis.pull(), "");
  EXPECT_EQ(extended("StudentPersonal"), "0");
}

TEST_F(SifRequests, ObjectHasOneProviderAndProvisionReplacesAll) {
  serve();
  EXPECT_EQ(bus.send("Subscribe", objects("StudentPersonal")), "0");
  EXPECT_EQ(bus.send("Provision", provision(objects("StudentPersonal"))), "6/4");
  EXPECT_EQ(bus.send("Provide", objects("SIF_ZoneStatus")), "6/3");
  EXPECT_EQ(lib.command("GetZoneStatus"), "0");
  EXPECT_CONTAINS(inside(lib.last_answer, "SIF_Subscribers"), "SourceId=\"Bus\"");
  EXPECT_EQ(sis.send("Unprovide", objects("StudentPersonal")), "0");
  EXPECT_EQ(lib.request(), "8/4");
  EXPECT_EQ(bus.send("Provision", provision(objects("StudentPersonal"))), "0");
  EXPECT_EQ(bus.event(student("")), "0");
  EXPECT_EQ(bus.pull(), "");
  EXPECT_EQ(lib.request(), "0");
  EXPECT_EQ(bus.pull(), lib.last_sent);
  EXPECT_EQ(lib.send("Provision", provision("", objects("SIF_ZoneStatus"))), "0");
  EXPECT_EQ(lib.request(), "4/5");
}

TEST_F(SifRequests, ZoneAnswersForItsOwnObjects) {
  serve();
  EXPECT_EQ(lib.request("SIF_ZoneStatus"), "0");
  EXPECT_EQ(lib.repeat(), "7");
  EXPECT_CONTAINS(inside(lib.take(), "SIF_Providers"), "SourceId=\"Sis\"");
  EXPECT_EQ(lib.request("SIF_AgentACL"), "0");
  EXPECT_CONTAINS(inside(lib.take(), "SIF_SubscribeAccess"), "StudentPersonal");
  lib.buffer = 1024;
  EXPECT_EQ(lib.request("SIF_ZoneStatus"), "0");
  const std::string id = lib.last_id;
  expect_end(id, "8/8");
}

TEST_F(SifRequests, EndWhenCancelledOrLeftWithoutAResponder) {
  serve();
  const auto cancel = [](SifAgent& agent, const std::string& id, const std::string& notice) {
    return agent.command("CancelRequests",
                         fmt::format("<SIF_NotificationType>{}</SIF_NotificationType><SIF_RequestMsgIds>"
                                     "<SIF_RequestMsgId>{}</SIF_RequestMsgId></SIF_RequestMsgIds>",
                                     notice, id));
  };
  std::string id = ask();
  EXPECT_EQ(cancel(bus, id, "Standard"), "8/10");
  EXPECT_EQ(cancel(lib, id, "Standard"), "0");
  expect_end(id, "8/18");
  EXPECT_EQ(cancel(lib, id, "Standard"), "0");
  id = ask();
  EXPECT_EQ(cancel(lib, id, "None"), "0");
  EXPECT_EQ(sis.respond(id, "Lib", 1, false), "8/10");
  id = ask();
  EXPECT_EQ(sis.send("Unregister"), "0");
  expect_end(id, "8/4");
}

TEST_F(SifRequests, EndWhenTheResponderRefusesThemOrItsQueueIsPurged) {
  serve();
  std::string id = ask();
  EXPECT_EQ(sis.ack(sis.pull(), "8/7"), "0");
  expect_end(id, "8/1");
  id = ask();
  EXPECT_EQ(zone.sluice("agent purge Sis --queue --yes").exit, 0);
  expect_end(id, "8/17");
}

TEST_F(SifRequests, AskForNoMoreThanTheZoneCarries) {
  serve(student_agent("Small") + "max_buffer = 4096\n");
  for (SifAgent agent : {SifAgent{zone, "Small"}, SifAgent{.zone = zone, .name = "Lib", .buffer = 10'000'000}}) {
    EXPECT_EQ(agent.join(), "0");
    EXPECT_EQ(agent.request(), "0");
    EXPECT_EQ(inside(sis.take(), "SIF_MaxBufferSize"), agent.name == "Small" ? "4096" : "4193280");
  }
}

TEST_F(SifRequests, Expire) {
  serve("[zone]\nrequest_timeout = '1ms'\n");
  const std::string id = ask();
  EXPECT_TRUE(comes_true([&] { return zone.queued("Lib") != 0; }));
  expect_end(id, "8/16");
}

}  // namespace
}  // namespace sluice::test
