// What every agent must do as a source and as a destination. The job `send` loads the system from one table, and
// `fetch` reads it back into another.

#include <gtest/gtest.h>

#include <optional>

#include "base/text.h"
#include "conformance/relay.h"
#include "conformance/systems.h"
#include "support/program/project.h"

namespace sluice::test {
namespace {

constexpr int people = 300;

class AnyAgent : public ::testing::TestWithParam<std::string>, public Project {
 protected:
  AnyAgent() {
    if (system.port != 0) relay.emplace(system.port);
    write(".keep", "");
    set_up();
    db("CREATE TABLE source (id TEXT PRIMARY KEY, name TEXT)");
    db(
        fmt::format("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
                    "INSERT INTO source SELECT 'p' || i, 'Name ' || i FROM n",
                    people));
  }

  void set_up(const std::string& more_keys = "", const std::string& password = "") {
    std::string keys = system.agent_keys(relay ? relay->port() : 0) + more_keys;
    if (!password.empty()) replace_all(keys, system.password, password);
    // What is set for a server's own tools is not for Sluice.
    environment["PGSERVICE"] = "none";
    // With no safeguard, nothing but the agent stands between a short extract and a delete.
    configure(fmt::format(R"([agents.system]
{}
[jobs.send]
key = ['id']
safeguard.enabled = false
extract = {{ agent = 'db', table = 'source' }}
[[jobs.send.loads]]
agent = 'system'
{}
[jobs.fetch]
key = ['id']
safeguard.enabled = false
loads = [{{ agent = 'db', table = 'copy', create = true }}]
[jobs.fetch.extract]
agent = 'system'
{})",
                          keys, system.load_keys, system.extract_keys));
  }

  Table rows_of(const std::string& table) const { return db("SELECT id, name FROM " + table + " ORDER BY id", 2); }

  void expect_round_trip() {
    for (const char* job : {"send", "fetch"}) {
      const Ended ended = run(job);
      ASSERT_EQ(ended.exit, 0) << ended.all();
    }
    EXPECT_EQ(rows_of("copy"), rows_of("source"));
  }

  System system = start_system(GetParam());
  std::optional<Relay> relay;
};

class RemoteAgent : public AnyAgent {
 protected:
  void expect_named_failure(const Ended& ended) {
    EXPECT_TRUE(ended.exit == 1 || ended.exit == 4) << ended.all();
    EXPECT_CONTAINS(ended.all(), "system");
    EXPECT_LACKS(ended.all(), system.password);
  }

  /// Runs `job` with the connection cut at several points of as many bytes as it has just needed.
  void cut_again_and_again(const std::string& job, const std::function<void()>& check) {
    const int64_t bytes = relay->bytes_passed();
    for (const int percent : {0, 50, 95}) {
      SCOPED_TRACE(fmt::format("cut at {}% of {} bytes", percent, bytes));
      relay->fail_after(bytes * percent / 100, Relay::Fault::hang_up);
      const Ended ended = run(job);
      if (percent == 0 || ended.exit != 0) expect_named_failure(ended);
      if (percent == 0 && job == "fetch") {
        EXPECT_CONTAINS(ended.json("/error"), "agent \"system\"");
      }
      relay->mend();
      check();
    }
  }
};

TEST_P(AnyAgent, ReadsBackExactlyWhatWasLoadedThroughEachKindOfChange) {
  db(R"(INSERT INTO source VALUES ('001', '1E5'), ('01', '12345678901234567890'), ('1', 'NULL'),
        ('Lee, Jo', 'a "b", c\d'), ('é+*(x)=%41?', 'Zoë 李 🙂'), ('o''k', '{{id}} <&> ''; --'))");
  expect_round_trip();
  EXPECT_EQ(sluice("check system").exit, 0);
  EXPECT_EQ(run("send").outcome(), "loaded +0 ~0 -0");

  db("UPDATE source SET name = 'Renamed' WHERE id IN ('01', 'Lee, Jo')");
  db("DELETE FROM source WHERE id IN ('001', 'p7', 'é+*(x)=%41?')");
  db("INSERT INTO source VALUES ('new', 'New')");
  EXPECT_EQ(run("send").outcome(), "loaded +1 ~2 -3");
  EXPECT_EQ(run("fetch").outcome(), "loaded +1 ~2 -3");
  EXPECT_EQ(sluice("resync send").exit, 0);
  EXPECT_EQ(run("fetch").outcome(), "loaded +0 ~0 -0");

  db("INSERT INTO source VALUES ('p7', 'Back')");
  expect_round_trip();
}

TEST_P(RemoteAgent, CutExtractFailsAndDeletesNothing) {
  expect_round_trip();
  relay->mend();
  ASSERT_EQ(run("fetch").exit, 0);
  cut_again_and_again("fetch", [&] { EXPECT_EQ(rows_of("copy"), rows_of("source")); });
}

TEST_P(RemoteAgent, CutLoadIsMadeGoodByTheNextRunThoughTheSourceHasGoneBack) {
  const auto change = [&] {
    db("UPDATE source SET name = name || '!'");
    db("UPDATE source SET id = '-' || id WHERE id LIKE 'p_0'");
  };
  const auto change_back = [&] { db("UPDATE source SET name = rtrim(name, '!'), id = ltrim(id, '-')"); };
  ASSERT_EQ(run("send").exit, 0);
  change();
  ASSERT_EQ(run("send").exit, 0);
  change_back();
  relay->mend();
  ASSERT_EQ(run("send").exit, 0);
  change();
  cut_again_and_again("send", [&] {
    change_back();
    expect_round_trip();
    change();
  });
}

TEST_P(RemoteAgent, SilentServerIsGivenUpAndCanBeLeftSooner) {
  expect_round_trip();
  for (const char* job : {"fetch", "send"}) {
    SCOPED_TRACE(job);
    db("UPDATE source SET name = name || '!'");
    set_up(GetParam() == "http" ? "timeout = '1s'\nattempts = 1\n" : "timeout = '1s'\n");
    relay->fail_after(0, Relay::Fault::silence);
    expect_named_failure(run(job));

    // Only the cancel can end this before the suite's own time is up.
    set_up("timeout = '1h'\n");
    relay->fail_after(0, Relay::Fault::silence);
    const pid_t waiting = start(std::string("run ") + job);
    while (!relay->has_failed()) std::this_thread::sleep_for(Milliseconds(10));
    EXPECT_EQ(sluice(fmt::format("job cancel {}", job)).exit, 0);
    EXPECT_CONTAINS(wait(waiting).all(), "cancelled");
  }
  relay->mend();
  expect_round_trip();
}

TEST_P(RemoteAgent, WrongPasswordIsNotRepeated) {
  set_up("", "wr0ng-w0rd");
  system.password = "wr0ng-w0rd";
  expect_named_failure(sluice("check system"));
  expect_named_failure(run("fetch"));
  expect_named_failure(run("send"));
  EXPECT_LACKS(sluice("log").all(), system.password);
}

const auto type_name = [](const auto& test) { return test.param; };

INSTANTIATE_TEST_SUITE_P(, AnyAgent,
                         ::testing::Values("files", "sqlite", "mysql", "postgres", "sftp", "ftp", "http", "ldap"),
                         type_name);
INSTANTIATE_TEST_SUITE_P(, RemoteAgent, ::testing::Values("mysql", "postgres", "sftp", "ftp", "http", "ldap"),
                         type_name);

}  // namespace
}  // namespace sluice::test
