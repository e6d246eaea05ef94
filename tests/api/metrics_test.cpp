#include <latch>

#include "api/api_fixture.h"
#include "base/file.h"
#include "base/text.h"
#include "store/fleet.h"

namespace sluice::api {
namespace {

class Scrapes : public Api {
 protected:
  std::string scrape() { return HttpClient(url()).get("/metrics").body; }

  static void elect(store::Lease& lease) {
    lease.write([](const store::Fenced& transaction) {
      for (const char* id : {"worker-1", "worker-2"})
        store::register_worker(transaction.connection(), {.id = id, .process = ProcessId::self(), .config = 1}, {});
      store::begin_term(transaction, "worker-1");
    });
  }
};

TEST_F(Scrapes, CountRunsChangesHoldsAndTasksButShowNoValue) {
  hold();
  post("/v1/jobs/export/trigger");
  post("/v1/queues/q/tasks", R"([{"a": "name1"}, {"a": "name2"}])");
  const std::string page = scrape();
  for (const std::string line :
       {"sluice_store_up 1", "sluice_leader 0", "sluice_fleet_has_leader 0", "# TYPE sluice_runs_total counter",
        R"(sluice_runs_total{sluice_job="people",status="loaded"} 1)",
        R"(sluice_runs_total{sluice_job="people",status="held"} 1)",
        R"(sluice_runs_total{sluice_job="export",status="failed"} 0)",
        R"(sluice_changes_total{sluice_job="people",op="insert"} 20)",
        R"(sluice_changes_total{sluice_job="people",op="delete"} 0)", R"(sluice_job_held{sluice_job="people"} 1)",
        R"(sluice_job_held{sluice_job="people/next"} 0)", R"(sluice_job_waiting_triggers{sluice_job="export"} 1)",
        R"(sluice_queue_tasks{queue="q",state="waiting"} 2)", R"(sluice_queue_tasks{queue="q",state="dead"} 0)"})
    EXPECT_CONTAINS(page, "\n" + line + "\n");
  EXPECT_CONTAINS(page, R"(sluice_queue_oldest_age_seconds{queue="q"} )");
  EXPECT_CONTAINS(page, R"(sluice_job_last_success_age_seconds{sluice_job="people"} )");
  EXPECT_LACKS(page, R"(sluice_job_last_success_age_seconds{sluice_job="export"})");
  EXPECT_LACKS(page, "@export");
  EXPECT_LACKS(page, "name1");
}

TEST_F(Scrapes, ShowTheLeaderAndTheLights) {
  store::Lease lease(store(), std::string(store::leader_lease_name));
  elect(lease);
  leads_ = true;
  const std::string page = scrape();
  for (const std::string line :
       {"sluice_leader 1", "sluice_fleet_has_leader 1", "sluice_leader_term 1", R"(sluice_workers{light="green"} 1)",
        R"(sluice_workers{light="yellow"} 1)", R"(sluice_workers{light="red"} 0)"})
    EXPECT_CONTAINS(page, "\n" + line + "\n");
}

TEST_F(Scrapes, AnswerWhileTheStoreIsDownAndRecover) {
  obstruct_store(refuse_connection);
  const std::string page = scrape();
  EXPECT_CONTAINS(page, "\nsluice_store_up 0\n");
  EXPECT_CONTAINS(page, "\nsluice_leader 0\n");
  EXPECT_LACKS(page, "sluice_job_held");
  use_store();
  EXPECT_TRUE(comes_true([&] { return scrape().find("\nsluice_store_up 1\n") != std::string::npos; }));
}

TEST_F(Scrapes, AnswerWhileTheStoreHangsAndDoNotPileUpOnIt) {
  const auto thaw = std::make_shared<std::latch>(1);
  obstruct_store([thaw] { thaw->wait(); });
  for (int i = 0; i < 5; ++i) EXPECT_CONTAINS(scrape(), "\nsluice_store_up 0\n");
  EXPECT_EQ(connections_, 1);
  thaw->count_down();
}

TEST_F(Scrapes, HaveOnlyMetricsThatTheManualLists) {
  hold();
  const std::string manual = read_file(DOCS_FOLDER "/running/http.md", 1 << 20);
  int metrics = 0;
  for (const std::string& line : split(scrape(), '\n')) {
    if (!line.starts_with("# TYPE ")) continue;
    EXPECT_CONTAINS(manual, "`" + split(line, ' ')[2] + "`");
    ++metrics;
  }
  EXPECT_GT(metrics, 0);
}

}  // namespace
}  // namespace sluice::api
