#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>

#include "base/text.h"
#include "installation.h"
#include "net/signature.h"
#include "support/http/certificates.h"

namespace sluice::test {
namespace {

class Push : public ::testing::Test {
 protected:
  void refuse_with(int status, const Texts& bad) {
    lms.judge([=](const Texts& keys) {
      return net::Response{.status = std::ranges::find_first_of(keys, bad) == keys.end() ? 200 : status};
    });
  }

  Endpoint lms;
  Installation zone;
};

TEST_F(Push, PacketsKeepToTheirLimitsAndTheirOrder) {
  const Endpoint narrow;
  zone.serve("[zone]\nstate = 'TX'\ndistrict = '042'\n" + lms.agent("lms") + "max_messages = 7\n" +
             narrow.agent("narrow") + "max_buffer = 4096\nlanguage = 'xml'\ngzip = true\nsource_id = 'Hub'\n");
  zone.publish(0, 100);
  ASSERT_TRUE(lms.comes_to(numbers(0, 100)));
  ASSERT_TRUE(narrow.comes_to(numbers(0, 100)));

  EXPECT_EQ(lms.requests().size(), 15);
  net::Request first = lms.requests().front();
  EXPECT_TRUE(first.body.starts_with(R"({"messages":[{)"));
  EXPECT_EQ(each_in(first.body, "/topic"), Texts(7, "people"));
  EXPECT_EQ(first.headers["sluice-source-id"], "TX042DIS");
  for (net::Request request : narrow.requests()) {
    EXPECT_LE(request.body.size(), 4096);
    EXPECT_CONTAINS(request.body, "<topic>people</topic>");
    EXPECT_EQ(request.headers["content-encoding"], "gzip");
    EXPECT_EQ(request.headers["sluice-source-id"], "Hub");
  }
  EXPECT_TRUE(comes_true([&] { return zone.queued("lms") == 0; }));
}

TEST_F(Push, FailedPacketComesAgainWithItsIdAndNotBeforeRetryAfter) {
  std::vector<Instant> times;
  lms.judge([&](const Texts&) {
    times.push_back(now());
    return times.size() > 1 ? net::Response() : net::Response{.status = 429, .headers = {{"Retry-After", "1"}}};
  });
  zone.serve(lms.agent("lms") + "secret = 'a-signing-secret-of-some-length'\n");
  zone.publish(0, 3);
  ASSERT_TRUE(lms.comes_to(numbers(0, 3)));
  EXPECT_GE(times.at(1) - times.at(0), Milliseconds(990));

  std::vector<net::Request> requests = lms.requests();
  net::Fields& headers = requests[1].headers;
  EXPECT_EQ(headers["webhook-id"], requests[0].headers["webhook-id"]);
  net::ClientRequest expected{.body = requests[1].body};
  net::sign_webhook(expected, headers["webhook-id"],
                    Instant(std::chrono::seconds(parse_integer(headers["webhook-timestamp"]).value_or(0))),
                    Secret("a-signing-secret-of-some-length"));
  EXPECT_EQ(headers["webhook-signature"], *net::find_header(expected.headers, "webhook-signature"));
  EXPECT_TRUE(comes_true([&] { return zone.failure("lms").empty(); }));
}

TEST_F(Push, SubscribersThatHangDelayNoOther) {
  WebService silent;
  silent.answer([](const net::Request& request) {
    request.pause(std::chrono::minutes(1));
    return net::Response();
  });
  const std::string keys = fmt::format("subscribe = ['people']\ntimeout = '2m'\nurl = '{}'\n", silent.url());
  zone.serve(subscriber("hung") + keys + subscriber("locked") + keys +
             fmt::format("auth = {{ type = 'oauth2', token_url = '{}/token', client_id = 'a', client_secret = "
                         "'0123456789' }}\n",
                         silent.url()) +
             lms.agent("lms") + "max_messages = 1\n");
  zone.publish(0, 1);
  ASSERT_TRUE(comes_true([&] { return silent.requests().size() == 2; }));
  zone.publish(1, 30);
  EXPECT_TRUE(lms.comes_to(numbers(0, 30)));
  EXPECT_EQ(zone.queued("hung"), 30);
}

TEST_F(Push, BadMessagesAreFoundInTheirPacketAndSetAside) {
  const Texts bad{"0", "17", "18", "19", "20", "21", "49"};
  refuse_with(422, bad);
  zone.serve(lms.agent("lms"));
  zone.publish(0, 50);
  Texts good = numbers(0, 50);
  std::erase_if(good, [&](const std::string& key) { return std::ranges::count(bad, key) > 0; });
  EXPECT_TRUE(lms.comes_to(good));
  EXPECT_TRUE(comes_true([&] { return zone.queued("lms") == 0; }));
  EXPECT_EQ(zone.set_aside("lms"), bad);
  EXPECT_CONTAINS(zone.log(), "is set aside: HTTP 422");
}

TEST_F(Push, SubscriberThatRefusesEverythingLosesNothing) {
  zone.serve(lms.agent("lms"));
  int published = 0;
  for (const int status : {401, 404, 400}) {
    // Mended only between two searches, as the time between them makes all but certain.
    const std::string head = std::to_string(published);
    const auto is_mended = std::make_shared<std::atomic<bool>>();
    const auto is_open = std::make_shared<std::atomic<bool>>();
    lms.judge([=](const Texts& keys) {
      if (*is_mended && keys.front() == head) *is_open = true;
      return net::Response{.status = *is_open ? 200 : status};
    });
    zone.publish(published, published + 120);
    published += 120;
    ASSERT_TRUE(comes_true([&] { return contains(zone.failure("lms"), fmt::format("HTTP {}", status)); }));
    EXPECT_EQ(zone.queued("lms"), 120);
    *is_mended = true;
    ASSERT_TRUE(lms.comes_to(numbers(0, published)));
  }
  EXPECT_EQ(zone.set_aside("lms"), Texts());
}

TEST_F(Push, MessageLargerThanTheBufferIsSetAside) {
  zone.serve(lms.agent("lms") + "max_buffer = 4096\n");
  std::string packet = insertions(0, 3);
  replace_all(packet, "name1", std::string(5000, 'x'));
  EXPECT_EQ(zone.post("sis", "messages", packet).status, 200);
  EXPECT_TRUE(lms.comes_to({"0", "2"}));
  EXPECT_EQ(zone.set_aside("lms"), Texts{"1"});
}

TEST_F(Push, MessagesWaitWhileTheAgentSleepsOrBlocks) {
  const Endpoint witness;
  zone.serve(lms.agent("lms") + witness.agent("witness"));
  int published = 0;
  for (const auto& [stop, resume] : {std::pair("sleep", "wake"), std::pair("block", "unblock")}) {
    EXPECT_EQ(zone.post("lms", stop).status, 200);
    zone.publish(published, published + 5);
    ASSERT_TRUE(witness.comes_to(numbers(0, published + 5)));
    EXPECT_EQ(lms.accepted(), numbers(0, published));
    EXPECT_EQ(zone.post("lms", resume).status, 200);
    ASSERT_TRUE(lms.comes_to(numbers(0, published += 5)));
  }
}

TEST_F(Push, WorkerThatIsStoppedRepeatsNothing) {
  std::promise<void> arrived;
  lms.judge([&](const Texts& keys) {
    if (keys != Texts{"3"}) return net::Response();
    arrived.set_value();
    comes_true([&] { return contains(zone.log(), "as leader"); });
    return net::Response();
  });
  const std::string config = lms.agent("lms") + "max_messages = 1\n";
  zone.serve(config);
  zone.publish(0, 8);
  ASSERT_EQ(arrived.get_future().wait_for(std::chrono::seconds(20)), std::future_status::ready);
  zone.serve(config);
  EXPECT_TRUE(lms.comes_to(numbers(0, 8)));
}

TEST_F(Push, EachSubscriberHasItsOwnAuthorityAndCertificate) {
  std::mutex mutex;
  std::map<std::string, bool> has_certificate;
  const net::HttpServer server(
      {.address = "0",
       .routes = {{.method = "POST",
                   .pattern = "/{agent}",
                   .handle =
                       [&](const net::Request& request) {
                         const std::lock_guard lock(mutex);
                         has_certificate[request.parameters.at("agent")] = request.has_certificate;
                         return net::Response();
                       },
                   .most_body_bytes = 1000}},
       .error_body = [](const std::string& text) { return text; },
       .tls = net::TlsFiles{tls_file("localhost.pem"), tls_file("localhost.key"), tls_file("ca.pem")}});
  const auto agent = [&](const std::string& name) {
    return subscriber(name) + fmt::format("subscribe = ['people']\nurl = 'https://localhost{}/{}'\n",
                                          server.url().substr(server.url().rfind(':')), name);
  };
  const std::string trust = fmt::format("ca = '{}'\n", tls_file("ca.pem"));
  zone.serve(
      agent("known") + trust +
      fmt::format("client_certificate = '{}'\nclient_key = '{}'\n", tls_file("client.pem"), tls_file("client.key")) +
      agent("plain") + trust + agent("wary"));
  zone.publish(0, 1);
  ASSERT_TRUE(comes_true([&] { return zone.queued("known") + zone.queued("plain") == 0; }));
  EXPECT_TRUE(comes_true([&] { return contains(zone.failure("wary"), "certificate"); }));
  const std::lock_guard lock(mutex);
  EXPECT_EQ(has_certificate, (std::map<std::string, bool>{{"known", true}, {"plain", false}}));
}

}  // namespace
}  // namespace sluice::test
