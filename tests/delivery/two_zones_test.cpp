#include <csignal>

#include "base/text.h"
#include "installation.h"

namespace sluice::test {
namespace {

/// The parameter is the `mode` in which the district feeds the state.
class TwoZones : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    state.serve("");
    district.serve("");
    const auto link = [](const std::string& key, const Installation& other, const std::string& as) {
      return fmt::format("{} = '{}{}'\nauth = {{ type = 'bearer', token = '{}' }}\nmax_backoff = '100ms'\n", key,
                         other.url_of(as), key == "url" ? "/messages" : "", token_of(as));
    };
    const bool pushes = GetParam() == "push";
    district.serve(people_job() + "safeguard.enabled = false\nloads = [{ agent = 'zone', topic = 'people' }]\n" +
                   subscriber("state") + "subscribe = ['people']\ngzip = true\nmax_messages = 5\n" +
                   (pushes ? link("url", state, "district") : ""));
    state_config = "[jobs.people]\nkey = ['id']\nextract = { agent = 'zone', topic = 'people' }\n" + table_load() +
                   subscriber("district") + "publish = ['people']\n" +
                   (pushes ? "" : link("pull_from", district, "state"));
    state.serve(state_config);
  }

  void run_district(int first, int end) {
    district.feed(first, end);
    ASSERT_EQ(district.run().exit, 0);
  }
  bool has_all_arrived() {
    return comes_true([&] { return district.queued("state") == 0; });
  }
  std::string people_in_state() { return state.db("SELECT COUNT(*) FROM people").at(0).at(0).value_or(""); }

  Installation state;
  Installation district;
  std::string state_config;
};

TEST_P(TwoZones, MassDeleteInManyPacketsTripsTheReceiverBeforeAnyIsLoaded) {
  run_district(0, 200);
  ASSERT_TRUE(has_all_arrived());
  EXPECT_EQ(state.run().outcome(), "loaded +200 ~0 -0");

  run_district(150, 200);
  // However often it runs meanwhile, it never sees a part that is small enough to pass.
  Ended last;
  ASSERT_TRUE(comes_true([&] { return (last = state.run()).exit != 0; }));
  EXPECT_EQ(last.outcome(), "held +0 ~0 -150");
  EXPECT_EQ(people_in_state(), "200");
  EXPECT_EQ(state.sluice("approve people").exit, 0);
  EXPECT_EQ(people_in_state(), "50");
}

TEST_P(TwoZones, NothingIsLostWhileTheReceiverRefusesOrIsKilled) {
  std::string without_right = state_config;
  replace_all(without_right, "publish = ['people']", "publish = ['others']");
  state.serve(without_right);
  run_district(0, 300);
  EXPECT_TRUE(comes_true([&] { return !(district.failure("state") + state.failure("district")).empty(); }));
  EXPECT_EQ(district.queued("state"), 300);

  state.serve(state_config);
  EXPECT_TRUE(comes_true([&] { return district.queued("state") < 300; }));
  state.stop(SIGKILL);
  state.serve(state_config);
  ASSERT_TRUE(has_all_arrived());
  const Ended run = state.run();
  EXPECT_EQ(run.outcome(), "loaded +300 ~0 -0");
  EXPECT_EQ(run.json("/extracted"), "300");
}

TEST_P(TwoZones, RealtimeJobsLoadWhatArrivesAndWaitWhileHeld) {
  replace_all(state_config, "key = ['id']\n", "key = ['id']\nkind = 'realtime'\n");
  state.serve(state_config + R"(
[jobs.ledger]
kind = "realtime"
extract = { agent = "zone", topic = "people" }
loads = [{ agent = "db", table = "ledger", create = true }]
)");
  const auto is_idle = [&] {
    return has_all_arrived() && state.queued("job:people") + state.queued("job:ledger") == 0;
  };
  run_district(0, 40);
  ASSERT_TRUE(comes_true([&] { return is_idle() && contains(state.sluice("runs people").out, "loaded"); }));
  EXPECT_EQ(people_in_state(), "40");

  run_district(30, 40);
  ASSERT_TRUE(comes_true(is_idle));
  run_district(30, 41);
  ASSERT_TRUE(has_all_arrived());
  EXPECT_EQ(people_in_state(), "40");
  EXPECT_EQ(state.sluice("approve people").exit, 0);
  EXPECT_TRUE(comes_true([&] { return is_idle() && people_in_state() == "11"; }));
  EXPECT_EQ(state.db("SELECT COUNT(*) FROM ledger").at(0).at(0), "71");
}

INSTANTIATE_TEST_SUITE_P(, TwoZones, ::testing::Values("push", "pull"), [](const auto& info) { return info.param; });

}  // namespace
}  // namespace sluice::test
