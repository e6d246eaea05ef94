#include <algorithm>
#include <future>
#include <utility>

#include "base/text.h"
#include "run/resync_agent.h"
#include "support/expect.h"
#include "world.h"
#include "zone/missed_deletes.h"
#include "zone/queue.h"
#include "zone/reader.h"

namespace sluice::test {
namespace {

using store::Status;

/// "feed" publishes the file, and "mirror" loads what it has published.
constexpr const char* topic_jobs = R"(
[agents.lms]
type = "subscriber"
subscribe = ["people", { topic = "pets", where = "name <> 'Tom'" }, "news"]
[agents.bus]
type = "subscriber"
subscribe = ["people"]
[jobs.feed]
key = ["id"]
extract = { agent = "files", path = "people.csv" }
loads = [{ agent = "zone", topic = "people" }]
[jobs.mirror]
key = ["id"]
extract = { agent = "zone", topic = "people" }
loads = [{ agent = "files", path = "mirror.csv", write = "full" }]
[jobs.ledger]
extract = { agent = "zone", topic = "people" }
loads = [{ agent = "zone", topic = "news" }]
)";

constexpr const char* pets_job = R"(
[jobs.a_pets]
parent = "feed"
key = ["id"]
extract = { agent = "files", path = "pets.csv" }
loads = [{ agent = "zone", topic = "pets" }]
)";

/// "people:insert 1" for each message.
std::vector<std::string> queue_of(World& world, const std::string& agent) {
  const zone::Config config;
  std::vector<std::string> messages;
  for (const zone::Message& message : zone::Reader(world.store.database(), config).read(agent, {1000}).messages) {
    const auto text_after = [&](std::string_view label) {
      const std::string_view rest = message.text.substr(message.text.find(label) + label.size());
      return rest.substr(0, rest.find('"'));
    };
    messages.push_back(fmt::format("{}:{} {}", message.topic, text_after(R"("op":")"), text_after(R"("id":")")));
  }
  return messages;
}

TEST(TopicFaults, FamilyPublishesExactlyOnceAndInOrderWhateverCrashes) {
  World world(sql::Dialect::sqlite, std::string(topic_jobs) + pets_job);
  const auto run_with = [&](const std::string& person, const std::string& pet) {
    world.feed({{person, "a"}});
    world.folder.write("pets.csv", "id,name\n" + pet + ",Rex\n");
    return world.run("feed").status;
  };
  // It strides up to the first commit that publishes, and from one stride before that tries every operation.
  int stride = 8;
  bool struck = true;
  for (int operation = 1; struck && !HasFailure(); operation += stride) {
    SCOPED_TRACE(operation);
    world.reset();
    run_with("1", "8");
    struck = world.under_fault({operation, true, true}, [&] { run_with("2", "9"); });
    if (stride > 1 && queue_of(world, "lms").size() > 2) operation -= std::exchange(stride, 1);
    EXPECT_EQ(run_with("2", "9"), Status::loaded);
    EXPECT_EQ(queue_of(world, "lms"), (std::vector<std::string>{"people:insert 1", "pets:insert 8", "people:insert 2",
                                                                "pets:insert 9", "pets:delete 8", "people:delete 1"}));
  }
  EXPECT_EQ(stride, 1);
}

TEST(TopicFaults, ExtractLosesAndRepeatsNothingWhateverCrashes) {
  World world(sql::Dialect::sqlite, topic_jobs);
  for_every_crash([&](const Faults::Plan& plan) {
    world.reset();
    world.feed({{"1", "a"}});
    world.run("feed");
    const bool struck =
        world.under_fault(plan, [&] { world.run("mirror"); }) | world.under_fault(plan, [&] { world.run("ledger"); });
    world.feed({{"1", "a"}, {"2", "b"}});
    for (const char* job : {"feed", "mirror", "ledger"}) EXPECT_EQ(world.run(job).status, Status::loaded);
    std::vector<std::string> lines = split(world.folder.read("mirror.csv"), '\n');
    std::ranges::sort(lines);
    EXPECT_EQ(join(lines, " "), " 1,a 2,b id,name");
    EXPECT_EQ(queue_of(world, "lms").size(), 4U);
    for (const char* queue : {"job:mirror", "job:ledger"}) EXPECT_EQ(queue_of(world, queue).size(), 0U);
    return struck;
  });
}

TEST(TopicResync, ColumnThatHasBecomeSensitiveIsNotSent) {
  World world(sql::Dialect::sqlite, topic_jobs);
  store::Database& database = world.store.database();
  world.feed({{"1", "Ann"}});
  world.run("feed");
  job::Catalog catalog = job::Catalog::read(world.folder.path());
  catalog.jobs.at("feed").sensitive = {"name"};
  run::resync_agent({database, catalog}, "bus", "ann");
  const zone::Packet packet = zone::Reader(database, *catalog.zone).read("bus", {1000});
  ASSERT_EQ(packet.messages.size(), 2U);
  EXPECT_CONTAINS(std::string(packet.messages.back().text), R"("after":{"id":"1"})");
}

TEST(TopicRollout, NewSubscriberChangesTheJobsThatPublishToIt) {
  World before(sql::Dialect::sqlite, topic_jobs);
  World after(sql::Dialect::sqlite, topic_jobs + std::string("[agents.hr]\ntype = 'subscriber'\nsubscribe = ['news']"));
  EXPECT_NE(before.job("ledger").definition, after.job("ledger").definition);
  EXPECT_EQ(before.job("feed").definition, after.job("feed").definition);
}

constexpr const char* school_watchers = R"(
[agents.north]
type = "subscriber"
subscribe = [{ topic = "people", where = "name = 'north'" }]
[agents.south]
type = "subscriber"
subscribe = [{ topic = "people", where = "name = 'south'" }]
)";

using Summaries = std::vector<std::string>;

/// A World wraps its destinations, which hides that they are topics.
Status run_unwrapped(World& world, const std::string& name) {
  const job::Catalog catalog = job::Catalog::read(world.folder.path());
  return run::run_job({world.store.database(), catalog}, catalog.job(name), {}).run.status;
}

TEST(SharedTopic, FilterThatPassesOnlyTheOldRecordGetsADeleteOnceThatLoadLetsGo) {
  World world(sql::Dialect::sqlite, std::string(topic_jobs) + school_watchers + R"(
[jobs.other]
key = ["id"]
extract = { agent = "files", path = "other.csv" }
loads = [{ agent = "zone", topic = "people" }]
)");
  world.feed({{"1", "north"}, {"2", "north"}});
  run_unwrapped(world, "feed");
  world.folder.write("other.csv", "id,name\n1,south\n");
  run_unwrapped(world, "other");
  EXPECT_EQ(queue_of(world, "north").size(), 2U);
  world.feed({{"2", "north"}});
  run_unwrapped(world, "feed");
  EXPECT_EQ(queue_of(world, "north"), (Summaries{"people:insert 1", "people:insert 2", "people:delete 1"}));
  EXPECT_EQ(queue_of(world, "bus"),
            (Summaries{"people:insert 1", "people:insert 2", "people:insert 1", "people:update 1"}));
}

TEST(SharedTopic, RecordsThatChangeRoutesBothWaysAreSettledInOneRun) {
  World world(sql::Dialect::sqlite, std::string(school_watchers) + R"(
[jobs.feed]
key = ["id"]
extract = { agent = "files", path = "people.csv" }
loads = [{ name = "north", agent = "zone", topic = "people", where = "name = 'north'" },
         { name = "south", agent = "zone", topic = "people", where = "name = 'south'" }]
)");
  world.feed({{"1", "north"}, {"2", "south"}});
  run_unwrapped(world, "feed");
  world.feed({{"1", "south"}, {"2", "north"}});
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(run_unwrapped(world, "feed"), Status::loaded);
    EXPECT_EQ(queue_of(world, "north"),
              (Summaries{"people:insert 1", "people:insert 2", "people:insert 2", "people:delete 1"}));
    EXPECT_EQ(queue_of(world, "south"),
              (Summaries{"people:insert 2", "people:insert 1", "people:delete 2", "people:insert 1"}));
  }
}

TEST(SharedTopic, LoadLooksAtItsNeighboursOnlyOnceItHasItsTurn) {
  World world(sql::Dialect::sqlite, topic_jobs);
  store::Database& database = world.store.database();
  world.feed({{"1", "a"}});
  auto turn = std::make_unique<store::Lease>(database, "topic people");
  auto running = std::async(std::launch::async, [&] { return world.run("feed").status; });
  EXPECT_EQ(running.wait_for(Milliseconds(300)), std::future_status::timeout);
  EXPECT_EQ(queue_of(world, "bus"), Summaries());
  turn.reset();
  EXPECT_EQ(running.get(), Status::loaded);
  EXPECT_FALSE(database.get(store::find_lease, "topic people"));
}

class AgentResync : public ::testing::TestWithParam<sql::Dialect> {};
ON_BOTH_DIALECTS(AgentResync);

TEST_P(AgentResync, OneAgentGetsParentsThenChildrenBetweenEarlierAndLaterChanges) {
  World world(GetParam(), std::string(topic_jobs) + pets_job);
  store::Database& database = world.store.database();
  const job::Catalog catalog = job::Catalog::read(world.folder.path());
  world.feed({{"1", "a"}, {"2", "b"}});
  world.folder.write("pets.csv", "id,name\n8,Rex\n9,Tom\n");
  world.run("feed");
  database.transact([](sql::Connection& transaction) { zone::purge_queue(transaction, "lms", "ann"); });
  world.feed({{"1", "a"}});
  world.run("feed");

  const run::AgentResync resync = run::resync_agent({database, catalog}, "lms", "ann");
  world.feed({{"1", "z"}});
  world.run("feed");
  EXPECT_EQ(queue_of(world, "lms"),
            (std::vector<std::string>{"people:delete 2", "people:insert 1", "pets:insert 8", "people:update 1"}));
  EXPECT_EQ(queue_of(world, "bus").size(), 4U);
  EXPECT_EQ(resync.parts.size(), 2U);
  EXPECT_EQ(resync.without_baseline, std::vector<std::string>{"news"});
  EXPECT_FAILS(run::resync_agent({database, catalog}, "files", "ann"), "no subscriber");
}

TEST_P(AgentResync, PurgedDeletesAreSentOnceUnlessTheirRecordsAreBack) {
  World world(GetParam(), std::string(topic_jobs) + pets_job);
  store::Database& database = world.store.database();
  const job::Catalog catalog = job::Catalog::read(world.folder.path());
  const auto run_with = [&](const People& people, const std::string& pets) {
    world.feed(people);
    world.folder.write("pets.csv", "id,name\n" + pets);
    ASSERT_EQ(world.run("feed").status, Status::loaded);
  };
  const auto purge = [&] {
    zone::note_doomed_deletes(database, *catalog.zone, "lms", {INT64_MAX});
    database.transact([](sql::Connection& transaction) { zone::purge_queue(transaction, "lms", "ann"); });
  };
  run_with({{"1", "a"}, {"2", "b"}, {"3", "c"}}, "8,Rex\n9,Tom\n");
  // The pet that is renamed leaves the filter.
  run_with({{"1", "a"}}, "8,Tom\n");
  run_with({{"1", "a"}, {"3", "back"}}, "8,Tom\n");
  for (int round = 0; round < 2; ++round) {
    purge();
    run::resync_agent({database, catalog}, "lms", "ann");
    EXPECT_EQ(queue_of(world, "lms"),
              (Summaries{"people:insert 1", "people:insert 3", "pets:delete 8", "people:delete 2"}));
  }
  EXPECT_TRUE(database.get(zone::list_missed_deletes, "lms").empty());
}

}  // namespace
}  // namespace sluice::test
