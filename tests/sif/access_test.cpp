#include <utility>
#include <vector>

#include "base/text.h"
#include "net/inflate.h"
#include "sif_agent.h"

namespace sluice::test {
namespace {

TEST(SifAccess, AgentWithNoCredentialsSpeaksOnlyFromThisMachine) {
  Installation zone;
  zone.serve("[zone]\ntrusted_proxies = ['127.0.0.1']\n" + student_agent("Lib"));
  SifAgent agent{zone, "Lib"};
  for (const char* header :
       {"X-Forwarded-For: 192.0.2.7", "X-Forwarded-For: 127.0.0.1", "Origin: http://example.org"}) {
    agent.http_headers = fmt::format("{}\r\n", header);
    EXPECT_EQ(agent.join(), "4/2") << header;
  }
  agent.http_headers = "";
  EXPECT_EQ(agent.command("Ping"), "4/9");
  EXPECT_EQ(agent.join(), "0");
  EXPECT_EQ(agent.command("Ping"), "0");
  EXPECT_EQ((SifAgent{zone, "lib"}.join()), "4/2");
  EXPECT_EQ((SifAgent{zone, "sis"}.join()), "4/2");
}

TEST(SifAccess, TokenAndAddressKeepAQueueToItsAgent) {
  Installation zone;
  zone.serve("[zone]\ntrusted_proxies = ['127.0.0.1']\n" + student_agent("one") +
             fmt::format("source_id = 'Library 1'\ntoken = '{}'\n", token_of("one")) + student_agent("Far") +
             "allow_from = ['192.0.2.0/24']\n" + student_agent("Near"));
  SifAgent one{.zone = zone, .name = "Library 1", .target = "/sif?token=" + token_of("one")};
  SifAgent far{.zone = zone, .name = "Far", .http_headers = "X-Forwarded-For: 192.0.2.7\r\n"};
  SifAgent near{zone, "Near"};
  one.subscribe();
  EXPECT_EQ(far.join(), "0");
  EXPECT_EQ(near.join(), "0");
  EXPECT_EQ(far.event(student("")), "0");
  const std::string event = one.pull();

  for (const auto& [own, other] : {std::pair{&far, "Library 1"}, std::pair{&near, "Library 1"}, std::pair{&near, "Far"},
                                   std::pair{&one, "Far"}, std::pair{&one, "Near"}, std::pair{&far, "Near"}}) {
    SifAgent impostor = *own;
    impostor.name = other;
    EXPECT_EQ(impostor.command("GetMessage"), "4/9") << own->name << " as " << other;
    EXPECT_EQ(impostor.ack(event), "4/9");
    EXPECT_EQ(impostor.send("Unregister"), "4/9");
    EXPECT_EQ(own->ack(event, own == &one ? "8" : "1"), own == &one ? "0" : "12/6");
  }
  EXPECT_EQ(one.take(), event);
  EXPECT_LACKS(zone.log(), token_of("one"));
}

TEST(SifAccess, AddressThatAgentsShareStandsForNoneOfThem) {
  Installation zone;
  zone.serve("[zone]\ntrusted_proxies = ['127.0.0.1']\n" + sif_agent("Range") + "allow_from = ['192.0.2.0/24']\n" +
             sif_agent("Host") + "allow_from = ['192.0.2.7', '192.0.2.8']\n" +
             "[agents.json]\ntype = 'subscriber'\nallow_from = ['192.0.2.8']\n");
  const auto join = [&](const std::string& name, int host) {
    return SifAgent{.zone = zone, .name = name, .http_headers = fmt::format("X-Forwarded-For: 192.0.2.{}\r\n", host)}
        .join();
  };
  EXPECT_EQ(join("Range", 6) + " " + join("Host", 7), "0 0");
  EXPECT_EQ(join("Range", 7) + " " + join("Host", 8), "4/2 4/2");
  EXPECT_EQ(zone.get("json", "messages?wait=0", "X-Forwarded-For: 192.0.2.8\r\n").status, 403);
  EXPECT_CONTAINS(zone.log(), "so it needs a `token`");
}

TEST(SifAccess, ThisMachinesAddressLetsInNoProxyBrowserOrOtherToken) {
  Installation zone;
  zone.serve(sif_agent("Lib") + "allow_from = ['127.0.0.1']\n" + sif_agent("Bus") + "allow_from = ['127.0.0.1']\n");
  for (const std::string& header :
       {std::string("X-Forwarded-For: 192.0.2.7"), std::string("Origin: http://example.org"),
        "Authorization: Bearer " + token_of("sis")})
    EXPECT_EQ((SifAgent{.zone = zone, .name = "Lib", .http_headers = header + "\r\n"}.join()), "4/2") << header;
  EXPECT_EQ((SifAgent{zone, "Lib"}.join("http://0.0.0.0:1/zone/Z/")), "0");
  SifAgent bus{zone, "Bus"};
  // The resolver takes this host for 127.0.0.2, as it may the machine's name for another of its addresses.
  EXPECT_EQ(bus.join("http://2130706434:1/"), "0");
  const std::string from_nginx =
      fmt::format("POST /sif HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}", bus.last_sent.size(), bus.last_sent);
  EXPECT_EQ(code_of(HttpClient(zone.url()).exchange(from_nginx).body), "4/2");
}

TEST(SifAccess, OperatorSeesHowAnAgentHasJoinedAndWhatItWasRefused) {
  Installation zone;
  zone.serve(sif_agent("Lib"));
  SifAgent agent{zone, "Lib"};
  EXPECT_EQ(agent.join(), "0");
  EXPECT_EQ(agent.event(student("")), "4/10");
  EXPECT_EQ(agent.event(student("")), "4/10");
  const Ended shown = zone.sluice("agent show Lib --json");
  EXPECT_EQ(shown.json("/source_id") + " " + shown.json("/mode"), "Lib pull");
  EXPECT_CONTAINS(shown.json("/errors/0/message"), "its SIF_Event was refused with 4/10");
  EXPECT_EQ(shown.out.find("was refused"), shown.out.rfind("was refused"));
}

TEST(SifAccess, RightsComeFromTheConfig) {
  Installation zone;
  zone.serve(sif_agent("Lib") + "subscribe = ['Staff*']\npublish = [{topic = 'StudentPersonal', ops = ['insert']}]\n" +
             student_agent("Shy") + "provide = []\nrequest = []\n");
  SifAgent agent{zone, "Lib"};
  ASSERT_EQ(agent.join(), "0");
  const std::string acl = inside(agent.last_answer, "SIF_AgentACL");
  EXPECT_CONTAINS(inside(acl, "SIF_SubscribeAccess"), "\"StaffPersonal\"><SIF_Contexts><SIF_Context>SIF_Default<");
  EXPECT_CONTAINS(inside(acl, "SIF_RequestAccess"), "StaffAssignment");
  EXPECT_CONTAINS(inside(acl, "SIF_PublishAddAccess"), "StudentPersonal");
  EXPECT_CONTAINS(acl, "<SIF_PublishChangeAccess/>");
  EXPECT_EQ(agent.command("GetAgentACL"), "0");
  EXPECT_EQ(inside(agent.last_answer, "SIF_AgentACL"), acl);

  EXPECT_EQ(agent.event(student("")), "0");
  EXPECT_EQ(agent.event(student(""), "Change"), "4/11");
  EXPECT_EQ(agent.event(student(""), "Delete"), "4/12");
  EXPECT_EQ(agent.event("<StaffPersonal/>"), "9/3");
  EXPECT_EQ(agent.send("Provide", objects("StudentPersonal")), "4/3");
  EXPECT_EQ(agent.send("Subscribe", objects("StaffPersonal") + objects("StudentPersonal")), "4/4");
  EXPECT_EQ(agent.send("Subscribe", objects("Staff Personal")), "7/3");
  EXPECT_EQ(agent.request(), "4/5");
  EXPECT_EQ(agent.command("GetZoneStatus"), "0");
  EXPECT_CONTAINS(agent.last_answer, "<SIF_Subscribers/>");

  SifAgent shy{zone, "Shy"};
  shy.subscribe();
  EXPECT_EQ(shy.send("Provide", objects("StudentPersonal")), "4/3");
  EXPECT_EQ(shy.request(), "4/5");
}

TEST(SifAccess, RegisterChecksEachSetting) {
  Installation zone;
  zone.serve("[zone]\ntrusted_proxies = ['127.0.0.1']\n" + student_agent("Lib") + student_agent("Far") +
             "allow_from = ['192.0.2.0/24']\n");
  EXPECT_EQ((SifAgent{.zone = zone, .name = "Lib", .buffer = 100}.join()), "5/6");
  EXPECT_EQ((SifAgent{zone, "Lib", "3.0"}.join()), "12/3");
  EXPECT_EQ((SifAgent{zone, "Lib", "1.5r1", "http://www.sifinfo.org/infrastructure/1.x"}.join()), "12/3");
  SifAgent agent{zone, "Lib"};
  EXPECT_EQ(agent.send("Register", "<SIF_Name>n</SIF_Name><SIF_Version>1.*</SIF_Version>"), "5/4");
  EXPECT_EQ(agent.send("Register", "<SIF_Name>n</SIF_Name><SIF_Version>2.*</SIF_Version>"), "1/6");
  for (const char* url :
       {"file:///nothing", "ftp://127.0.0.1/", "https://127.0.0.1/", "http://192.0.2.7/", "http://a@127.0.0.1/"})
    EXPECT_EQ(agent.join(url), "5/3") << url;
  EXPECT_EQ(agent.join("http://127.0.0.1/",
                       "<SIF_Property><SIF_Name>Accept-Encoding</SIF_Name>"
                       "<SIF_Value>br, *;q=0</SIF_Value></SIF_Property>"),
            "5/10");
  EXPECT_EQ(agent.command("Ping"), "4/9");

  // It subscribes to nothing, so nothing is sent to these.
  SifAgent far{.zone = zone, .name = "Far", .http_headers = "X-Forwarded-For: 192.0.2.7\r\n"};
  EXPECT_EQ(far.join("http://127.0.0.1/"), "5/3");
  EXPECT_EQ(far.join("http://192.0.2.8/"), "5/3");
  EXPECT_EQ(far.join("http://192.0.2.7/"), "0");
}

TEST(SifAccess, BadInputGetsASifErrorAndChangesNothing) {
  Installation zone;
  zone.serve(student_agent("Lib"));
  SifAgent agent{zone, "Lib"};
  agent.subscribe();
  const auto event = [&](const std::string& content) {
    return agent.compose("Event",
                         fmt::format("<SIF_ObjectData><SIF_EventObject ObjectName='StudentPersonal' Action='Add'>"
                                     "{}</SIF_EventObject></SIF_ObjectData>",
                                     student(content)));
  };
  const auto changed = [&](std::string_view from, std::string_view to) {
    std::string text = event("");
    replace_all(text, from, to);
    return text;
  };
  std::string deep;
  for (int level = 0; level < 10'000; ++level) deep += "<a>";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1/2"},
      {"{}", "1/2"},
      {event("").substr(0, 300), "1/2"},
      {event("") + "<more/>", "1/2"},
      {"<!DOCTYPE SIF_Message>" + event(""), "1/2"},
      {"<!DOCTYPE a [<!ENTITY b 'c'>]>" + event("&b;"), "1/2"},
      {event("\xFF"), "1/2"},
      {event("<p:a/>"), "1/2"},
      {event(deep), "1/2"},
      {event(std::string(size_t{5} << 20, ' ')), "12/1"},
      {"<a/>", "1/3"},
      {changed("infrastructure/2.x", "other"), "1/3"},
      {changed("</SIF_Header>", "<SIF_SourceId>Other</SIF_SourceId></SIF_Header>"), "1/3"},
      {changed("</SIF_Event>", "<SIF_Header/></SIF_Event>"), "1/3"},
      {changed("<SIF_MsgId>0", "<SIF_MsgId>x"), "1/4"},
      {changed("T09:00", " 9:00"), "1/4"},
      {changed("'Add'", "'Drop'"), "1/4"},
      {changed(" Version='2.4'", ""), "1/6"},
      {agent.compose("Event", ""), "1/6"},
      {agent.compose("ServiceNotify", ""), "12/2"}};
  for (const auto& [body, code] : cases) {
    const HttpReply reply = agent.post(body);
    EXPECT_EQ(reply.status, 200);
    EXPECT_EQ(code_of(reply.body), code) << body.substr(0, 700) << reply.body;
  }
  agent.http_headers = "Content-Encoding: gzip\r\n";
  EXPECT_EQ(code_of(agent.post(net::gzip_body(event(std::string(size_t{32} << 20, ' ')))).body), "12/1");
  EXPECT_EQ(code_of(agent.post(net::gzip_body(event("")).substr(0, 90)).body), "1/2");
  EXPECT_EQ(zone.queued("Lib"), 0U);

  agent.http_headers += "Accept-Encoding: gzip;q=1.0, identity;q=0.5, *;q=0\r\n";
  EXPECT_EQ(code_of(agent.post(net::gzip_body(event(std::string(2000, 'x')))).body), "0");
  const HttpReply pulled = agent.post(net::gzip_body(
      agent.compose("SystemControl", "<SIF_SystemControlData><SIF_GetMessage/></SIF_SystemControlData>")));
  EXPECT_EQ(pulled.headers.at("content-type"), R"(application/xml;charset="utf-8")");
  EXPECT_CONTAINS(net::inflate_body(pulled.body, 9000).value_or(""), std::string(2000, 'x'));
}

TEST(SifAccess, ValidateFindsWhatSifCannotCarry) {
  Project project;
  const auto faults = [&](const std::string& toml) {
    project.configure(toml);
    const Ended ended = project.sluice("validate");
    EXPECT_EQ(ended.exit, 2) << toml;
    return ended.all();
  };
  EXPECT_CONTAINS(faults(sif_agent("a") + sif_agent("b") + "source_id = 'a'"), "also has the SIF_SourceId");
  EXPECT_CONTAINS(faults(sif_agent("DIS")), "the zone's own");
  EXPECT_CONTAINS(faults(sif_agent("a") + "subscribe = ['school/people']"), "cannot name a SIF object");
  const std::string load = people_job() + "[[jobs.people.loads]]\nagent = 'zone'\ntopic = 'StudentPersonal'\n";
  EXPECT_CONTAINS(faults(load + "sif = {}"), "either `paths` or `template`");
  EXPECT_CONTAINS(faults(load + "sif.paths = {id = 'Name[1]'}"), "is no path");
  EXPECT_CONTAINS(faults(load + "sif.paths = {id = 'A/B', name = 'A.B'}"), "two columns");
  EXPECT_CONTAINS(faults(load + "sif.template = '<StudentPersonal>{{id}}'"), "not valid XML");
  EXPECT_CONTAINS(faults(load + "sif.template = '<StaffPersonal/>'"), "one <StudentPersonal>");
}

}  // namespace
}  // namespace sluice::test
