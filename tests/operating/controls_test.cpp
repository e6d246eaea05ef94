#include "operating/operated_zone.h"
#include "zone/publish.h"

namespace sluice::test {
namespace {

using Controls = OperatedZone;

TEST_F(Controls, MessagesWaitWhileAnAgentIsDisabledOrSleeps) {
  publish("1,ann,7001");
  EXPECT_EQ(json("agent disable lms --by ann --reason upgrade").json("/state"), "disabled");
  EXPECT_EQ(json("agent disable lms").json("/changed"), "false");
  EXPECT_EQ(take("lms"), "");
  sluice("agent sleep lms");
  EXPECT_EQ(json("agent enable lms").json("/state"), "sleeping");
  EXPECT_EQ(take("lms"), "");
  sluice("agent wake lms");
  EXPECT_CONTAINS(take("lms"), "ann");
  EXPECT_EQ(json("agent log lms").json("/0/message"), "disabled by ann");
  const Ended audit = json("audit");
  EXPECT_EQ(audit.json("/3/action") + ", " + audit.json("/3/reason"), "agent disable, upgrade");
}

TEST_F(Controls, MistakesAreRefusedWithAdvice) {
  expect_refused("agent show lmz", 2, R"(Did you mean "lms"?)");
  expect_refused("agent log lmz", 2, "there is no agent");
  expect_refused("errors lmz", 2, "there is no agent");
  expect_refused("agent disable db", 2, "not a subscriber");
  expect_refused("agent purge lms", 2, "say what to purge");
  expect_refused("agent purge lms --queue --id 1", 2, "--id goes with --aside");
  expect_refused("agent retry lms --id 1", 1, "no message 1 set aside");
  expect_refused("agent queue lms --limit 10001", 2, "at most 10,000");
}

TEST_F(Controls, AQueueShowsValuesOnlyIfAskedAndNeverSensitiveOnes) {
  publish("1,ann,pin-a 2,bob,pin-b");
  publish("1,amy,pin-c 2,bob,pin-b");
  take("library", "amy");
  for (const std::string words : {"agent queue lms", "agent queue lms --json", "agent queue library --aside"}) {
    EXPECT_CONTAINS(sluice(words).out, "update");
    EXPECT_LACKS(sluice(words).out, "amy");
    const std::string values = sluice(words + " --values").out;
    EXPECT_CONTAINS(values, "amy");
    EXPECT_LACKS(values, "pin-");
  }
  EXPECT_EQ(json("agent queue lms --values").json("/2/values/before/pin"), "[hidden]");
  EXPECT_LACKS(sluice("agent queue lms --limit 2").out, "update");
  EXPECT_EQ(standing("lms"), "yellow enabled 3");

  configure("[agents.lms]\ntype = 'subscriber'\nsubscribe = ['people']");
  EXPECT_EQ(json("agent queue lms --values").json("/0/values/after/pin"), "[hidden]");
}

TEST_F(Controls, SensitiveValuesAreHiddenInNestedAndOpaqueMessages) {
  const zone::Config none{};
  store().transact([&](sql::Connection& transaction) {
    zone::publish_as_zone(transaction, none,
                          {.kind = zone::MessageKind::response,
                           .topic = "people",
                           .text = R"({"records":[{"PIN":"pin-a"}],"year":1.10})",
                           .to = "lms"});
    for (const char* topic : {"people", "news"})
      zone::publish_as_zone(transaction, none, {.topic = topic, .text = "<a>b</a>", .is_opaque = true, .to = "lms"});
  });
  const Ended shown = json("agent queue lms --values");
  EXPECT_CONTAINS(shown.out, R"({"records":"[hidden]","year":1.10})");
  EXPECT_EQ(shown.json("/1/values/body") + shown.json("/2/values/body"), "[hidden]<a>b</a>");
}

TEST_F(Controls, PurgeAsksFirstIsAuditedAndLeavesTheErrors) {
  publish("1,ann,7001 2,bob,7002");
  fail_to_reach("lms");
  const Ended declined = answer_on_terminal(*this, "agent purge lms --queue", "n");
  EXPECT_EQ(declined.exit, 1);
  EXPECT_CONTAINS(declined.err, "Delete 2 undelivered messages of lms");
  expect_refused("agent purge lms --queue", 1, "--yes");
  EXPECT_EQ(standing("lms"), "red enabled 2");
  EXPECT_EQ(answer_on_terminal(*this, "agent purge lms --queue --by ann", "y").exit, 0);
  EXPECT_EQ(standing("lms") + ", " + standing("library"), "red enabled 0, yellow enabled 2");
  EXPECT_EQ(json("audit").json("/0/detail"), "agent lms: 2 undelivered messages");

  EXPECT_EQ(json("agent purge lms --log --yes").json("/log_lines"), "2");
  EXPECT_EQ(json("agent log lms").out, "[]\n");
  const Ended errors = json("errors");
  EXPECT_EQ(errors.json("/0/message"), "HTTP 503");
  EXPECT_CONTAINS(errors.json("/1/message"), "2 undelivered messages by ann");
}

TEST_F(Controls, ResyncSendsOneSubscriberTheCurrentRecords) {
  subscribe("'people', 'news'");
  publish("1,ann,7001 2,bob,7002");
  publish("1,amy,7001");
  take("lms");
  take("library");
  const Ended resync = json("agent resync lms");
  EXPECT_EQ(resync.json("/queued") + " " + resync.json("/without_baseline/0"), "1 news");
  EXPECT_CONTAINS(take("lms"), R"("before":null,"after":{"id":"1","name":"amy")");
  EXPECT_EQ(take("library"), "");
  EXPECT_EQ(json("audit").json("/0/action"), "agent resync");
}

/// On MySQL if the parameter is true.
class Aside : public OperatedZone, public ::testing::WithParamInterface<bool> {
 protected:
  Aside() {
    if (GetParam()) use_mysql();
  }
};

TEST_P(Aside, AMessageIsSentAgainOnceOrDropped) {
  publish("1,ann,7001 2,bad,7002 3,bad,7003");
  take("lms", "bad");
  take("library");
  EXPECT_EQ(standing("lms"), "red enabled 0");
  const Ended aside = json("agent queue lms --aside");
  EXPECT_EQ(aside.json("/0/reason"), "HTTP 422");
  EXPECT_EQ(json("agent purge lms --yes --aside --id " + aside.json("/0/id")).json("/purged"), "1");
  EXPECT_CONTAINS(sluice("errors").out, "1 set-aside message purged by");

  EXPECT_EQ(json("agent retry lms").json("/retried"), "1");
  EXPECT_EQ(json("agent retry lms").json("/retried"), "0");
  EXPECT_EQ(standing("lms") + ", " + standing("library"), "green enabled 1, green enabled 0");
  const std::string again = take("lms");
  EXPECT_CONTAINS(again, R"(,"topic":"people","op":"insert","key":{"id":"3"})");
  EXPECT_LACKS(again, aside.json("/1/id"));
}

TEST_P(Aside, AnOldChangeDoesNotUndoALaterOneUnlessForced) {
  publish("1,bad,7001 2,bad,7002");
  take("lms", "bad");
  publish("1,ann,7001 2,bad,7002");
  take("lms");
  const Ended retried = json("agent retry lms");
  EXPECT_EQ(retried.exit, 4);
  EXPECT_CONTAINS(retried.json("/left/0/reason"), "has changed its record since");
  EXPECT_LACKS(take("lms"), R"({"id":"1")");

  execute("DELETE FROM sluice_packs");
  EXPECT_CONTAINS(sluice("agent retry lms").out, "no longer kept");
  EXPECT_EQ(sluice("agent retry lms --force").exit, 0);
  EXPECT_CONTAINS(take("lms"), R"({"id":"1","name":"bad")");
}

TEST_P(Aside, OneOnWhichTheFilterFailedPassesTheMendedFilter) {
  subscribe(R"({ topic = 'people', where = "json_array_length(name) > 0", columns = ['name'] })");
  publish("1,ann,pin-a 2,bob,pin-b");
  EXPECT_EQ(take("lms"), "");
  EXPECT_CONTAINS(json("agent retry lms").json("/left/1/reason"), "cannot be worked out");

  subscribe(R"({ topic = 'people', where = "name = 'ann'", columns = ['name'] })");
  const Ended retried = json("agent retry lms");
  EXPECT_EQ(retried.json("/retried") + retried.json("/filtered") + retried.json("/left"), "11[]");
  EXPECT_CONTAINS(take("lms"), R"("after":{"id":"1","name":"ann"})");
}

INSTANTIATE_TEST_SUITE_P(Stores, Aside, ::testing::Bool());

}  // namespace
}  // namespace sluice::test
