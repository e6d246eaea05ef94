#include "operating/operated_zone.h"
#include "support/http/http_client.h"

namespace sluice::test {
namespace {

using Lights = OperatedZone;

TEST_F(Lights, FollowASubscriberThroughContactFailureAndRecovery) {
  publish("1,ann,7001 2,bob,7002");
  EXPECT_EQ(standing("lms"), "yellow enabled 2");
  take("lms");
  EXPECT_EQ(standing("lms"), "green enabled 0");
  EXPECT_EQ(sluice("status --check").exit, 0);

  fail_to_reach("lms");
  EXPECT_EQ(standing("lms"), "red enabled 0");
  EXPECT_CONTAINS(sluice("agent list").out, "HTTP 503");
  EXPECT_CONTAINS(sluice("status").out, "HTTP 503");
  const Ended checked = sluice("status --check");
  EXPECT_EQ(checked.exit, 1);
  EXPECT_CONTAINS(checked.out, "failing_agent lms: failing for");
  take("lms");
  EXPECT_EQ(sluice("status --check").exit, 0);
  EXPECT_LACKS(sluice("status").out, "lms");
}

TEST_F(Lights, AQueueThatNobodyTakesTurnsRedUnlessItsAgentSleeps) {
  take("lms");
  publish("1,ann,7001");
  EXPECT_EQ(standing("lms"), "green enabled 1");
  execute("UPDATE sluice_packs SET at = at - 3600000");
  EXPECT_EQ(standing("lms"), "yellow enabled 1");
  execute("UPDATE sluice_packs SET at = at - 26 * 3600000");
  EXPECT_EQ(standing("lms"), "red enabled 1");
  sluice("agent sleep lms");
  EXPECT_EQ(standing("lms"), "yellow sleeping 1");
}

TEST_F(Lights, OtherAgentsTakeTheirsFromTheLastRuns) {
  subscribe("'people'", people_job("copy") + table_load("copy"));
  EXPECT_EQ(standing("files"), "yellow enabled 0");
  EXPECT_EQ(run("copy").exit, 1);
  EXPECT_EQ(standing("files") + ", " + standing("db"), "red enabled 0, yellow enabled 0");
  feed(0, 3);
  EXPECT_EQ(run("copy").exit, 0);
  EXPECT_EQ(standing("files") + ", " + standing("db"), "green enabled 0, green enabled 0");

  db("DROP TABLE people");
  db("CREATE VIEW people AS SELECT 1 AS other");
  feed(0, 4);
  EXPECT_EQ(run("copy").exit, 1);
  EXPECT_EQ(standing("files") + ", " + standing("db"), "green enabled 0, red enabled 0");
  EXPECT_CONTAINS(sluice("agent log db").out, "copy, run 3: load \"db\" failed");
  EXPECT_CONTAINS(sluice("errors").out, "people.csv");
  EXPECT_LACKS(sluice("errors db").out, "people.csv");
}

TEST_F(Lights, StatusHasTheQueuesOfJobsAndOfAgentsThatAreGone) {
  subscribe("'people'", R"(
[agents.gone]
type = "subscriber"
subscribe = ["people"]

[jobs.archive]
sensitive = ["pin"]
extract = { agent = "zone", topic = "people" }
loads = [{ agent = "db", table = "archive", create = true }])");
  publish("1,ann,7001");
  const Ended status = json("status");
  EXPECT_EQ(status.json("/agents/3/name") + " " + status.json("/agents/3/queued"), "job:archive 1");
  expect_refused("agent sleep job:archive", 2, "sluice job pause");
  const std::string graph = sluice("graph people").out;
  for (const char* box : {"topic people", R"([["lms"]])", R"([["job:archive"]])"}) EXPECT_CONTAINS(graph, box);

  subscribe("'people'");
  EXPECT_EQ(standing("gone"), "yellow removed 1");
  expect_refused("agent resync gone", 2, "has left the config");
  EXPECT_EQ(json("agent purge gone --queue --yes").json("/purged"), "1");
  EXPECT_LACKS(sluice("agent list").out, "gone");
}

TEST_F(Lights, MetricsHaveEachSubscribersDepthAgeAndErrors) {
  publish("1,ann,7001 2,bob,7002");
  take("lms", "bob");
  start_worker("--listen 0");
  const std::string log = log_so_far(worker);
  const size_t start = log.find("http://");
  const std::string url = log.substr(start, log.find_first_not_of("0123456789.:", start + 7) - start);
  const std::string page = HttpClient(url).get("/metrics").body;
  for (const char* line :
       {R"(sluice_agent_messages{agent="library",state="queued"} 2)",
        R"(sluice_agent_messages{agent="lms",state="set_aside"} 1)",
        R"(sluice_agent_oldest_age_seconds{agent="lms"} 0)", R"(sluice_agent_failing{agent="lms"} 1)",
        R"(sluice_agent_failing{agent="library"} 0)", R"(sluice_agent_errors{agent="lms"} 1)"})
    EXPECT_CONTAINS(page, line + std::string("\n"));
  EXPECT_LACKS(page, "sluice_agent_oldest_age_seconds{agent=\"library\"} 0\n");
}

}  // namespace
}  // namespace sluice::test
