#include "zone/sweep.h"

#include "base/random.h"
#include "zone/draft.h"
#include "zone/known_objects.h"
#include "zone_fixture.h"

namespace sluice::zone {
namespace {

class Sweeping : public ZoneFixture {
 protected:
  Sweeping() {
    declare("lms", "subscribe = ['a']");
    declare("bus", "subscribe = ['a']");
  }

  void sweep(const Horizon& horizon = {}) {
    store::Sweeper sweeper(lease);
    drop_undelivered(sweeper, config, horizon,
                     [&](sql::Connection&, const std::string& agent, const std::string& what) {
                       alarms += agent + ": " + what + "\n";
                     });
    sweep_zone(sweeper, config, horizon);
  }

  void drain(const std::string& agent) { ack(agent, database.get(find_agent, agent).newest); }

  /// They do not compress, so they take a blob.
  store::Action draft_many(int count) {
    Draft draft(lease, config, {.topic = "a", .publisher = queue_of_job("people")});
    Packer packer;
    for (int number = 0; number < count; ++number)
      packer.add(
          {}, fmt::format(R"({{"op":"insert","after":{{"x":"{:x}{:x}","n":{}}}}})", random_id(), random_id(), number));
    draft.add(packer.take());
    return draft.finish();
  }

  store::Lease lease{database, "test", std::chrono::hours(1)};
  const Instant tomorrow = now() + std::chrono::days(1);
  std::string alarms;
};
ON_BOTH_DIALECTS(Sweeping);

TEST_P(Sweeping, LargeRunIsAFewRowsAndStaysUntilTheLastQueueIsPastIt) {
  constexpr int count = 30'000;
  const store::Action publish_all = draft_many(count);
  EXPECT_EQ(queued("lms"), 0U);
  database.transact(publish_all);
  EXPECT_EQ(queued("lms"), uint64_t{count});
  EXPECT_LT(rows("packs"), 20);
  EXPECT_EQ(store.number("SELECT SUM(LENGTH(pack)) FROM sluice_packs"), 0);

  drain("bus");
  ack("lms", reader.read("lms", {count - 2, SIZE_MAX}).through);
  sweep();
  EXPECT_EQ(rows("packs"), 1);
  EXPECT_EQ(numbers_of(Reader(database, config).read("lms", {10})), "29998 29999");
  drain("lms");
  sweep();
  EXPECT_EQ(rows("packs") + rows("blobs") + rows("blob_holders"), 0);
  send_events("a", 1, 2);
  EXPECT_EQ(waiting("lms"), "1");
  EXPECT_EQ(queued("lms"), 1U);
  EXPECT_EQ(alarms, "");
}

TEST_P(Sweeping, FilterWithAColumnThatAJobLacksStopsTheQueueAndLosesNothing) {
  declare("lms", "subscribe = [{ topic = 'a', where = 'm = 1' }]");
  database.transact(draft_many(3));
  EXPECT_FAILS(reader.hand_out("lms", {}), R"(its `where` names the column "m")");
  declare("lms", "subscribe = [{ topic = 'a', where = 'n = 1' }]");
  EXPECT_EQ(waiting("lms"), "1");
}

TEST_P(Sweeping, NothingUndeliveredIsDroppedWithoutAnAlarm) {
  send_events("a", 1, 4);
  send("sis", {event("a", 9)}, true);
  change(set_aside, "lms", reader.read("lms", {}).messages.at(0), "no");
  drain("bus");
  sweep({.abandoned = tomorrow});
  EXPECT_EQ(alarms, "");

  store.execute("UPDATE sluice_packs SET at = 1000");
  store.execute("UPDATE sluice_set_aside SET at = 1000");
  declare("hr", "publish = ['a']");
  send("hr", {event("a", 4)});
  sweep({.undelivered = Instant(std::chrono::seconds(1))});
  EXPECT_EQ(waiting("lms"), "4");
  EXPECT_CONTAINS(alarms, "lms: dropped 2 undelivered messages that had waited");
  EXPECT_CONTAINS(alarms, "lms: dropped 1 undelivered message that had been set aside");
  EXPECT_CONTAINS(alarms, "sis: dropped 1 undelivered message of its own");
  EXPECT_LACKS(alarms, "bus");
  EXPECT_CONTAINS(errors(), "lms: dropped 2");
}

TEST_P(Sweeping, AgentThatLeavesTheConfigLeavesNothingInTheEnd) {
  send("sis", {event("a", 1, "x")});
  config.subscribers.erase("lms");
  config.subscribers.erase("bus");
  sweep();
  EXPECT_EQ(queued("lms"), 1U);
  sweep({.abandoned = tomorrow, .ids = tomorrow, .log = tomorrow});
  EXPECT_CONTAINS(alarms, "lms: dropped 1");
  for (const char* table : {"packs", "streams", "spans", "agents", "message_ids", "agent_log"})
    EXPECT_EQ(rows(table), 0) << table;
}

TEST_P(Sweeping, FloodOfLinesPushesOutNoError) {
  change(write_log, "lms", log::Level::error, "grave");
  for (int line = 0; line < 5; ++line) change(write_log, "lms", log::Level::info, "chatter");
  sweep({.most_log_lines = 2});
  EXPECT_EQ(database.get(count_log, "lms"), 3U);
  EXPECT_EQ(errors(), "lms: grave\n");
}

TEST_P(Sweeping, PartialEventIsCompletedFromEarlierOnes) {
  const auto complete = [&](DecodedEvent partial) {
    KnownObjects(database, &lease, "people", {"id", "name", "grade"}).complete({&partial, 1});
    std::string text;
    for (const auto& value : partial.values) text += value.second.value_or("-");
    return text;
  };
  EXPECT_EQ(complete({Op::insert, "A", {{0, "7"}, {1, "ann"}, {2, "8"}}}), "7ann8");
  EXPECT_EQ(complete({Op::update, "A", {{2, "9"}}}), "7ann9");
  EXPECT_EQ(complete({Op::update, "A", {{1, std::nullopt}}}), "7-9");
  EXPECT_EQ(complete({Op::update, "B", {{2, "1"}}}), "1");
  EXPECT_EQ(complete({Op::update, "B", {{0, "8"}, {1, "bo"}, {2, "2"}}}), "8bo2");
  EXPECT_EQ(complete({Op::remove, "A"}), "7-9");
  sweep({.abandoned = tomorrow});
  EXPECT_EQ(rows("known_objects"), 1);
}

}  // namespace
}  // namespace sluice::zone
