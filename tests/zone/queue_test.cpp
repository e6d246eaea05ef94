#include "store/lease.h"
#include "zone/set_aside.h"
#include "zone_fixture.h"

namespace sluice::zone {
namespace {

class Queues : public ZoneFixture {
 protected:
  Queues() {
    declare("lms", "subscribe = ['a']\nprovide = ['p']");
    declare("bus", "subscribe = ['a', 'b']\nrequest = ['p']");
  }

  Acknowledged ack_id(const std::string& agent, MessageId id) { return change(acknowledge_id, agent, id); }
  MessageId request(int number) {
    return send("bus", {{MessageKind::request, "p", "", fmt::format(R"({{"n":{}}})", number)}}).ids[0];
  }
  void send_change(const std::string& text) { send("sis", {{.topic = "a", .text = text}}); }

  /// Each message from its `op` on.
  Texts changes(const std::string& agent) {
    Texts texts;
    for (const Message& message : reader.read(agent, {100}).messages)
      texts.emplace_back(message.text.substr(message.text.find("\"op\"")));
    return texts;
  }
};
ON_BOTH_DIALECTS(Queues);

TEST_P(Queues, PacketKeepsWithinItsLimits) {
  send_events("a", 1, 6);
  const Packet first = reader.read("lms", {2});
  EXPECT_EQ(numbers_of(first), "1 2");
  EXPECT_TRUE(first.messages[1].more);
  const size_t size = first.messages[0].text.size();
  EXPECT_EQ(numbers_of(reader.read("lms", {10, 2 * size + 1}, first.through)), "3 4");
  EXPECT_EQ(numbers_of(reader.read("lms", {10, 2 * size}, first.through)), "3");
  EXPECT_EQ(numbers_of(reader.read("lms", {10, 1})), "1");
}

TEST_P(Queues, GroupAcknowledgementMovesEachQueueForwardOnly) {
  send_events("a", 1, 5);
  const std::vector<Message> messages = reader.read("lms", {10}).messages;
  change(acknowledge, std::vector<Acknowledgement>{{"lms", messages[2].position}, {"bus", messages[0].position}});
  ack("lms", messages[0].position);
  EXPECT_EQ(waiting("lms"), "4");
  EXPECT_EQ(waiting("bus"), "2 3 4");
  EXPECT_EQ(queued("bus"), 3U);
}

TEST_P(Queues, LeaderThatHasBeenReplacedAcknowledgesNothing) {
  send_events("a", 1, 4);
  const std::vector<Message> messages = reader.read("lms", {10}).messages;
  const store::Lease old(database, "leader");
  EXPECT_TRUE(acknowledge_alone(old, std::vector<Acknowledgement>{{"lms", messages[0].position}}));
  store.expire_leases();
  const store::Lease successor(database, "leader");
  EXPECT_FALSE(acknowledge_alone(old, std::vector<Acknowledgement>{{"lms", messages[1].position}}));
  EXPECT_EQ(waiting("lms"), "2 3");
}

TEST_P(Queues, OnlyWhatWasHandedOutCanBeAcknowledged) {
  const MessageId foreign = send_events("b", 0, 1).ids[0];
  const std::vector<MessageId> ids = send_events("a", 1, 4).ids;
  EXPECT_EQ(ack_id("lms", ids[0]), Acknowledged::never_handed_out);
  EXPECT_EQ(numbers_of(reader.hand_out("lms", {2})), "1 2");
  EXPECT_EQ(numbers_of(reader.hand_out("lms", {2})), "1 2");
  for (const MessageId id : {ids[2], foreign, ids[0] - 1, MessageId{0}, MessageId{-1}})
    EXPECT_EQ(ack_id("lms", id), Acknowledged::never_handed_out) << id;
  EXPECT_EQ(ack_id("bus", ids[1]), Acknowledged::never_handed_out);
  EXPECT_EQ(ack_id("lms", ids[1]), Acknowledged::now);
  EXPECT_EQ(ack_id("lms", ids[1]), Acknowledged::already);
  EXPECT_EQ(waiting("lms"), "3");
  EXPECT_EQ(waiting("bus"), "0 1 2 3");
}

TEST_P(Queues, MessagesWaitWhileItSleepsOrIsDisabled) {
  const int64_t pulse = database.get(read_pulse);
  EXPECT_TRUE(change(set_sleeping, "lms", true, "ann"));
  EXPECT_FALSE(change(set_sleeping, "lms", true, "ann"));
  EXPECT_NE(database.get(read_pulse), pulse);
  change(set_enabled, "bus", false, "");
  send_events("a", 1, 3);
  EXPECT_EQ(waiting("lms") + waiting("bus"), "");
  EXPECT_FALSE(database.get(find_agent, "lms").has_news());
  EXPECT_EQ(numbers_of(reader.peek("lms", {10})), "1 2");
  change(set_sleeping, "lms", false, "");
  change(set_enabled, "bus", true, "");
  EXPECT_TRUE(database.get(find_agent, "lms").has_news());
  EXPECT_EQ(waiting("lms") + "|" + waiting("bus"), "1 2|1 2");
  EXPECT_EQ(database.get(read_log, "lms", 10).at(0).message, "put to sleep by ann");
}

TEST_P(Queues, RequestsPassFrozenEventsAndTakeNoneAlong) {
  const std::vector<MessageId> events = send_events("a", 1, 3).ids;
  const MessageId first = request(3);
  send_events("a", 4, 5);
  const MessageId second = request(5);
  EXPECT_EQ(numbers_of(reader.hand_out("lms", {10})), "1 2 3 4 5");
  change(block, "lms", events[0], "");
  EXPECT_EQ(waiting("lms"), "3 5");
  EXPECT_EQ(ack_id("lms", first), Acknowledged::now);
  EXPECT_EQ(ack_id("lms", events[1]), Acknowledged::never_handed_out);
  EXPECT_EQ(ack_id("lms", events[0]), Acknowledged::now);
  change(unblock, "lms", "");
  EXPECT_EQ(ack_id("lms", second), Acknowledged::now);
  EXPECT_EQ(waiting("lms"), "2 4");
}

TEST_P(Queues, MessageThatIsSetAsideIsKeptAndLoggedOnce) {
  send_events("a", 1, 3);
  const Message refused = reader.read("lms", {}).messages.at(0);
  for (int time = 0; time < 2; ++time) change(set_aside, "lms", refused, "HTTP 422");
  EXPECT_EQ(waiting("lms"), "2");
  EXPECT_EQ(database.get(list_set_aside, "lms", 10).at(0).text, refused.text);
  EXPECT_EQ(errors(), fmt::format("lms: message {} of a was set aside: HTTP 422\n", refused.id));
}

TEST_P(Queues, PurgesTouchOneAgentAndLeaveTheErrors) {
  send_events("a", 1, 4);
  const int64_t epoch = reader.read("lms", {}).epoch;
  EXPECT_EQ(change(purge_queue, "lms", "ann", std::nullopt), 3U);
  EXPECT_NE(reader.read("lms", {}).epoch, epoch);
  send_events("a", 4, 5);
  EXPECT_EQ(waiting("lms") + "|" + waiting("bus"), "4|1 2 3 4");
  for (int time = 0; time < 2; ++time) change(note_failure, "lms", "no answer");
  change(note_contact, "lms");
  EXPECT_EQ(database.get(find_agent, "lms").failure, "");
  EXPECT_EQ(change(purge_log, "lms"), 3U);
  EXPECT_EQ(database.get(count_log, "lms"), 0U);
  EXPECT_EQ(errors(), "lms: its queue was purged of 3 undelivered messages by ann\nlms: no answer\n");
}

TEST_P(Queues, RecordThatCrossesAFilterIsAnInsertOrADelete) {
  declare("lms", "subscribe = [{ topic = 'a', where = 'Grade >= 9', columns = ['name'] }]");
  const auto update = [&](const char* before, const char* after) {
    send_change(fmt::format(R"({{"op":"update","key":{{"k":1}},"before":{{"k":1,{}}},"after":{{"k":1,{}}},"x":1}})",
                            before, after));
  };
  update(R"("grade":7,"name":"a")", R"("grade":8,"name":"b")");
  update(R"("grade":8,"name":"b")", R"("grade":"10","name":"c")");
  update(R"("grade":10,"name":"c")", R"("grade":11,"name":"c")");
  update(R"("grade":11,"name":"c")", R"("grade":11,"name":"d")");
  update(R"("grade":11,"name":"d")", R"("grade":8,"name":"e")");
  EXPECT_EQ(changes("lms"),
            (Texts{R"("op":"insert","key":{"k":1},"before":null,"after":{"k":1,"name":"c"}})",
                   R"("op":"update","key":{"k":1},"before":{"k":1,"name":"c"},"after":{"k":1,"name":"d"}})",
                   R"("op":"delete","key":{"k":1},"before":{"k":1,"name":"d"},"after":null})"}));
  EXPECT_EQ(changes("bus").size(), 5U);
}

TEST_P(Queues, FilterCanChooseByOperationAndSide) {
  declare("lms", R"(subscribe = [{ topic = 'a', where = "_op = 'delete' or before.n < after.n" }])");
  send_change(R"({"op":"update","before":{"n":2},"after":{"n":1}})");
  send_change(R"({"op":"update","before":{"n":1},"after":{"n":2}})");
  send_change(R"({"op":"delete","key":{"n":3},"before":{"n":3}})");
  send_events("a", 4, 5);
  EXPECT_EQ(waiting("lms"), "2 3");
}

TEST_P(Queues, WhatAFilterLeavesOutLeavesTheQueue) {
  declare("lms", "subscribe = [{ topic = 'a', where = 'n = 2' }]");
  send_events("a", 1, 5);
  const Message only = reader.hand_out("lms", {}).messages.at(0);
  EXPECT_FALSE(only.more);
  EXPECT_EQ(ack_id("lms", only.id), Acknowledged::now);
  EXPECT_TRUE(reader.hand_out("lms", {}).messages.empty());
  EXPECT_EQ(queued("lms"), 0U);
}

TEST_P(Queues, MessageThatCannotBeFilteredIsSetAsideWithoutItsValues) {
  declare("lms", "subscribe = [{ topic = 'a', where = 'n + 1 > 0' }]");
  send_change(R"({"op":"insert","after":{"n":"hunter2"}})");
  send("sis", {{.topic = "a", .text = "<xml/>", .is_opaque = true}});
  send_events("a", 1, 2);
  EXPECT_EQ(waiting("lms"), "1");
  EXPECT_EQ(database.get(backlog_of, "lms").set_aside, 2U);
  EXPECT_LACKS(errors(), "hunter2");
  EXPECT_CONTAINS(json_of(reader.read("bus", {10}).messages.at(1)), R"("topic":"a","from":"sis","body":"<xml/>"})");
}

}  // namespace
}  // namespace sluice::zone
