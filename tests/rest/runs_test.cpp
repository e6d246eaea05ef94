#include <atomic>

#include "support/program/project.h"
#include "support/rest/rest_server.h"

namespace sluice::test {
namespace {

class RestRun : public ::testing::Test, public Project {
 protected:
  void read_from_service(const std::string& keys) const {
    configure(
        fmt::format("agents.api = {{ type = 'http', url = '{}', backoff = '1ms' }}\n"
                    "[jobs.people]\nkey = ['id']\n[jobs.people.extract]\nagent = 'api'\n{}\n{}",
                    service.url(), keys, table_load()));
  }

  WebService service;
};

TEST_F(RestRun, WhatIsLoadedIsReadBack) {
  const RestServer server;
  configure(
      fmt::format("[agents.api]\n{}{}[[jobs.people.loads]]\nagent = 'api'\n{}"
                  "[jobs.copy]\nkey = ['id']\n[jobs.copy.extract]\nagent = 'api'\n{}{}",
                  RestServer::agent_keys(server.port()), people_job(), RestServer::load_keys(),
                  RestServer::extract_keys(), table_load("copy")));
  feed(0, 250);
  EXPECT_EQ(run().outcome(), "loaded +250 ~0 -0");
  EXPECT_EQ(run("copy").outcome(), "loaded +250 ~0 -0");
  feed(2, 251);
  EXPECT_EQ(run().outcome(), "loaded +1 ~0 -2");
  EXPECT_EQ(run("copy").outcome(), "loaded +1 ~0 -2");
}

TEST_F(RestRun, AFileCountsOnlyOnceTheServiceHasTakenIt) {
  configure(
      fmt::format("agents.api = {{ type = 'http', url = '{}' }}\n[jobs.people]\n"
                  "extract = {{ agent = 'files', path = 'people.csv', format = 'bytes' }}\n"
                  "loads = [{{ agent = 'api', insert.path = '/files' }}]",
                  service.url()));
  feed(0, 3);
  service.answer([](const net::Request&) -> net::Response { return {.status = 422}; });
  EXPECT_EQ(run().outcome(), "failed +0 ~0 -0");
  service.answer([](const net::Request&) -> net::Response { return {}; });
  EXPECT_EQ(run().outcome(), "loaded +1 ~0 -0");
}

TEST_F(RestRun, AFailingPageDeletesNothingAndLeavesTheCursor) {
  std::atomic<int> year = 2020;
  service.answer([&](const net::Request& got) -> net::Response {
    if (got.query.contains("after")) return {.status = year == 2021 ? 500 : 200, .body = R"([{"id":2,"at":null}])"};
    return {.body = fmt::format(R"([{{"id":1,"at":"{}-01-01T12:00:00Z"}}])", year.load()),
            .headers = {{"Link", "</?after=1>; rel=next"}}};
  });
  environment["KEY"] = "hush";
  read_from_service("path = '/?key=${KEY}&since={{cursor}}'\ncursor = 'at'\npaging = { style = 'link' }");
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
  year = 2021;
  const Ended failed = run();
  EXPECT_EQ(failed.exit, 1);
  EXPECT_CONTAINS(failed.all(), R"(agent \"api\": GET /: page 2: HTTP 500)");
  EXPECT_LACKS(failed.all(), "hush");
  EXPECT_EQ(db("SELECT count(*) FROM people"), (Table{{"2"}}));
  year = 2022;
  service.take_lines();
  EXPECT_EQ(run().outcome(), "loaded +0 ~1 -0");
  EXPECT_EQ(service.requests()[0].query, (net::Fields{{"key", "hush"}, {"since", "2020-01-01T11:50:00Z"}}));
  EXPECT_CONTAINS(sluice("cursor show people").out, "2022-01-01 12:00:00Z");
}

TEST_F(RestRun, RetryAfterIsWaitedForAndTheRequestRepeated) {
  read_from_service("paging = { style = 'link' }");
  for (const bool is_date : {false, true}) {
    std::atomic<Instant> open_at{};
    service.answer([&](const net::Request&) -> net::Response {
      if (open_at.load() != Instant()) return {.status = now() >= open_at.load() ? 200 : 400, .body = R"([{"id":1}])"};
      open_at = std::chrono::floor<std::chrono::seconds>(now()) + std::chrono::seconds(1);
      return {.status = 429,
              .headers = {{"Retry-After", is_date ? format_time(open_at, "%a, %d %b %Y %H:%M:%S GMT", "UTC") : "1"}}};
    });
    EXPECT_EQ(run().json("/status"), "loaded");
    EXPECT_EQ(service.take_lines(), std::vector<std::string>(2, "GET /"));
  }
}

TEST_F(RestRun, ColumnsReachIntoNestedFields) {
  service.answer([](const net::Request&) -> net::Response {
    return {.body =
                R"([{"id":1,"name":{"Given":"A\u00e9","x":{"y":1.5}},"mail":[{"to":"a@b"}]},{"id":2,"name":null}])"};
  });
  read_from_service("columns = ['id', 'name.given', 'name.x.y', 'mail.0.to', 'mail']");
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
  EXPECT_EQ(db("SELECT * FROM people ORDER BY id", 5),
            (Table{{"1", "Aé", "1.5", "a@b", R"([{"to":"a@b"}])"}, {"2", {}, {}, {}, {}}}));
}

}  // namespace
}  // namespace sluice::test
