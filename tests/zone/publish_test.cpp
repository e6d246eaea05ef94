#include <atomic>
#include <thread>

#include "zone/provisions.h"
#include "zone/requests.h"
#include "zone_fixture.h"

namespace sluice::zone {
namespace {

using Why = Refused::Why;

class Publishing : public ZoneFixture {};
ON_BOTH_DIALECTS(Publishing);

TEST_P(Publishing, MessageIsStoredOnceAndRoutedByTopicInOrder) {
  declare("both", R"(subscribe = ["a", "b"])");
  declare("one", R"(subscribe = ["b"])");
  declare("any", R"(subscribe = ["*"])");
  const Published published = send("sis", {event("a", 1), event("b", 2), event("b", 3), event("a", 4), event("c", 5)});
  EXPECT_EQ(waiting("both"), "1 2 3 4");
  EXPECT_EQ(waiting("one"), "2 3");
  EXPECT_EQ(waiting("any"), "1 2 3 4 5");
  EXPECT_EQ(waiting("sis"), "");
  EXPECT_EQ(store.number("SELECT SUM(messages) FROM sluice_packs"), 5);
  EXPECT_EQ(reader.read("one", {}).messages.at(0).text,
            fmt::format(R"({{"id":{},"topic":"b","op":"insert","key":{{}},"before":null,"after":{{"n":2}}}})",
                        published.ids[1]));
}

TEST_P(Publishing, SubscriptionCoversWhatIsPublishedWhileItLasts) {
  send_events("a", 1, 2);
  declare("lms", R"(subscribe = [{ topic = "a", where = "n <> 3" }])");
  send_events("a", 2, 4);
  declare("lms", "");
  send_events("a", 4, 5);
  EXPECT_EQ(waiting("lms"), "2");
  declare("lms", R"(subscribe = ["a"])");
  send_events("a", 5, 6);
  EXPECT_EQ(waiting("lms"), "2 3 5");
  EXPECT_EQ(queued("lms"), 3U);
}

TEST_P(Publishing, DuplicateIdIsIgnoredForItsPublisherAlone) {
  declare("lms", R"(subscribe = ["a"])");
  declare("hr", R"(publish = ["a"])");
  send("sis", {event("a", 1, "x")});
  const Published again = send("sis", {event("a", 2, "x"), event("a", 3, "y"), event("a", 4, "y"), event("a", 5)});
  send("hr", {event("a", 6, "x")});
  EXPECT_EQ(again.duplicates, 2U);
  EXPECT_EQ(waiting("lms"), "1 3 5 6");
  database.transact([](sql::Connection& transaction) { claim_id(transaction, "sis", "y"); });
  EXPECT_TRUE(database.get(is_duplicate, "sis", "y"));
  EXPECT_FALSE(database.get(is_duplicate, "hr", "y"));
}

TEST_P(Publishing, RefusedCallChangesNothing) {
  declare("hr", R"(publish = [{ topic = "a", ops = ["insert"] }])");
  const auto with = [](const std::string& text) {
    return std::vector{event("a", 1, "x"), {.topic = "a", .text = text}};
  };
  EXPECT_EQ(refusal("hr", {event("a", 1, "x"), event("b", 2)}), Why::forbidden);
  EXPECT_EQ(refusal("hr", with(R"({"op":"delete","key":{"n":1}})")), Why::forbidden);
  EXPECT_EQ(refusal("sis", {event("@lms", 1)}), Why::malformed);
  EXPECT_EQ(refusal("sis", {event("a", 1, std::string(256, 'x'))}), Why::malformed);
  for (const char* text : {"", "[]", "{", R"({"op":"insert"})", R"({"op":"merge","after":{"n":1}})",
                           R"({"op":"insert","after":[1]})", "{\"op\":\"insert\",\"after\":{\"n\":\"\xff\"}}"})
    EXPECT_EQ(refusal("hr", with(text)), Why::malformed) << text;
  EXPECT_EQ(refusal("hr", with(std::string(most_message_bytes + 1, ' '))), Why::too_large);
  EXPECT_EQ(rows("packs") + rows("message_ids"), 0);
}

TEST_P(Publishing, ValuesArriveExactAndTheZonesMembersCannotBeForged) {
  declare("lms", R"(subscribe = ["a"])");
  const std::string after = R"({"big":12345678901234567890.10,"s":"\"é\n","e":"","z":null,"o":{"id":[1]}})";
  send("sis", {{.topic = "a", .text = R"({"id":7,"topic":"b","note":1,"op":"insert","after":)" + after + "}"}});
  const Message message = reader.read("lms", {}).messages.at(0);
  EXPECT_EQ(message.text,
            fmt::format(R"({{"id":{},"topic":"a","op":"insert","key":{{}},"before":null,"after":{},"note":1}})",
                        message.id, after));
}

TEST_P(Publishing, EventsWithMoreAppearTogetherAtTheirEnd) {
  declare("lms", R"(subscribe = ["a", "b"])");
  declare("hr", R"(publish = ["a"])");
  for (int round = 0; round < 2; ++round) {
    send("sis", {event("a", 1), event("a", 2)}, true);
    send("sis", {event("a", 3), event("b", 4)}, true);
    send("hr", {event("a", 9)});
    EXPECT_EQ(waiting("lms"), "9");
    EXPECT_EQ(database.get(backlog_of, "sis").kept_back, 4U);
    send("sis", {event("b", 5)});
    EXPECT_EQ(waiting("lms"), "9 1 2 3 4 5");
    EXPECT_EQ(queued("lms"), 6U);
    const Packet packet = reader.read("lms", {10});
    std::string more;
    for (const Message& message : packet.messages) more += message.more ? '+' : '.';
    EXPECT_EQ(more, ".++++.");
    ack("lms", packet.through);
  }
}

TEST_P(Publishing, ReaderBesideRacingPublishersMissesNothing) {
  constexpr int each = 25;
  declare("lms", R"(subscribe = ["*"])");
  std::atomic<int> running = 3;
  std::vector<std::jthread> publishers;
  publishers.reserve(3);
  for (int publisher = 0; publisher < 3; ++publisher) {
    publishers.emplace_back([&, publisher] {
      for (int number = 0; number < each; ++number) send_events("t" + std::to_string(publisher), number, number + 1);
      --running;
    });
  }
  std::map<std::string, int> seen;
  Position position;
  for (bool is_last = false; !is_last;) {
    is_last = running == 0;
    const Packet packet = reader.read("lms", {1000}, position);
    for (const Message& message : packet.messages)
      EXPECT_EQ(numbers_of({{message}}), std::to_string(seen[std::string(message.topic)]++));
    position = packet.through;
  }
  EXPECT_EQ(seen, (std::map<std::string, int>{{"t0", each}, {"t1", each}, {"t2", each}}));
}

TEST_P(Publishing, RestoredStoreGivesNoIdTwice) {
  const MessageId before = send_events("a", 1, 2).ids[0];
  store.wipe();
  EXPECT_NE(send_events("a", 1, 2).ids[0], before);
  EXPECT_LT(before, int64_t{1} << 53);
}

class Exchanges : public ZoneFixture {
 protected:
  Exchanges() {
    declare("asker", R"(request = ["a", "b"])");
    declare("provider", R"(provide = ["a"])");
  }

  std::string ask(const std::string& id) {
    return std::to_string(send("asker", {{MessageKind::request, "a", id, R"({"n":1})"}}).ids[0]);
  }

  static std::vector<Incoming> answer(const std::string& request, int packet, bool more) {
    return {{.kind = MessageKind::response,
             .text = R"({"n":2})",
             .request_id = request,
             .packet = packet,
             .more_packets = more}};
  }
};
ON_BOTH_DIALECTS(Exchanges);

TEST_P(Exchanges, ResponsesComeBackInNumberedPackets) {
  declare("other", R"(respond = ["a"])");
  const std::string request = ask("q1");
  EXPECT_CONTAINS(reader.read("provider", {}).messages.at(0).text, R"("kind":"request","from":"asker","n":1})");
  EXPECT_EQ(refusal("other", answer(request, 1, true)), Why::unknown_request);
  EXPECT_EQ(refusal("provider", answer(request, 2, true)), Why::wrong_packet);
  send("provider", answer(request, 1, true));
  send("provider", answer(request, 2, false));
  EXPECT_EQ(refusal("provider", answer(request, 3, false)), Why::unknown_request);
  const Packet packet = reader.read("asker", {10});
  ASSERT_EQ(packet.messages.size(), 2U);
  EXPECT_CONTAINS(packet.messages[1].text, R"("request_id":"q1","packet":2,"more_packets":false,"n":2})");
  EXPECT_EQ(waiting("other"), "");
}

TEST_P(Exchanges, RequestNeedsTheRightAndAProvider) {
  EXPECT_EQ(refusal("provider", {{MessageKind::request, "a", "", "{}"}}), Why::forbidden);
  EXPECT_EQ(refusal("asker", {{MessageKind::request, "b", "x", "{}"}}), Why::no_provider);
  EXPECT_EQ(rows("message_ids"), 0);
}

TEST_P(Exchanges, ExpiredRequestEndsWithAnError) {
  const std::string request = ask("");
  EXPECT_FALSE(database.get(has_expired_requests));
  store.execute("UPDATE sluice_open_requests SET expires_at = 1");
  ASSERT_TRUE(database.get(has_expired_requests));
  EXPECT_EQ(change(expire_requests, config, [](const Request&) { ADD_FAILURE(); }), 1U);
  EXPECT_CONTAINS(
      reader.read("asker", {}).messages.at(0).text,
      R"("request_id":)" + request + R"(,"packet":1,"more_packets":false,"error":"the request has expired")");
  EXPECT_CONTAINS(errors(), "provider: request " + request);
  EXPECT_EQ(refusal("provider", answer(request, 1, false)), Why::unknown_request);
}

TEST_P(Exchanges, SifAgentGetsOnlyWhatItHasTakenUpWithinItsRights) {
  declare("sif", "language = 'sif'\nsubscribe = ['a']\nprovide = ['a', 'b']");
  const auto provision = [&](const Provisions& wanted) { change(set_provisions, config, *config.find("sif"), wanted); };
  send_events("a", 1, 2);
  EXPECT_FAILS(provision({.subscribes = {"b"}}), "may not subscribe to");
  EXPECT_FAILS(provision({.provides = {"a"}}), "provider provides");
  provision({{"b"}, {"a"}});
  EXPECT_EQ(database.get(provider_of, config, "b"), config.find("sif"));
  send_events("a", 2, 3);
  provision({});
  send_events("a", 3, 4);
  EXPECT_EQ(waiting("sif"), "2");
  EXPECT_EQ(database.get(provider_of, config, "b"), nullptr);

  provision({.subscribes = {"a"}});
  change(unregister_agent, "sif");
  send_events("a", 4, 5);
  EXPECT_EQ(waiting("sif"), "");
}

}  // namespace
}  // namespace sluice::zone
