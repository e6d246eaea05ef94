#include <fstream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "one_worker.h"
#include "store/migrations.h"
#include "store/open.h"
#include "support/http/web_service.h"

namespace sluice::test {
namespace {

std::string kept_file(const std::string& name) {
  std::ifstream file(source_file("tests/e2e/old_stores/" + name));
  if (!file) fail("{} is missing. tests/e2e/old_stores/write makes the files of a new format.", name);
  return {std::istreambuf_iterator<char>(file), {}};
}

void replay_dump(const std::string& url, const std::string& name) {
  const auto connection = store::connector(url)();
  for (const std::string& statement : split(kept_file(name), '\n')) {
    if (!statement.empty()) query(*connection, statement);
  }
}

Table columns_of(TestStore& store, sql::Dialect dialect) {
  return query(*store::connector(store.url())(),
               dialect == sql::Dialect::mysql
                   ? "SELECT CONCAT_WS(' ', table_name, column_name, data_type) FROM information_schema.columns"
                     " WHERE table_schema = DATABASE() ORDER BY 1"
                   : "SELECT t.name || ' ' || c.name || ' ' || c.type FROM sqlite_schema t, pragma_table_info(t.name) c"
                     " ORDER BY 1");
}

/// A store of each format that has been released, with its sources and destinations, as old_stores/write left them.
class Upgrades : public OneWorker, public ::testing::WithParamInterface<std::tuple<sql::Dialect, int>> {
 protected:
  void SetUp() override {
    const auto [dialect, format] = GetParam();
    const std::string kept = fmt::format("format-{}/{}/", format, dialect == sql::Dialect::mysql ? "mysql" : "sqlite");
    environment = {{"SLUICE_STORE", store.url()}, {"LIBRARY_URL", library.url()}};
    configure(kept_file("jobs.toml"));
    replay_dump(store.url(), kept + "store.sql");
    replay_dump("sqlite:" + folder / "config/db.sqlite", kept + "data.sql");
    // Housekeeping would otherwise remove more of it with each year that passes.
    store::connector(store.url())()->execute("UPDATE sluice_sweeps SET at = ?", {store::stored(now())});
  }

  void expect_todays_tables() {
    const sql::Dialect dialect = std::get<sql::Dialect>(GetParam());
    TestStore fresh(dialect);
    fresh.database();
    EXPECT_EQ(columns_of(store, dialect), columns_of(fresh, dialect)) << "A new format needs a new migration.";
  }

  void expect_baselines() {
    const Ended unchanged = run("people");
    EXPECT_EQ(unchanged.outcome(0), "loaded +0 ~0 -0");
    EXPECT_EQ(unchanged.outcome(1), "loaded +0 ~0 -0");
    EXPECT_EQ(run("visits").outcome(), "loaded +0 ~0 -0");
    EXPECT_EQ(sluice("drift people").exit, 0);
    EXPECT_CONTAINS(sluice("history people 1").out, R"(name: "Zoë 1" → "Ann")");
  }

  void expect_hold() {
    EXPECT_EQ(run("staff").json("/status"), "blocked");
    const std::string shown = sluice("changes staff").out;
    EXPECT_CONTAINS(shown, "over max_deletes");
    EXPECT_CONTAINS(shown, R"(name="Zoë 13")");
    db("DELETE FROM payroll");
    EXPECT_EQ(sluice("approve staff --json").outcome(), "loaded +1 ~0 -8");
    EXPECT_EQ(db("SELECT COUNT(*), MAX(id) FROM staff", 2), (Table{{"13", "21"}}));
  }

  void expect_tasks() {
    EXPECT_CONTAINS(sluice("queue show orders --dead").out, "sold out");
    EXPECT_EQ(sluice("queue retry orders").exit, 0);
    EXPECT_EQ(run("orders").outcome(), "loaded +3 ~0 -0");
    EXPECT_EQ(db("SELECT item FROM orders ORDER BY item"), (Table{{"dead"}, {"due"}, {"waiting"}}));
    EXPECT_CONTAINS(sluice("queue show orders").out, "2200-01-01");
  }

  void expect_trigger_and_messages() {
    start_worker();
    await("the trigger's run", [&] { return store.number("SELECT MIN(ended) FROM sluice_triggers") == 1; });
    EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_runs WHERE command = 'trigger' AND status = 'loaded'"), 1);
    await_json("agent show library", "/queued", "0");
    std::string operations;
    for (const net::Request& request : library.requests()) {
      const auto packet = nlohmann::json::parse(request.body);
      for (const auto& message : packet.at("messages")) operations += message.at("op").get<std::string>().front();
    }
    EXPECT_EQ(operations, std::string(20, 'i') + "ud");
  }

  TestStore store{std::get<sql::Dialect>(GetParam())};
  WebService library;
};

TEST_P(Upgrades, OldStoreOpensWhole) {
  expect_baselines();
  expect_todays_tables();
  expect_hold();
  expect_tasks();
  expect_trigger_and_messages();
  EXPECT_EQ(stop_worker().exit, 0);
  for (const char* chore : {"sluice:changes", "sluice:history", "sluice:leftovers", "sluice:messages"})
    EXPECT_EQ(run(chore).exit, 0) << chore;
  EXPECT_EQ(run("people").outcome(), "loaded +0 ~0 -0");

  store.execute("INSERT INTO sluice_migrations (version, applied_at, compatible) VALUES (999, 0, 0)");
  for (const char* words : {"run people", "plan people", "status", "migrate", "worker"})
    expect_refused(words, 1, "the store has format 999, from a later release");
}

INSTANTIATE_TEST_SUITE_P(On, Upgrades,
                         ::testing::Combine(::testing::Values(sql::Dialect::sqlite, sql::Dialect::mysql),
                                            ::testing::Range(1, store::latest_version() + 1)));

}  // namespace
}  // namespace sluice::test
