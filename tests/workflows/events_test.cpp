#include "e2e/one_worker.h"
#include "sql/connect.h"

namespace sluice::test {
namespace {

/// Logs every event of "people" in a table of the agent "audit".
const std::string audit = R"(
[agents.audit]
type = "sqlite"
path = "audit.sqlite"
[[jobs.people.on]]
name = "audit"
event = ["started", "loaded", "partial", "held", "failed"]
agent = "audit"
table = "events"
redelivery.backoff = "1h"
)";

std::string follower(const std::string& name, const std::string& more) {
  return fmt::format("[jobs.{}]\nkind = 'action'\nloads = [{{ agent = 'db', table = 'done', create = true }}]\n{}\n",
                     name, more);
}

class Events : public OneWorker, public ::testing::WithParamInterface<sql::Dialect> {
 protected:
  Events() {
    environment["SLUICE_STORE"] = store.url();
    feed(0, 20);
  }

  void configure_people(const std::string& keys, const std::string& more) {
    configure(people_job() + keys + "\n" + table_load() + more);
  }

  std::unique_ptr<sql::Connection> connect(const std::string& agent) {
    return sql::open_sqlite(folder / ("config/" + agent + ".sqlite"), {.access = sql::SqliteOptions::Access::create});
  }

  void make_audit_table() {
    connect("audit")->execute(
        "CREATE TABLE events (event, event_id, job, run, status, time, started, extracted,"
        " inserted, updated, deleted, rejected, invalid, error, summary, reasons, params, counts, loads)");
  }

  std::string audited(const std::string& what = "event || run") {
    const Table rows = query(*connect("audit"), "SELECT group_concat(" + what + ", ' ') FROM events");
    return rows[0][0].value_or("");
  }

  void await_audited(const std::string& events) {
    await(events, [&] { return audited() == events; });
  }

  TestStore store{GetParam()};
};

TEST_P(Events, ACommandDeliversThemToTablesFilesAndQueues) {
  configure_people("", audit + R"(create = true
[[jobs.people.on]]
event = "held"
agent = "files"
path = "{{job}}-{{run}}-{{status}}.jsonl"
set = { text = "Job {{job}} is {{status}}", gone = "{{deleted}}", error = "{{error}}", urgent = true }
[[jobs.people.on]]
event = "loaded"
where = "deleted > 0"
agent = "queue"
queue = "news"
columns = ["job", "loads"]
)");
  const Ended first = run();
  EXPECT_EQ(first.outcome(), "loaded +20 ~0 -0");
  EXPECT_EQ(first.err, "");
  feed(0, 5);
  EXPECT_EQ(run().exit, 3);
  EXPECT_EQ(read("people-2-held.jsonl"), R"({"text":"Job people is held","gone":15,"error":null,"urgent":true})"
                                         "\n");
  EXPECT_EQ(run().json("/status"), "blocked");
  EXPECT_EQ(sluice("approve people").exit, 0);
  write("people.csv", "");
  EXPECT_EQ(run().exit, 1);

  EXPECT_EQ(audited(), "started1 loaded1 started2 held2 loaded2 started4 failed4");
  EXPECT_CONTAINS(audited("reasons"), "db: ");
  EXPECT_CONTAINS(audited("summary"), "people run 2 loaded: 0 inserted, 0 updated, 15 deleted");
  EXPECT_EQ(sluice("queue show news --json").json("/0/payload/loads/0/deleted"), "15");
  EXPECT_EQ(sluice("runs --json").json("/3/run"), "1");
  EXPECT_LACKS(sluice("status").out + sluice("runs").out + sluice("plan --all").out, ":on:");
}

TEST_P(Events, AHandlerThatIsDownChangesNoResultAndCatchesUpInOrder) {
  configure_people("", audit + follower("report", "after = ['people']"));
  const Ended ended = run();
  EXPECT_EQ(ended.exit, 0);
  EXPECT_CONTAINS(ended.err, "does not exist");
  EXPECT_EQ(db("SELECT job FROM done"), (Table{{"report"}}));
  EXPECT_CONTAINS(sluice("status").out, "Handler people:on:audit has 2 waiting events: load \"audit\" failed");

  make_audit_table();
  run();
  EXPECT_EQ(audited(), "started1 loaded1 started3 loaded3");
}

TEST_P(Events, ARefusedEventHoldsNoOtherBackAndCanBeRetriedOnceDead) {
  configure_people("", audit + "redelivery.attempts = 2\nset = { event = '{{event}}', run = '{{run}}' }");
  connect("audit")->execute("CREATE TABLE events (event, run, CHECK (event <> 'started' OR run <> 1))");
  run();
  run();
  EXPECT_EQ(audited(), "loaded1 started2 loaded2");
  EXPECT_EQ(sluice("status --json").json("/handlers/0/state"), "dead");

  connect("audit")->execute("DROP TABLE events");
  make_audit_table();
  EXPECT_EQ(sluice("queue retry people:on:audit --json").json("/retried"), "1");
  EXPECT_EQ(sluice("run people:on:audit").exit, 0);
  EXPECT_EQ(audited(), "started1");
}

TEST_P(Events, ThoseOfAKilledCommandAreDeliveredOnceByTheNext) {
  configure_people("", audit);
  make_audit_table();
  const auto obstacle = connect("audit");
  obstacle->execute("BEGIN IMMEDIATE");
  const pid_t doomed = start("run people --json");
  await("its result", [&] { return !output_so_far(doomed).empty(); });
  await_json("queue list", "/0/running", "1");
  kill(doomed, SIGKILL);
  wait(doomed);
  obstacle->execute("ROLLBACK");

  configure_people("", "");
  EXPECT_EQ(sluice("status --json").json("/handlers/0/state"), "removed");
  configure_people("", audit);
  run();
  EXPECT_EQ(audited(), "started1 loaded1 started2 loaded2");
}

TEST_P(Events, ACommandRunsTheChainAndLeavesOtherTriggers) {
  configure(follower("a", "params = { who = 'a', pin = '' }\nsensitive = ['pin']") + R"(
[[jobs.a.on]]
event = "loaded"
trigger = "b"
params.who = "b for {{who}} {{params}}"
)" + follower("b", "params.who = ''") +
            follower("c", "params.who = 'c'\nafter = ['a']") + follower("d", "params.who = 'd'\nafter = ['b', 'c']") +
            follower("other", "params.who = 'other'") + people_job() + "[[jobs.people.loads]]\nagent = 'db'\n" +
            "table = 'missing'\n[[jobs.d.on]]\nevent = 'loaded'\ntrigger = 'people'\n");
  sluice("trigger other");
  const Ended ended = sluice("run a --json --param who=me --param pin=1234");
  EXPECT_EQ(ended.exit, 0);
  EXPECT_EQ(ended.json("/job"), "a");
  EXPECT_EQ(db("SELECT who FROM done"), (Table{{"me"}, {R"(b for me {"who":"me"})"}, {"c"}, {"d"}}));
  EXPECT_CONTAINS(ended.err, "triggered: people run 6 failed");

  sluice("job pause d");
  EXPECT_CONTAINS(run("c").err, "is paused");
  EXPECT_EQ(sluice("runs d --json").json("/0/status"), "queued");
}

TEST_P(Events, MoreFollowersAndHandlersThanThreadsEachRunOnce) {
  std::string more;
  for (int index = 0; index < 40; ++index) {
    more += fmt::format(
        "[[jobs.people.on]]\nname = 'h{0}'\nevent = 'loaded'\nagent = 'db'\ntable = 'heard'\n"
        "set = {{ job = 'h{0}' }}\n",
        index);
    more += follower(fmt::format("f{}", index), "after = ['people']");
  }
  configure_people("", more);
  db("CREATE TABLE heard (job)");
  const auto each_has = [&](const std::string& times) {
    return db("SELECT COUNT(*), MIN(n), MAX(n) FROM (SELECT COUNT(*) AS n FROM"
              " (SELECT job FROM done UNION ALL SELECT job FROM heard) GROUP BY job)",
              3) == Table{{"80", times, times}};
  };
  EXPECT_EQ(run().exit, 0);
  EXPECT_TRUE(each_has("1"));

  start_worker();
  sluice("trigger people");
  await("a second turn of each", [&] { return each_has("2"); });
}

TEST_P(Events, OnlyTheLastAttemptOfATriggerHasFailed) {
  configure_people("retries = 1\nretry_backoff = '10ms'", audit + follower("report", "after = ['people']"));
  make_audit_table();
  write("people.csv", "");
  start_worker();
  EXPECT_EQ(sluice("trigger people --wait").exit, 1);
  await_audited("started1 started2 failed2");

  feed(0, 5);
  EXPECT_EQ(run().err, "");
  await_json("runs report", "/0/status", "loaded");
  EXPECT_NE(sluice("runs report --json").json("/0/worker"), "null");
  await_audited("started1 started2 failed2 started3 loaded3");
}

TEST_P(Events, ARunThatAnotherWorkerResumesHasNotFailed) {
  configure_people("", audit);
  make_audit_table();
  const auto obstacle = connect("db");
  obstacle->execute("BEGIN IMMEDIATE");
  sluice("trigger people");
  start_worker("--drain 1ms");
  await_audited("started1");
  stop_worker();
  worker = start("worker");
  await_audited("started1 started2");
  stop_worker(SIGKILL);
  obstacle->execute("ROLLBACK");
  worker = start("worker");
  await_audited("started1 started2 started3 loaded3");
}

ON_BOTH_DIALECTS(Events);

TEST(EventTemplates, ReachTheArgumentsOfAProgramAndTheValuesOfAStatement) {
  Project project;
  project.configure(follower("a", "params.who = 'usual'") + R"toml(
[agents.shell]
type = "command"
command = ["sh", "-c", 'echo "$@" $(cat) > "$0"', "data/said"]
[[jobs.a.on]]
event = "loaded"
agent = "shell"
args = ["{{job}}", "{{run}}", "{{status}}", "{{who}}"]
set.count = "{{inserted}}"
[[jobs.a.on]]
event = "loaded"
agent = "db"
sql = "INSERT INTO done VALUES (:job || ' ' || :event || ' for ' || :who)"
)toml");
  project.write("said", "");
  EXPECT_EQ(project.sluice("run a --param who=O'Neil").err, "");
  EXPECT_EQ(project.read("said"), "a 1 loaded O'Neil {\"count\":1}\n");
  EXPECT_EQ(project.db("SELECT who FROM done"), (Table{{"O'Neil"}, {"a loaded for O'Neil"}}));
}

TEST(QueueOfChanges, KeepsAnotherJobsDestinationInStep) {
  Project project;
  project.configure(people_job() + R"toml(loads = [{ agent = "queue", queue = "changes", write = "changes" }]
[jobs.copy]
after = ["people"]
key = ["id"]
extract = { agent = "queue", queue = "changes", delete_when = "op = 'delete'" }
steps = [{ type = "derive", set = { id = "key ->> 'id'", name = "after ->> 'name'" } }]
loads = [{ agent = "db", table = "copy", create = true, columns = ["id", "name"] }]
)toml");
  project.feed(0, 3);
  project.run();
  project.write("people.csv", "id,name\n1,Ann\n2,name2\n3,Bo\n");
  project.run();
  EXPECT_EQ(project.db("SELECT id, name FROM copy ORDER BY id", 2), (Table{{"1", "Ann"}, {"2", "name2"}, {"3", "Bo"}}));
}

}  // namespace
}  // namespace sluice::test
