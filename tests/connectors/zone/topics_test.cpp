#include "support/http/web_service.h"
#include "support/program/project.h"

namespace sluice::test {
namespace {

constexpr const char* publishing = R"(
safeguard.enabled = false
loads = [{ agent = "zone", topic = "people" }]
)";

constexpr const char* mirror = R"(
[jobs.mirror]
key = ["id"]
extract = { agent = "zone", topic = "people" }
[[jobs.mirror.loads]]
agent = "db"
table = "people"
create = true
)";

class Topics : public ::testing::Test, protected Project {
 protected:
  void start_with(const std::string& more, int records = 20) {
    configure(people_job() + publishing + more);
    publish(0, records);
  }

  void publish(int first, int end) {
    feed(first, end);
    ASSERT_EQ(run().exit, 0);
  }

  std::string mirrored() { return *db("SELECT COUNT(*) FROM people").at(0).at(0); }

  std::string faults_of(const std::string& toml) {
    configure(toml);
    const Ended ended = sluice("validate");
    EXPECT_EQ(ended.exit, 2);
    return ended.all();
  }
};

TEST_F(Topics, JobTakesTheChangesOfManyRunsInOrderAndOnce) {
  start_with(mirror);
  EXPECT_EQ(sluice("plan mirror --json").outcome(), "planned +20 ~0 -0");
  EXPECT_CONTAINS(sluice("preview mirror").out, "name7");
  EXPECT_EQ(run("mirror").outcome(), "loaded +20 ~0 -0");
  publish(2, 22);
  publish(1, 21);
  EXPECT_EQ(run("mirror").outcome(), "loaded +1 ~0 -1");
  const Ended idle = run("mirror");
  EXPECT_EQ(idle.outcome(), "loaded +0 ~0 -0");
  EXPECT_EQ(idle.json("/extracted"), "0");
  EXPECT_EQ(mirrored(), "20");
}

TEST_F(Topics, JobCanRunBeforeAnythingIsPublished) {
  configure(people_job() + publishing + mirror);
  EXPECT_CONTAINS(sluice("plan mirror").all(), "no message is waiting");
  EXPECT_EQ(run("mirror").json("/status"), "loaded");
  publish(0, 3);
  EXPECT_EQ(run("mirror").outcome(), "loaded +3 ~0 -0");
}

TEST_F(Topics, NothingIsPublishedBeforeTheSafeguardHasPassedIt) {
  configure(people_job() + "loads = [{ agent = 'zone', topic = 'people' }]" + mirror);
  publish(0, 20);
  run("mirror");
  feed(10, 20);
  EXPECT_EQ(run().exit, 3);
  EXPECT_EQ(run("mirror").json("/extracted"), "0");
  EXPECT_EQ(sluice("approve people").exit, 0);
  EXPECT_EQ(run("mirror").json("/extracted"), "10");
}

TEST_F(Topics, ReceivingJobHasItsOwnSafeguard) {
  start_with(mirror);
  run("mirror");
  publish(10, 20);
  EXPECT_EQ(run("mirror").json("/status"), "held");
  publish(10, 21);
  EXPECT_EQ(run("mirror").json("/status"), "blocked");
  EXPECT_EQ(mirrored(), "20");
  EXPECT_EQ(sluice("rollback mirror").exit, 0);
  EXPECT_EQ(run("mirror").outcome(), "loaded +1 ~0 -0");
  publish(20, 21);
  EXPECT_EQ(run("mirror").exit, 3);
  EXPECT_EQ(sluice("approve mirror").exit, 0);
  EXPECT_EQ(mirrored(), "11");
}

TEST_F(Topics, RecordThatMovesToAnotherPublisherIsNotDeleted) {
  write("south.csv", "id,name\n50,Sam\n");
  start_with(std::string(mirror) + R"(
[jobs.south]
key = ["id"]
extract = { agent = "files", path = "south.csv" }
)" + publishing,
             3);
  EXPECT_EQ(run("south").exit, 0);
  EXPECT_EQ(run("mirror").outcome(), "loaded +4 ~0 -0");
  write("south.csv", "id,name\n50,Sam\n0,moved\n");
  EXPECT_EQ(run("south").exit, 0);
  publish(1, 3);
  EXPECT_EQ(run("mirror").outcome(), "loaded +0 ~1 -0");
  write("south.csv", "id,name\n50,Sam\n");
  EXPECT_EQ(run("south").exit, 0);
  EXPECT_EQ(run("mirror").outcome(), "loaded +0 ~0 -1");
}

TEST_F(Topics, RefusedRecordComesAgainWithOrWithoutAKey) {
  start_with(std::string(mirror) + R"(
[jobs.ledger]
extract = { agent = "zone", topic = "people" }
loads = [{ agent = "db", table = "ledger" }, { name = "copy", agent = "db", table = "copy", create = true }]
)",
             3);
  db("CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT)");
  db("CREATE TABLE ledger (_op TEXT, id TEXT, name TEXT)");
  for (const std::string table : {"people", "ledger"}) {
    db(fmt::format("CREATE TRIGGER no_{0} BEFORE INSERT ON {0} WHEN NEW.id = '1' BEGIN SELECT RAISE(ABORT, 'no'); END",
                   table));
  }
  EXPECT_EQ(run("mirror").exit, 4);
  EXPECT_EQ(run("ledger").exit, 4);
  db("DROP TRIGGER no_people");
  db("DROP TRIGGER no_ledger");
  publish(1, 3);
  EXPECT_EQ(run("mirror").outcome(), "loaded +1 ~0 -1");
  EXPECT_EQ(run("ledger").exit, 0);
  EXPECT_EQ(db("SELECT _op || id FROM ledger"), (Table{{"insert0"}, {"insert2"}, {"insert1"}, {"delete0"}}));
  EXPECT_EQ(db("SELECT _op || id FROM copy"), (Table{{"insert0"}, {"insert1"}, {"insert2"}, {"delete0"}}));
}

TEST_F(Topics, LoadThatWasDisabledAppendsWhatItHasMissed) {
  const auto ledger = [](const char* enabled) {
    return fmt::format(R"([jobs.ledger]
extract = {{ agent = "zone", topic = "people" }}
loads = [{{ agent = "db", table = "people", create = true, enabled = {} }},
         {{ name = "copy", agent = "db", table = "copy", create = true }}])",
                       enabled);
  };
  int records = 0;
  for (const char* enabled : {"true", "false", "true"}) {
    start_with(ledger(enabled), ++records);
    EXPECT_EQ(run("ledger").exit, 0);
  }
  EXPECT_EQ(mirrored(), "3");
}

TEST_F(Topics, MisspeltColumnOfASubscriptionIsAnError) {
  start_with("[agents.lms]\ntype = 'subscriber'\nsubscribe = [{ topic = 'people', columns = ['nmae'] }]", 1);
  EXPECT_CONTAINS(sluice("errors lms").out, R"(its `columns` names "nmae")");
}

TEST_F(Topics, ResyncAfterAPurgeDeletesWhatHasGone) {
  start_with(mirror, 3);
  run("mirror");
  publish(1, 4);
  EXPECT_EQ(sluice("agent purge job:mirror --queue --yes").exit + sluice("agent resync job:mirror").exit, 0);
  EXPECT_EQ(run("mirror").outcome(), "loaded +1 ~0 -1");
}

TEST_F(Topics, ColumnThatVanishesFromTheMessagesFailsTheRun) {
  start_with(mirror, 2);
  run("mirror");
  publish(0, 3);
  configure(people_job() + "loads = [{ agent = 'zone', topic = 'people', columns = ['id'] }]" + mirror);
  publish(0, 4);
  EXPECT_CONTAINS(run("mirror").json("/error"), R"(no longer has the column "name")");
  EXPECT_EQ(mirrored(), "2");
}

TEST_F(Topics, SensitiveColumnIsPublishedOnlyByName) {
  configure(people_job() + R"(sensitive = ["name"]
loads = [{ agent = "zone", topic = "a" }, { name = "named", agent = "zone", topic = "b", columns = ["*", "name"] }]
[jobs.copy]
extract = { agent = "zone", topic = "a" }
loads = [{ agent = "files", path = "a.csv" }]
[jobs.trusted]
sensitive = ["name"]
extract = { agent = "zone", topic = "b" }
loads = [{ agent = "files", path = "b.csv", columns = ["*", "name"] }]
)");
  publish(1, 2);
  EXPECT_EQ(run("copy").exit + run("trusted").exit, 0);
  EXPECT_EQ(read("a.csv"), "_op,id\ninsert,1\n");
  EXPECT_EQ(read("b.csv"), "_op,id,name\ninsert,1,name1\n");
}

TEST_F(Topics, DroppedMessagesAreToldToNotifications) {
  WebService chat;
  start_with(R"(
[zone]
retention = "1ms"
[agents.lms]
type = "subscriber"
subscribe = ["people"]
[notifications.oncall]
agent = "chat"
[agents.chat]
type = "http"
url = ")" + chat.url() +
             '"');
  EXPECT_EQ(sluice("run sluice:messages").exit, 0);
  run();
  ASSERT_EQ(chat.requests().size(), 1U);
  EXPECT_CONTAINS(chat.requests()[0].body, "undelivered messages of lms were dropped");
  EXPECT_CONTAINS(chat.requests()[0].body, "dropped 20 undelivered messages");
}

TEST_F(Topics, ForgottenJobLeavesNoQueue) {
  start_with(mirror);
  configure(people_job() + publishing);
  EXPECT_CONTAINS(sluice("job forget mirror --yes").all(), "20 undelivered messages");
  configure(people_job() + publishing + mirror);
  publish(0, 21);
  EXPECT_EQ(run("mirror").outcome(), "loaded +1 ~0 -0");
}

TEST_F(Topics, FaultsInTheConfigAreFoundOffline) {
  const std::string agent = "[agents.lms]\ntype = 'subscriber'\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {agent + "mode = 'push'", "jobs.toml:3: mode = \"push\" needs the `url`"},
      {agent + "mode = 'pull'\nurl = 'https://lms.example'", "an agent that pulls has no `url`"},
      {agent + "url = 'ftp://lms.example'", "must start with https://"},
      {agent + "subscribe = ['a b']", "cannot name a topic"},
      {agent + "subscribe = ['a', 'a']", "twice"},
      {agent + "subscribe = [{ topic = 'a', where = 'x >' }]", "jobs.toml:3"},
      {agent + "subscribe = [{ topic = 'a', colums = ['x'] }]", "\"columns\""},
      {agent + "publish = [{ topic = 'a', ops = ['add'] }]", "insert"},
      {agent + "language = 'sif'\nsubscribe = [{ topic = 'a', where = 'x = 1' }]", "whole events"},
      {agent + "provide = ['a']\n[agents.bus]\ntype = 'subscriber'\nprovide = ['a']", "one provider"},
      {agent + "subscribe = [{ topic = 'people', columns = ['name'] }]\n" + people_job() + "sensitive = ['name']" +
           publishing,
       "does not publish, as it is sensitive"},
      {people_job() + "sensitive = ['name']\nloads = [{ agent = 'zone', topic = 'people', columns = ['id', 'name'] }]" +
           mirror,
       "Add it to `sensitive` here too"},
      {agent + people_job() + "loads = [{ agent = 'lms' }]", "cannot be used here"},
      {people_job() + "loads = [{ agent = 'zone' }]", "`topic`"},
      {people_job() + publishing + "extracts.more = { agent = 'zone', topic = 'a' }", "cannot be a topic"},
      {"[zone]\nretention = '0s'", "longer than 0"},
  };
  for (const auto& [toml, fault] : cases) EXPECT_CONTAINS(faults_of(toml), fault);
}

}  // namespace
}  // namespace sluice::test
