#include <future>

#include "base/text.h"
#include "installation.h"
#include "net/inflate.h"

namespace sluice::test {
namespace {

class Pull : public ::testing::Test {
 protected:
  static std::string puller(const std::string& name) { return subscriber(name) + "subscribe = ['people']\n"; }

  HttpReply poll(const std::string& agent) { return zone.get(agent, "messages?wait=0"); }
  int acknowledge(const std::string& agent, const std::string& id) {
    return zone.post(agent, "ack", R"({"id":)" + id + "}").status;
  }
  int send(const std::string& agent, const std::string& message) {
    return zone.post(agent, "messages", R"({"messages":[)" + message + "]}").status;
  }

  Installation zone;
};

TEST_F(Pull, WhatIsNotAcknowledgedComesAgain) {
  zone.serve(puller("lms") + "max_messages = 3\n");
  EXPECT_EQ(poll("lms").status, 204);
  zone.publish(0, 5);
  const Texts ids = each_in(poll("lms").body, "/id");
  EXPECT_EQ(each_in(poll("lms").body), numbers(0, 3));
  EXPECT_EQ(each_in(zone.get("lms", "messages?max_messages=1").body), numbers(0, 1));

  EXPECT_EQ(acknowledge("lms", ids.at(1)), 200);
  EXPECT_EQ(acknowledge("lms", '"' + ids.at(0) + '"'), 200);
  EXPECT_EQ(acknowledge("lms", "9007199254740000"), 409);
  const HttpReply rest = poll("lms");
  EXPECT_EQ(each_in(rest.body), numbers(2, 5));
  EXPECT_EQ(acknowledge("lms", each_in(rest.body, "/id").back()), 200);
  EXPECT_EQ(poll("lms").status, 204);
}

TEST_F(Pull, LongPollEndsWithTheFirstMessageThatPassesItsFilter) {
  zone.serve(subscriber("lms") + "subscribe = [{ topic = 'people', where = \"name = 'name7'\" }]\n");
  auto waiting = std::async(std::launch::async, [&] { return zone.get("lms", "messages?wait=1m"); });
  zone.publish(0, 5);
  EXPECT_TRUE(comes_true([&] { return zone.queued("lms") == 0; }));
  zone.publish(5, 9);
  EXPECT_EQ(each_in(waiting.get().body), Texts{"7"});
}

TEST_F(Pull, PacketIsCompressedForAClientThatTakesItAndPassesWhatIsTooLarge) {
  zone.serve(puller("lms") + "gzip = true\nlanguage = 'xml'\nmax_buffer = 4096\n");
  std::string packet = insertions(0, 2);
  replace_all(packet, "name0", std::string(5000, 'x'));
  zone.post("sis", "messages", packet);
  HttpReply plain = poll("lms");
  EXPECT_EQ(each_in(plain.body), Texts{"1"});
  EXPECT_CONTAINS(plain.headers["content-type"], "application/xml");
  EXPECT_EQ(net::inflate_body(zone.get("lms", "messages", "Accept-Encoding: br, gzip;q=0.5\r\n").body, 4096),
            plain.body);
  EXPECT_EQ(zone.get("lms", "messages", "Accept-Encoding: gzip;q=0\r\n").body, plain.body);
  EXPECT_EQ(zone.set_aside("lms"), Texts{"0"});
}

TEST_F(Pull, DeleteWithOnlyItsKeyPassesAFilterUnlessTheKeyTells) {
  zone.serve(subscriber("named") + "subscribe = [{ topic = 'people', where = \"name = 'Ann'\" }]\n" +
             subscriber("keyed") + "subscribe = [{ topic = 'people', where = \"id = '1'\" }]\n");
  EXPECT_EQ(send("sis", R"({"topic":"people","op":"delete","key":{"id":"1"}},)"
                        R"({"topic":"people","op":"delete","key":{"id":"2"},"before":{"id":"2"}},)"
                        R"({"topic":"people","op":"delete","key":{"id":"3"}})"),
            200);
  EXPECT_EQ(each_in(poll("named").body), numbers(1, 4));
  EXPECT_EQ(each_in(poll("keyed").body), Texts{"1"});
}

TEST_F(Pull, RepeatedIdIsIgnored) {
  zone.serve(puller("lms"));
  zone.publish(0, 2);
  EXPECT_CONTAINS(zone.post("sis", "messages", insertions(1, 3)).body, R"("accepted":1,"duplicates":1)");
  EXPECT_EQ(each_in(poll("lms").body), numbers(0, 3));
}

TEST_F(Pull, EachTopicHasIdsOfItsOwn) {
  zone.serve(subscriber("hr") + "publish = ['staff', 'rooms']\n");
  const std::string packet = R"({"messages":[)" + insertion(1, "staff") + "," + insertion(1, "rooms") + "]}";
  EXPECT_CONTAINS(zone.post("hr", "messages", packet).body, R"("accepted":2)");
  EXPECT_CONTAINS(zone.post("hr", "messages", packet).body, R"("duplicates":2)");
}

TEST_F(Pull, EmptyElementIsASideThatIsNull) {
  zone.serve(puller("lms"));
  zone.post("sis", "messages",
            "<messages><message><topic>people</topic><op>insert</op><key><id>1</id></key><before/>"
            "<after><id>1</id></after></message></messages>");
  EXPECT_EQ(each_in(poll("lms").body), Texts{"1"});
}

TEST_F(Pull, RequestAndItsResponsesPassFrozenEvents) {
  zone.serve(puller("lms") + "request = ['grades']\n" + subscriber("book") + "provide = ['grades']\n");
  zone.publish(0, 1);
  EXPECT_EQ(zone.post("lms", "block").status, 200);
  EXPECT_EQ(send("lms", R"({"kind":"request","id":"r1","topic":"grades","query":{"year":2027}})"), 200);

  const HttpReply asked = poll("book");
  EXPECT_EQ(each_in(asked.body, "/query/year"), Texts{"2027"});
  const auto respond = [&](int packet, bool more) {
    return send("book", fmt::format(R"({{"kind":"response","request_id":{},"packet":{},"more_packets":{}}})",
                                    each_in(asked.body, "/id").at(0), packet, more));
  };
  EXPECT_EQ(respond(1, true), 200);
  EXPECT_EQ(respond(2, false), 200);
  EXPECT_EQ(respond(3, false), 409);

  const HttpReply answered = poll("lms");
  EXPECT_EQ(each_in(answered.body, "/packet"), (Texts{"1", "2"}));
  EXPECT_EQ(each_in(answered.body, "/request_id"), Texts(2, "r1"));
  EXPECT_EQ(acknowledge("lms", each_in(answered.body, "/id").back()), 200);
  EXPECT_EQ(poll("lms").status, 204);
  EXPECT_EQ(zone.post("lms", "unblock").status, 200);
  EXPECT_EQ(each_in(poll("lms").body), Texts{"0"});
}

TEST_F(Pull, NoAgentSpeaksAsAnother) {
  zone.serve(puller("lms") + puller("other") + "[agents.closed]\ntype = 'subscriber'\nsubscribe = ['people']\n" +
             "url = '${CLOSED_URL}'\n");
  zone.publish(0, 1);
  const std::string id = each_in(poll("lms").body, "/id").at(0);
  for (const std::string& header : {std::string(), "Authorization: Bearer " + token_of("other") + "\r\n"}) {
    for (const std::string agent : {"/v1/agents/lms/", "/v1/agents/closed/", "/v1/agents/nobody/"}) {
      EXPECT_EQ(HttpClient(zone.url()).get(agent + "messages", header).status, 401);
      EXPECT_EQ(HttpClient(zone.url()).post(agent + "ack", R"({"id":)" + id + "}", header).status, 401);
      EXPECT_EQ(HttpClient(zone.url()).post(agent + "sleep", "", header).status, 401);
    }
  }
  EXPECT_EQ(acknowledge("other", id), 409);
  EXPECT_EQ(send("other", insertion(1)), 403);
  EXPECT_EQ(each_in(poll("lms").body), Texts{"0"});
  EXPECT_EQ(each_in(poll("other").body), Texts{"0"});
}

TEST_F(Pull, TokenMayBeShortButNotBlank) {
  zone.serve(
      "[agents.lms]\ntype = 'subscriber'\ntoken = 'Tr0ub4dor'\nsubscribe = ['people']\n"
      "[agents.blank]\ntype = 'subscriber'\ntoken = ' '\nsubscribe = ['people']\n");
  const auto status_for = [&](const std::string& agent, const std::string& credentials) {
    const std::string target = "/v1/agents/" + agent + "/messages?wait=0";
    return HttpClient(zone.url()).get(target, "Authorization: " + credentials + "\r\n").status;
  };
  EXPECT_EQ(status_for("lms", "Bearer Tr0ub4dor"), 204);
  EXPECT_EQ(status_for("lms", "Bearer Tr0ub4do"), 401);
  EXPECT_GE(status_for("blank", "Basic Og=="), 401);
}

TEST_F(Pull, ForwardedAddressCountsOnlyFromAListedProxy) {
  const std::string agents =
      puller("near") + "allow_from = ['localhost']\n" + puller("far") + "allow_from = ['192.0.2.0/24']\n";
  const std::string forwarded = "X-Forwarded-For: 192.0.2.7\r\n";
  zone.serve(agents);
  EXPECT_EQ(poll("near").status, 204);
  EXPECT_EQ(zone.get("far", "messages?wait=0", forwarded).status, 403);

  zone.serve("[zone]\ntrusted_proxies = ['127.0.0.1']\n" + agents);
  EXPECT_EQ(zone.get("far", "messages?wait=0", forwarded).status, 204);
  EXPECT_EQ(zone.get("near", "messages?wait=0", forwarded).status, 403);
  EXPECT_EQ(poll("far").status, 403);
}

TEST_F(Pull, MistypedAddressIsFoundByValidate) {
  zone.configure("[zone]\ntrusted_proxies = ['10.0.0.0/33']\n" + puller("lms") + "allow_from = ['10.1.2']\n");
  const std::string faults = zone.sluice("validate").all();
  EXPECT_CONTAINS(faults, R"("10.0.0.0/33" is not a host name)");
  EXPECT_CONTAINS(faults, R"("10.1.2" is not a host name)");
}

TEST_F(Pull, BadInputIsRefusedWholeAndChangesNothing) {
  zone.serve(puller("lms"));
  const std::string good = insertion(0);
  EXPECT_EQ(send("sis", good + "," + insertion(1, "salaries")), 403);
  EXPECT_EQ(send("sis", good + R"(,{"topic":"people","op":"explode"})"), 400);
  EXPECT_EQ(send("sis", good + ",{"), 400);
  EXPECT_EQ(send("sis", R"({"topic":"people","op":"update","key":{"id":2},"before":{"id":1},"after":{"id":2}})"), 400);
  EXPECT_EQ(zone.post("sis", "messages", "<!DOCTYPE messages><messages/>").status, 400);
  const std::string bomb = net::gzip_body(R"({"messages":[)" + good + std::string(17 << 20, ' ') + "]}");
  EXPECT_EQ(zone.post("sis", "messages", bomb, "Content-Encoding: gzip\r\n").status, 413);
  for (const char* body : {"", "{}", R"({"id":"x"})", R"({"id":-1})", "[1]"})
    EXPECT_EQ(zone.post("lms", "ack", body).status, 400) << body;
  EXPECT_EQ(zone.get("lms", "messages?wait=soon").status, 400);
  EXPECT_EQ(poll("lms").status, 204);
}

}  // namespace
}  // namespace sluice::test
