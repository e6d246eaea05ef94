#include <fcntl.h>
#include <unistd.h>

#include "one_worker.h"

namespace sluice::test {
namespace {

class Queues : public OneWorker {
 protected:
  void SetUp() override { configure(orders_job); }

  Ended enqueue(const std::string& words, const std::string& lines) {
    folder.write("input", lines);
    return wait(start("enqueue --json " + words, folder / "input"));
  }

  const std::string orders_job = R"(
    [jobs.ship]
    kind = "realtime"
    extract = { agent = "queue", queue = "orders", attempts = 1 }
    loads = [{ agent = "db", table = "shipped" }]
  )";
};

TEST_F(Queues, EnqueueTakesEveryLineOrNone) {
  const Ended bad = enqueue("orders", "{\"id\":1}\n{\"id\":\n");
  EXPECT_EQ(bad.exit, 2);
  EXPECT_CONTAINS(bad.err, "stdin:2");
  const Ended endless = wait(start("enqueue orders", "/dev/zero"));
  EXPECT_EQ(endless.exit, 2);
  EXPECT_CONTAINS(endless.err, "256 MiB");
  EXPECT_EQ(sluice("queue list --json").json("/0/waiting"), "0");

  const Ended good = enqueue("orders", "{\"id\":1}\n{\"id\":12345678901234567890.10}\n");
  EXPECT_EQ(good.json("/added"), "2");
  EXPECT_EQ(good.err, "");
  EXPECT_EQ(sluice("status --json").json("/queues/0/waiting"), "2");
  EXPECT_CONTAINS(sluice("queue show orders --json").out, R"("payload":{"id":12345678901234567890.10})");
}

TEST_F(Queues, UniqueTasksMergeAsAsked) {
  enqueue("orders --unique a --unique b", "{\"a\":1,\"b\":1,\"v\":1}\n{\"a\":2,\"b\":1,\"v\":1}\n");
  EXPECT_EQ(enqueue("orders --unique a --unique b --if-waiting postpone --delay 1h", R"({"a":1,"b":1,"v":2})")
                .json("/merged"),
            "1");
  EXPECT_EQ(sluice("queue list --json").json("/0/delayed"), "1");
  EXPECT_EQ(sluice("queue show orders --json").json("/1/payload"), R"({"a":1,"b":1,"v":1})");
  enqueue("orders --at due", R"({"due":"2999-01-01T00:00:00Z"})");
  EXPECT_CONTAINS(sluice("queue show orders --json").json("/2/available"), "2999-01-01");
  expect_refused("enqueue orders --if-waiting keep", 2, "--unique");
}

TEST_F(Queues, MisspeltNamesGetASuggestionAndTriggersAreOutOfReach) {
  expect_refused("queue show ordres", 2, "Did you mean \"orders\"?");
  const Ended stray = enqueue("ordres", "{\"id\":1}");
  EXPECT_EQ(stray.exit, 0);
  EXPECT_CONTAINS(stray.err, "Did you mean");
  EXPECT_EQ(enqueue("ordres --config nowhere", "{\"id\":1}").all(),
            "{\"queue\":\"ordres\",\"added\":1,\"merged\":0}\n");

  configure(orders_job + people_job() + table_load());
  ASSERT_EQ(sluice("trigger people").exit, 0);
  EXPECT_LACKS(sluice("queue list").out, "people");
  expect_refused("queue purge @people --waiting", 2, "no queue");
  EXPECT_EQ(enqueue("@people", "{\"id\":1}").exit, 2);
  expect_refused("trigger ship", 2, "realtime");
  expect_refused("resync ship", 2, "queue");
}

TEST_F(Queues, DeadTasksCanBeShownRetriedAndPurged) {
  db("CREATE TABLE shipped (id INTEGER CHECK (id > 2))");
  enqueue("orders", "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n");
  start_worker();
  await_json("queue list", "/0/dead", "2");
  const Ended dead = sluice("queue show orders --dead --json");
  EXPECT_CONTAINS(dead.json("/0/error"), "CHECK");
  expect_refused("queue retry orders --id 99", 1, "no dead task");

  EXPECT_EQ(sluice("queue pause orders --json").json("/paused"), "true");
  EXPECT_EQ(sluice("queue retry orders --json --id " + dead.json("/0/id")).json("/retried"), "1");
  EXPECT_EQ(sluice("queue purge orders --json").json("/purged"), "1");
  EXPECT_EQ(sluice("queue list --json").json("/0/waiting"), "1");
  db("DROP TABLE shipped");
  db("CREATE TABLE shipped (id INTEGER)");
  sluice("queue resume orders");
  await("the retried task", [&] { return !db("SELECT id FROM shipped").empty(); });
  EXPECT_EQ(db("SELECT id FROM shipped"), (Table{{dead.json("/0/payload/id")}}));
}

TEST_F(Queues, PurgeAsksOnATerminalAndReachesTheInbox) {
  enqueue("orders", "{\"id\":1}");
  sql::open_sqlite(folder / ".sluice/state.db", {.access = sql::SqliteOptions::Access::create})
      ->execute(R"(INSERT INTO sluice_inbox (queue, payload) VALUES ('orders', '{"id":2}'))");
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  ASSERT_EQ(::write(terminal, "n\ny\n", 4), 4);
  const Ended declined = wait(start("queue purge orders --waiting", ptsname(terminal)));
  EXPECT_EQ(declined.exit, 1);
  EXPECT_CONTAINS(declined.err, "2 waiting tasks");
  EXPECT_EQ(wait(start("queue purge orders --waiting --json", ptsname(terminal))).json("/purged"), "2");
  close(terminal);
}

TEST_F(Queues, ShowHidesValuesThatMayBeSensitive) {
  enqueue("orders", R"({"card":"4111"})");
  const auto expect_hidden = [&](const std::string& words) {
    for (const char* form : {"", " --json"}) {
      const Ended shown = sluice(words + form);
      EXPECT_CONTAINS(shown.out, "card");
      EXPECT_LACKS(shown.all(), "4111");
    }
  };
  EXPECT_CONTAINS(sluice("queue show orders").out, "4111");
  expect_hidden("queue show orders --config nowhere");
  const std::string finder = R"(
    [jobs.find]
    sensitive = ["card"]
    extract = { agent = "files", path = "orders.csv" }
    loads = [{ agent = "queue", queue = "orders", columns = ["card"] }]
  )";
  configure(finder);
  ASSERT_EQ(sluice("validate").exit, 0);
  expect_hidden("queue show orders");
  configure(orders_job + finder);
  EXPECT_CONTAINS(sluice("validate").err, "Add it to `sensitive`");
}

TEST_F(Queues, BuiltInAgentIsATypeThatNeedsNoCheck) {
  EXPECT_EQ(sluice("types --json").json("/agents/11/name"), "queue");
  EXPECT_EQ(sluice("types --json").json("/agents/11/source_kinds"), R"(["batch","realtime"])");
  EXPECT_EQ(sluice("types --json").json("/agents/0/source_kinds"), R"(["batch"])");
  EXPECT_LACKS(sluice("check --json").out, "\"queue\"");
  EXPECT_EQ(sluice("plan --all").exit, 0);
}

}  // namespace
}  // namespace sluice::test
