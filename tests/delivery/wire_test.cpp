#include <gtest/gtest.h>

#include "net/addresses.h"
#include "net/signature.h"
#include "net/socket_fence.h"
#include "net/transfers.h"
#include "support/expect.h"
#include "support/http/http_client.h"
#include "support/http/web_service.h"
#include "zone/packet_xml.h"
#include "zone/packets.h"

namespace sluice::test {
namespace {

TEST(Addresses, RangesHoldJustTheirOwn) {
  net::AddressMatcher matcher;
  const std::vector<std::string> rules{"10.1.0.0/17", "192.0.2.1", "2001:db8::/32"};
  for (const char* address : {"10.1.127.255", "::ffff:10.1.0.1", "192.0.2.1", "2001:db8:ffff::1"})
    EXPECT_TRUE(matcher.matches(rules, address)) << address;
  for (const char* address : {"10.1.128.0", "192.0.2.10", "2001:db9::", "::10.1.0.1", "unknown", ""})
    EXPECT_FALSE(matcher.matches(rules, address)) << address;
  for (const char* rule : {"", "10.0.0.0/33", "10.0.0.0/", "10.0.1", "10.0.0.256", "*.example.org", "host/8"})
    EXPECT_FAILS(net::AddressRule::parse(rule), "is not a host name");
}

TEST(Addresses, ClientIsTheNearestHopThatIsNoListedProxy) {
  const auto client = [](const std::string& peer, const net::Fields& headers) {
    return net::AddressMatcher().client_of({.headers = headers, .remote_address = peer},
                                           std::vector<std::string>{"10.0.0.0/8"});
  };
  EXPECT_EQ(client("192.0.2.9", {{"x-forwarded-for", "192.0.2.1"}}), "192.0.2.9");
  EXPECT_EQ(client("10.0.0.1", {{"x-forwarded-for", "192.0.2.1, 192.0.2.2:80, 10.0.0.2"}}), "192.0.2.2");
  EXPECT_EQ(client("10.0.0.1", {{"forwarded", R"(for=192.0.2.1, proto=https;For="[2001:db8::1]:80")"}}), "2001:db8::1");
  EXPECT_EQ(client("10.0.0.1", {{"forwarded", "for=192.0.2.1"}, {"x-forwarded-for", "192.0.2.2"}}), "unknown");
}

TEST(Signature, AgreesWithAnotherImplementation) {
  net::ClientRequest request{.body = R"({"messages":[]})"};
  net::sign_webhook(request, "msg_1_2", Instant(std::chrono::seconds(1800000000)),
                    Secret("whsec_c2x1aWNlLXRlc3Qta2V5"));
  EXPECT_EQ(*net::find_header(request.headers, "webhook-signature"), "v1,uy6doFEtW++ewfy1iXVvpX1UswGpbJLmys0iFrHQUYQ=");
}

TEST(SocketFence, NothingIsSentAfterItsDeadlineOnAnOldConnectionOrANewOne) {
  WebService service;
  net::SocketFence fence;
  net::Transfers transfers(1);
  const net::ClientRequest request{.method = "POST", .url = service.url()};
  const auto send_after = [&](const auto& delay) {
    transfers.start(request, {}, {.fence = &fence});
    delay();
    return transfers.wait(std::chrono::seconds(20), {}).at(0).reply.status;
  };
  fence.open_for(std::chrono::minutes(1));
  EXPECT_EQ(send_after([] {}), 200);
  EXPECT_EQ(send_after([&] {
              fence.open_for(Milliseconds(1));
              comes_true([&] { return fence.is_shut(); });
            }),
            0);
  EXPECT_EQ(service.requests().size(), 1);
  fence.open_for(std::chrono::minutes(1));
  EXPECT_EQ(send_after([] {}), 200);
}

TEST(Packets, XmlSaysJustWhatTheJsonDoes) {
  const std::string json = R"({"id":7,"topic":"t","before":null,"after":{"n":12345678901234567890.10,"s":"007","e":"",)"
                           R"("first name":" <a&\"b\">\r\n","":true,"field":[1,{"x":[]},null],"c":"\u0001","o":{}}})";
  const zone::Message message{.text = json};
  const std::string xml = zone::packet_xml({&message, 1}, true);
  EXPECT_CONTAINS(xml, "<s>007</s>");
  const zone::DecodedPacket packet = zone::decode_packet(xml);
  EXPECT_TRUE(packet.more);
  EXPECT_EQ(packet.messages.at(0).id, "7");
  EXPECT_EQ(packet.messages.at(0).text, json);
  EXPECT_TRUE(zone::decode_packet("<messages/>").messages.empty());
}

TEST(Packets, MalformedOneIsRefusedWithItsCause) {
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "the body must be"},
           {R"({"message":[]})", "the body must be"},
           {R"({"messages":[{},7]})", "message 2: it must be an object"},
           {R"({"messages":[{"id":{}}]})", "`id` must be"},
           {R"({"messages":[{"kind":"rumour"}]})", "`kind` is one of"},
           {R"({"messages":[]} {})", "not valid JSON"},
           {"{\"messages\":[{\"a\":\"\xff\"}]}", "not valid JSON"},
           {R"({"messages":)" + std::string(999, '[') + std::string(999, ']') + "}", "nested"},
           {"<!DOCTYPE m [<!ENTITY a 'b'>]><messages/>", "DOCTYPE"},
           {"<messages><message>", "body"},
           {"<other><message/></other>", "must be <messages>"},
           {"<messages>text</messages>", "only elements"},
           {R"(<messages><message><a type="number">1,2</a></message></messages>)", "`type`"}}) {
    EXPECT_FAILS(zone::decode_packet(body), cause) << body;
  }
}

TEST(Packets, OneEndsWithARunIfItCan) {
  const auto language = zone::plain_language({}, {});
  const std::vector<zone::Message> messages{
      {.more = true, .text = "1"}, {.text = "2"}, {.more = true, .text = "3"}, {.more = true, .text = "4"}};
  EXPECT_EQ(zone::encode_packet(*language, messages, 99).request.body, R"({"messages":[1,2]})");
  EXPECT_EQ(zone::encode_packet(*language, std::span(messages).subspan(2), 99).request.body,
            R"({"messages":[3,4],"more":true})");
}

}  // namespace
}  // namespace sluice::test
