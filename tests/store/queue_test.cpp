#include "store/queue.h"

#include "store_fixture.h"

namespace sluice::store {
namespace {

using namespace std::chrono_literals;

using Queue = QueueFixture;

TEST_P(Queue, PayloadsComeBackExactAndInOrder) {
  const Texts payloads{"", std::string("\0'\\\xFF?", 5), std::string(most_payload_bytes, '\''), "last"};
  add(payloads);
  EXPECT_TRUE(listed() == payloads);
  EXPECT_TRUE(payloads_of(take(10)->tasks) == payloads);
  EXPECT_TRUE(listed(TaskState::running) == payloads);
}

TEST_P(Queue, TasksMergeHoweverFarApartTheyAreInOneCall) {
  std::vector<NewTask> many(100'002);
  many.front() = {.payload = "old", .unique = "key"};
  many.back() = {.payload = "new", .unique = "key"};
  const Enqueued enqueued = add_tasks(many);
  EXPECT_EQ(std::pair(enqueued.added, enqueued.merged), std::pair(100'001UL, 1UL));
  EXPECT_EQ(status().waiting, 100'001);
  EXPECT_EQ(change(find_waiting, "q", "key")->payload, "new");
}

TEST_P(Queue, RefusesAPayloadOrNamePastItsLimit) {
  EXPECT_FAILS(add({"a", std::string(most_payload_bytes + 1, 'x')}), "the limit is 1,048,576");
  EXPECT_FAILS(change(pause_queue, std::string(256, 'q'), true), "1 to 255 bytes");
  EXPECT_TRUE(database().get(list_queues).empty());
}

TEST_P(Queue, DelayedTaskIsGivenOnlyWhenItsTimeComes) {
  const Instant start = database().get(read_clock);
  add_tasks({{.payload = "late", .from = start + 1h, .delay = 1h}, {.payload = "soon", .delay = 200ms}});
  std::optional<Claim> claimed;
  ASSERT_TRUE(eventually([&] { return (claimed = take(10)).has_value(); }));
  EXPECT_GE(database().get(read_clock), start + 200ms);
  EXPECT_EQ(payloads_of(claimed->tasks), Texts{"soon"});
  EXPECT_EQ(tasks().at(0).available, start + 2h);
  EXPECT_FALSE(is_ready());
}

TEST_P(Queue, UniqueKeyReplacesPostponesOrKeeps) {
  const std::string key(100'000, 'k');
  const Enqueued first = add_tasks({{.payload = "a", .unique = key}, {.payload = "b", .unique = key}});
  EXPECT_EQ(std::pair(first.added, first.merged), std::pair(1UL, 1UL));
  add_tasks({{.payload = "c", .delay = 1h, .unique = key, .if_waiting = IfWaiting::keep}});
  EXPECT_TRUE(is_ready());
  add_tasks({{.payload = "d", .delay = 1h, .unique = key, .if_waiting = IfWaiting::postpone}});
  EXPECT_FALSE(is_ready());
  EXPECT_EQ(change(find_waiting, "q", key)->payload, "b");
  EXPECT_EQ(add_tasks({{.payload = "e", .unique = key}}).merged, 1);
  EXPECT_EQ(payloads_of(take(10)->tasks), Texts{"e"});
  EXPECT_FALSE(change(find_waiting, "q", key));
}

TEST_P(Queue, ThousandsOfKeyedTasksMergeAndAreClaimedTogether) {
  std::vector<NewTask> many;
  many.reserve(2500);
  for (int number = 0; number < 2500; ++number)
    many.push_back({.payload = std::to_string(number), .unique = std::to_string(number)});
  add_tasks(many);
  EXPECT_EQ(add_tasks(many).merged, 2500);
  EXPECT_EQ(take(2400)->tasks.back().payload, "2399");
  EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_task_keys"), 100);
}

TEST_P(Queue, OrderOutlivesAClockThatGoesBack) {
  add({"z"});
  end(*take(1), Fate::Kind::done);
  store.execute("UPDATE sluice_queues SET latest_at = latest_at + 3600000");
  add({"a"});
  add({"b"});
  EXPECT_GT(tasks().at(1).available, database().get(read_clock) + 50min);
  EXPECT_EQ(payloads_of(take(2)->tasks), (Texts{"a", "b"}));
}

TEST_P(Queue, StatusCountsEveryState) {
  add({"a", "b", "c", "d"});
  add_tasks({{.delay = 1h}});
  end(*take(1), Fate::Kind::dead);
  take(2);
  store.execute(
      "INSERT INTO sluice_inbox (queue, payload, delay_seconds) VALUES ('q', '', NULL), ('q', '', 60), ('Q', '', 60)");
  store.execute("UPDATE sluice_tasks SET available_at = available_at - 60000");
  change(pause_queue, "q", true);
  const std::vector<QueueStatus> all = database().get(list_queues);
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(std::tie(all[0].name, all[0].waiting, all[0].age), std::tuple("Q", 1, 0ms));
  EXPECT_EQ(std::tie(all[1].paused, all[1].waiting, all[1].delayed, all[1].running, all[1].dead),
            std::tuple(true, 4, 2, 2, 1));
  EXPECT_GE(all[1].age, 1min);
  EXPECT_LT(all[1].age, 10min);
}

TEST_P(Queue, PausedOneTakesTasksAndGivesNone) {
  change(pause_queue, "q", true);
  add({"a"});
  EXPECT_FALSE(is_ready());
  EXPECT_FALSE(take(1));
  change(pause_queue, "q", false);
  EXPECT_TRUE(take(1));
}

TEST_P(Queue, RetriedTaskJoinsTheBackWithItsProgressAndNoAttempts) {
  add({"a", "b", "c"});
  Claim claimed = *take(2);
  claimed.tasks[0].progress = "half";
  end(claimed, Fate::Kind::dead);
  EXPECT_EQ(change(retry_dead, "q", std::vector<int64_t>{claimed.tasks[0].id, 99}), 1);
  EXPECT_EQ(listed(), (Texts{"c", "a"}));
  EXPECT_EQ(tasks().at(1).progress, "half");
  EXPECT_EQ(tasks().at(1).attempts, 0);
  EXPECT_EQ(change(purge_tasks, "q", TaskState::dead, all_ids), 1);
  EXPECT_EQ(listed(TaskState::dead), Texts{});
}

TEST_P(Queue, PurgeLeavesRunningTasksAndMakesNoQueue) {
  EXPECT_EQ(change(purge_tasks, "typo", TaskState::waiting, all_ids), 0);
  EXPECT_TRUE(database().get(list_queues).empty());
  add({"a", "b", "c", "d"});
  take(1);
  EXPECT_EQ(change(purge_tasks, "q", TaskState::waiting, std::vector<int64_t>{1, 3}), 1);
  EXPECT_EQ(listed(), (Texts{"b", "d"}));
  EXPECT_FAILS(change(purge_tasks, "q", TaskState::running, all_ids), "cannot be purged");
}

TEST_P(Queue, ProgressIsMentionedInEveryStateUntilItsTaskIsDone) {
  const auto mentioned = [&] { return change(is_mentioned, "q", "file-7"); };
  add({"file-7"});
  Claim claimed = *take(1);
  EXPECT_FALSE(mentioned());
  claimed.tasks[0].progress = "wrote file-7.csv";
  lease.write([&](const Fenced& transaction) { save_progress(transaction, claimed); });
  EXPECT_TRUE(mentioned());
  end(claimed, Fate::Kind::handed_back);
  EXPECT_TRUE(mentioned());
  end(*take(1), Fate::Kind::dead);
  EXPECT_TRUE(mentioned());
  change(retry_dead, "q", all_ids);
  end(*take(1), Fate::Kind::done);
  EXPECT_FALSE(mentioned());
}

TEST_P(Queue, DamagedPackIsAnErrorThatNamesTheQueueAndCanBePurged) {
  for (const auto& [pack, message] : {std::pair{"X'01'", "is cut short"},
                                      {"X'09000000000000000000'", "has format 9"},
                                      {"substr(pack, 1, 15)", "fails its checksum"}}) {
    add({"some payload"});
    store.execute(std::string("UPDATE sluice_tasks SET pack = ") + pack);
    EXPECT_FAILS(take(1), std::string("in queue \"q\", a pack of tasks ") + message);
    EXPECT_EQ(change(purge_tasks, "q", TaskState::waiting, all_ids), 1);
  }
}

ON_BOTH_DIALECTS(Queue);

}  // namespace
}  // namespace sluice::store
