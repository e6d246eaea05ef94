#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sql/connect.h"
#include "support/http/web_service.h"
#include "support/program/project.h"
#include "support/smtp/smtp_server.h"

namespace sluice::test {
namespace {

using Texts = std::vector<std::string>;

/// A job of 100 people, and no fleet.
class Notifications : public ::testing::Test, protected Project {
 protected:
  /// The notification "ops" gets `keys`, and goes to `web` unless they name an agent.
  void set_up(const std::string& keys, const std::string& jobs = people_job() + table_load()) {
    const std::string smtp =
        !mail
            ? ""
            : fmt::format("[agents.mail]\ntype = 'smtp'\nurl = 'smtp://{}'\ntls = 'off'\nfrom = 'sluice@example.com'\n",
                          mail->address());
    const std::string usual =
        "agent = 'web'\ninsert.body = { event = '{{event}}', subject = '{{summary}}', text = '{{text}}' }\n";
    configure(fmt::format("{}[agents.web]\ntype = 'http'\nurl = '{}'\nattempts = 1\n{}[notifications.ops]\n{}{}\n",
                          smtp, web.url(), jobs, keys.find("agent =") == std::string::npos ? usual : "", keys));
  }

  void load() {
    feed(0, 100);
    const Ended loaded = run();
    ASSERT_EQ(loaded.exit, 0) << loaded.all();
  }

  /// Returns the run's number.
  std::string hold() {
    feed(0, 50);
    const Ended held = run();
    EXPECT_EQ(held.exit, 3) << held.all();
    return held.json("/run");
  }

  void fail_once(const std::string& job = "people") {
    write("people.csv", "id,name\nkey-4711,a\nkey-4711,b\n");
    EXPECT_EQ(run(job).exit, 1);
  }

  void set_web_down(bool is_down) {
    web.answer([=](const net::Request&) { return net::Response{.status = is_down ? 503 : 200}; });
    read_ = web.requests().size();
  }

  /// The messages since the last call, each as "EVENT: SUBJECT", then its text.
  Texts news() {
    const std::vector<net::Request> all = web.requests();
    Texts texts;
    for (; read_ < all.size(); ++read_) {
      const std::map<std::string, std::string> body = nlohmann::json::parse(all[read_].body);
      texts.push_back(fmt::format("{}: {}\n{}", body.at("event"), body.at("subject"), body.at("text")));
    }
    return texts;
  }

  std::string only_news() { return only(news()); }

  static std::string only(const Texts& texts) {
    EXPECT_EQ(texts.size(), 1) << ::testing::PrintToString(texts);
    return texts.empty() ? "" : texts.front();
  }

  /// Sends what is due until there is a message.
  Texts await_all_news() {
    for (const Stopwatch watch; web.requests().size() == read_ && watch.elapsed() < std::chrono::minutes(1);)
      sluice("notify send");
    return news();
  }

  std::string await_news() { return only(await_all_news()); }

  /// As if the last success, and all that notifications have noted, were so much longer ago.
  void age(Milliseconds time) const {
    const auto state = sql::open_sqlite(folder / ".sluice/state.db", {.access = sql::SqliteOptions::Access::create});
    state->execute("UPDATE sluice_job_totals SET finished_at = finished_at - ?", {time.count()});
    state->execute("UPDATE sluice_alerts SET at = at - ? WHERE at != 0", {time.count()});
  }

  WebService web;
  std::optional<SmtpServer> mail;

 private:
  size_t read_ = 0;
};

TEST_F(Notifications, HoldIsMailedWithItsExplanationAndCommandsThatWork) {
  mail.emplace(SmtpServer::Options{.mode = "plain"});
  set_up(
      "agent = 'mail'\nto = ['unknown@example.com', 'ops@example.com']\ncommand_prefix = 'kubectl exec deploy/x --'");
  load();
  EXPECT_TRUE(mail->mails().empty());
  std::string rows = "id,name\n";
  for (int id = 0; id < 100; ++id) rows += fmt::format("{},renamed\n", id);
  write("people.csv", rows);
  ASSERT_EQ(run().exit, 3);

  ASSERT_EQ(mail->mails().size(), 1);
  const ReceivedMail received = mail->mails().front();
  EXPECT_EQ(received.at("recipients"), "ops@example.com");
  EXPECT_CONTAINS(received.at("subject"), "[sluice] people run 2 is held: db: 100 changes");
  EXPECT_CONTAINS(received.at("plain"), "What changed:\n- ");
  EXPECT_LACKS(received.at("plain"), "renamed");
  EXPECT_CONTAINS(received.at("plain"), "\n  kubectl exec deploy/x -- sluice approve people --run 2\n");
  EXPECT_EQ(sluice("changes people --run 2").exit, 0);
  EXPECT_EQ(sluice("approve people --run 2 --by jo").exit, 0);
  ASSERT_EQ(mail->mails().size(), 2);
  EXPECT_CONTAINS(mail->mails().back().at("subject"), "people has recovered");
  EXPECT_CONTAINS(mail->mails().back().at("plain"), "approved by jo");
}

TEST_F(Notifications, HoldIsRepeatedUntilItIsDecided) {
  set_up("on = 'held'\nremind_every = '1s'");
  load();
  hold();
  EXPECT_CONTAINS(news().at(0), "held: people run 2 is held");
  EXPECT_CONTAINS(await_all_news().at(0), "held: Reminder: people run 2 is held");
  ASSERT_EQ(sluice("queue pause notify:ops").exit, 0);
  ASSERT_EQ(sluice("rollback people").exit, 0);
  news();
  ASSERT_EQ(sluice("queue resume notify:ops").exit, 0);
  for (const Stopwatch watch; sluice("notify send --json").json("/0/waiting") != "0";)
    ASSERT_LT(watch.elapsed(), std::chrono::minutes(1));
  EXPECT_EQ(news(), Texts{});
}

TEST_F(Notifications, ReminderWaitsForItsTimeAndIsNoTrouble) {
  set_up("on = 'held'");
  load();
  hold();
  EXPECT_EQ(sluice("notify send").exit, 0);
  EXPECT_EQ(news().size(), 1);
  EXPECT_LACKS(sluice("status").out, "Handler");
}

TEST_F(Notifications, HoldThatWasDecidedDuringAnOutageDoesNotReadAsOpen) {
  set_up("on = ['held', 'blocked']");
  load();
  set_web_down(true);
  hold();
  EXPECT_EQ(run().json("/status"), "blocked");
  ASSERT_EQ(sluice("rollback people --by jo").exit, 0);
  EXPECT_CONTAINS(sluice("status").out, "notify:ops has 2 waiting");
  set_web_down(false);
  EXPECT_EQ(sluice("notify send").exit, 0);
  const Texts texts = news();
  ASSERT_EQ(texts.size(), 2);
  for (const std::string& text : texts) {
    EXPECT_CONTAINS(text, "was rolled back by jo");
    EXPECT_LACKS(text, "is held");
    EXPECT_LACKS(text, "sluice approve");
  }
}

TEST_F(Notifications, RepeatedFailuresAndBlockedRunsBecomeOneDigest) {
  set_up("on = ['failed', 'blocked']", people_job() + table_load() + people_job("other") +
                                           "loads = [{ agent = 'db', table = 'other', create = true }]\n");
  load();
  hold();
  for (int count = 0; count < 3; ++count) EXPECT_EQ(run().exit, 3);
  for (int count = 0; count < 4; ++count) fail_once("other");
  const Texts first = news();
  ASSERT_EQ(first.size(), 2);
  EXPECT_CONTAINS(first[0], "blocked: people run 3 is blocked");
  EXPECT_CONTAINS(first[0], "sluice approve people --run 2");
  EXPECT_CONTAINS(first[1], "failed: other run 6 failed");

  // The digest's hour has passed.
  const auto state = sql::open_sqlite(folder / ".sluice/state.db", {.access = sql::SqliteOptions::Access::create});
  state->execute("UPDATE sluice_tasks SET waits_until = 0");
  state->execute("UPDATE sluice_queues SET head_waits_until = 0 WHERE name = 'notify:ops'");
  const std::string digest = await_news();
  EXPECT_CONTAINS(digest, "digest: Digest for 2 jobs: 2 blocked, 3 failed");
  EXPECT_CONTAINS(digest, "other failed 3 times. The last: other run 9 failed");
  EXPECT_LACKS(digest, "4711");
  EXPECT_EQ(sluice("notify send --json").json("/0/waiting"), "0");
}

TEST_F(Notifications, RecoveryIsToldOnceAndTheNextFailureIsNews) {
  set_up("");
  load();
  fail_once();
  fail_once();
  EXPECT_CONTAINS(only_news(), "failed: people run 2 failed");
  load();
  const std::string recovery = only_news();
  EXPECT_CONTAINS(recovery, "recovered: people has recovered");
  EXPECT_CONTAINS(recovery, "affected 2 runs");
  load();
  EXPECT_EQ(news(), Texts{});
  fail_once();
  EXPECT_CONTAINS(only_news(), "failed: people run 6 failed");
}

TEST_F(Notifications, OutageOfManyJobsGivesFewMessagesAndHasOneQueue) {
  std::string jobs;
  for (int job = 0; job < 13; ++job)
    jobs += people_job(fmt::format("j{}", job)) +
            fmt::format("loads = [{{ agent = 'db', table = 't{}', create = true }}]\n", job);
  set_up("jobs = 'j*'", jobs);
  for (int job = 0; job < 13; ++job) fail_once(fmt::format("j{}", job));
  EXPECT_EQ(news().size(), 10);
  const nlohmann::json handlers = nlohmann::json::parse(sluice("status --json").json("/handlers"));
  ASSERT_EQ(handlers.size(), 1);
  EXPECT_EQ(handlers[0]["waiting"], 1);
}

TEST_F(Notifications, ValuesStayOutUnlessAskedFor) {
  const std::string job = people_job() + "safeguard.group_by = 'name'\nsensitive = ['pin']\n" + table_load();
  const auto feed_schools = [&](int schools) {
    std::string rows = "id,name,pin\n";
    for (int id = 0; id < 10 * schools; ++id) rows += fmt::format("{0},school-{1},pin-{0}\n", id, id / 10);
    write("people.csv", rows);
  };
  for (const bool shows : {false, true}) {
    set_up(fmt::format("on = ['held', 'failed']\ndigest_every = '0s'\nshow_values = {}", shows), job);
    feed_schools(20);
    ASSERT_EQ(run().exit, 0);
    write("people.csv", "id,name,pin\nkey-4711,a,pin-1\nkey-4711,b,pin-2\n");
    ASSERT_EQ(run().exit, 1);
    EXPECT_CONTAINS(only_news(), shows ? "id \"key-4711\" also appears" : "id \"…\" also appears");
    feed_schools(19);
    ASSERT_EQ(run().exit, 3);
    const std::string held = only_news();
    EXPECT_EQ(held.find("school-19") != std::string::npos, shows) << held;
    EXPECT_LACKS(held, "pin-");
    EXPECT_CONTAINS(held, "in the group name \"");
    ASSERT_EQ(sluice("rollback people").exit, 0);
  }
}

TEST_F(Notifications, GroupsThatReadTheSameShareALine) {
  set_up("", people_job() + "safeguard.group_by = 'name'\n" + table_load());
  for (const int schools : {30, 28}) {
    std::string rows = "id,name\n";
    for (int id = 0; id < 10 * schools; ++id) rows += fmt::format("{},school-{}\n", id, id / 10);
    write("people.csv", rows);
    run();
  }
  EXPECT_CONTAINS(only_news(), "name \"…\", it would lose all of its 10 records (likewise in 1 other group)\n\n");
}

TEST_F(Notifications, PartialRunCountsWhatWasRejected) {
  set_up("on = 'partial'");
  db("CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT CHECK (name <> 'name7'))");
  feed(0, 10);
  ASSERT_EQ(run().exit, 4);
  const std::string text = only_news();
  EXPECT_CONTAINS(text, "partial: people run 1 partly loaded: 9 inserted");
  EXPECT_CONTAINS(text, "people.db rejected 1 record");
  EXPECT_LACKS(text, "name7");
}

TEST_F(Notifications, FamilyGivesOneMessageAtItsHeadAndOthersGiveNone) {
  const auto job = [](const std::string& name, const std::string& file, const std::string& keys) {
    return fmt::format(
        "[jobs.{0}]\nkey = ['id']\nextract = {{ agent = 'files', path = '{1}.csv' }}\n"
        "loads = [{{ agent = 'db', table = '{0}', create = true }}]\n{2}\n",
        name, file, keys);
  };
  set_up("jobs = ['pupils']",
         job("schools", "schools", "") + job("pupils", "people", "parent = 'schools'") + job("other", "people", ""));
  write("schools.csv", "id\n1\n");
  feed(0, 100);
  ASSERT_EQ(run("schools").exit, 0);
  fail_once("other");
  fail_once("schools");
  EXPECT_CONTAINS(only_news(), "failed: its child \"pupils\" failed");
  feed(0, 50);
  ASSERT_EQ(run("schools").exit, 3);
  const std::string held = only_news();
  EXPECT_CONTAINS(held, "- pupils.db: 50 deletes");
  EXPECT_CONTAINS(held, "sluice approve schools --run");
}

TEST_F(Notifications, StaleJobIsAWarningThenCriticalThenRecovers) {
  set_up("on = ['stale', 'recovered']\nstale = { warning = '26h', critical = '50h' }");
  load();
  const auto pass = [&](int hours) {
    age(std::chrono::hours(hours));
    EXPECT_EQ(sluice("notify send").exit, 0);
  };
  pass(25);
  EXPECT_EQ(news(), Texts{});
  pass(2);
  EXPECT_CONTAINS(only_news(), "stale: people is stale (warning)");
  pass(2);
  EXPECT_EQ(news(), Texts{});
  pass(24);
  EXPECT_CONTAINS(only_news(), "stale: people is stale (critical)");
  pass(100);
  EXPECT_EQ(news(), Texts{});
  load();
  EXPECT_CONTAINS(only_news(), "recovered: ");
}

TEST_F(Notifications, RepairIsNoRecoveryAndKeepsNoJobFresh) {
  set_up("stale.warning = '26h'");
  load();
  fail_once();
  news();
  age(std::chrono::hours(25));
  db("UPDATE people SET name = 'edited' WHERE id = '1'");
  ASSERT_EQ(sluice("drift people --repair").exit, 0);
  EXPECT_EQ(news(), Texts{});
  age(std::chrono::hours(2));
  sluice("notify send");
  EXPECT_CONTAINS(only_news(), "stale: people is stale (warning)");
}

TEST_F(Notifications, ScheduleSaysWhenAJobIsStaleUnlessItIsPaused) {
  set_up("on = 'stale'", people_job() + "schedule = '0 2 * * *'\n" + table_load());
  load();
  age(std::chrono::hours(11));
  sluice("notify send");
  ASSERT_EQ(sluice("job pause people").exit, 0);
  age(std::chrono::days(30));
  sluice("notify send");
  ASSERT_EQ(sluice("job resume people").exit, 0);
  sluice("notify send");
  sluice("notify send");
  EXPECT_EQ(news(), Texts{});
  age(std::chrono::hours(37));
  EXPECT_CONTAINS(await_news(), "people is stale (warning)");
}

TEST_F(Notifications, TriggerThatNoWorkerTakesIsToldOnce) {
  set_up("no_worker_after = '0s'");
  load();
  ASSERT_EQ(sluice("trigger people").exit, 0);
  EXPECT_CONTAINS(await_news(), "for people: no worker is live");
  sluice("notify send");
  EXPECT_EQ(news(), Texts{});
}

TEST_F(Notifications, MessageDiesAfterItsTimeAndDelaysNoOtherChannel) {
  mail.emplace(SmtpServer::Options{.mode = "plain"});
  set_up("redelivery.give_up_after = '2s'\n[notifications.second]\n'agent' = 'mail'\nto = 'ops@example.com'");
  set_web_down(true);
  fail_once();
  EXPECT_EQ(mail->mails().size(), 1);
  for (const Stopwatch watch; sluice("notify send --json").json("/0/state") != "dead";)
    ASSERT_LT(watch.elapsed(), std::chrono::minutes(1));
  EXPECT_CONTAINS(sluice("status").out, "sluice queue retry notify:ops");
  EXPECT_CONTAINS(sluice("queue show notify:ops --dead").out, "HTTP 503");

  set_web_down(false);
  ASSERT_EQ(sluice("queue retry notify:ops").exit, 0);
  EXPECT_CONTAINS(await_news(), "failed: people run 1 failed");
  EXPECT_EQ(mail->mails().size(), 1);
}

TEST_F(Notifications, UsualRequestSuitsSlackAndTeams) {
  set_up("agent = 'web'\nsubject = '<!channel> & {{job}}'");
  fail_once();
  ASSERT_EQ(web.requests().size(), 1);
  const nlohmann::json body = nlohmann::json::parse(web.requests().front().body);
  EXPECT_CONTAINS(body["text"].get<std::string>(), "&lt;!channel&gt; &amp; people\n\nRun 1 of people failed");
  EXPECT_EQ(body["type"], "message");
  EXPECT_EQ(body["attachments"][0]["contentType"], "application/vnd.microsoft.card.adaptive");
  EXPECT_EQ(body["attachments"][0]["content"]["body"][0]["inlines"][0]["text"], "<!channel> & people");
}

TEST_F(Notifications, EachPhoneGetsOneRequestThoughAnotherIsRefused) {
  set_up(
      "agent = 'web'\nto = ['+1555', '+1556']\nbody = '{{job}} {{event}}'\n"
      "insert = { path = '/sms', format = 'form', body = { To = '{{to}}', Body = '{{body}}' } }");
  web.answer([](const net::Request& request) {
    return net::Response{.status = request.body.find("1555") == std::string::npos ? 200 : 400};
  });
  fail_once();
  web.answer([](const net::Request&) { return net::Response(); });
  EXPECT_EQ(sluice("notify send").exit, 0);
  const std::vector<std::string> lines = web.take_lines();
  EXPECT_EQ(std::ranges::count(lines, "POST /sms To=%2B1556&Body=people%20failed"), 1)
      << ::testing::PrintToString(lines);
  EXPECT_CONTAINS(lines.back(), "To=%2B1555");
}

TEST_F(Notifications, PhoneIsRemindedOfAHoldThoughAnotherIsRefused) {
  set_up(
      "agent = 'web'\non = 'held'\nremind_every = '1s'\nto = ['1555', '1556']\n"
      "insert = { path = '/sms/{{to}}', body = { text = '{{summary}}' } }");
  web.answer(
      [](const net::Request& request) { return net::Response{.status = request.path == "/sms/1555" ? 400 : 200}; });
  load();
  hold();
  const auto is_reminder = [](const net::Request& request) {
    return request.path == "/sms/1556" && request.body.find("Reminder") != std::string::npos;
  };
  for (const Stopwatch watch; std::ranges::none_of(web.requests(), is_reminder); sluice("notify send"))
    ASSERT_LT(watch.elapsed(), std::chrono::seconds(30));
}

TEST_F(Notifications, TestSaysWhatHappenedAndNeedsNoStore) {
  set_up("");
  EXPECT_CONTAINS(sluice("notify test ops").out, "Sent a test message through web");
  EXPECT_CONTAINS(only_news(), "test: A test of the notification ops");
  set_web_down(true);
  const Ended refused = sluice("notify test ops --json");
  EXPECT_EQ(refused.exit, 1);
  EXPECT_CONTAINS(refused.json("/messages/0/error"), "HTTP 503");
  EXPECT_CONTAINS(sluice("notify test opps").err, "It has: ops");
  EXPECT_FALSE(folder.has(".sluice"));
}

TEST_F(Notifications, ValidateNotesAHoldThatNobodyWouldHearOf) {
  const std::string job = people_job() + "schedule = '0 2 * * *'\n" + table_load();
  for (const char* keys : {"on = ['failed']", "on = 'recovered'", "enabled = false"}) {
    set_up(keys, job);
    const Ended noted = sluice("validate");
    EXPECT_EQ(noted.exit, 0);
    EXPECT_CONTAINS(noted.out, "jobs.toml:5: note: job \"people\" has a schedule, and nobody would hear");
  }
  set_up("", job);
  EXPECT_EQ(sluice("validate --json").json("/notes"), "[]");
}

TEST_F(Notifications, ValidateNotesNoJobThatCannotBeHeld) {
  set_up("source = 'db'\nquery = 'SELECT 1 AS id'\nkey = ['id']\nagent = 'web'",
         people_job() + "schedule = '0 2 * * *'\nsafeguard.enabled = false\n" + table_load());
  EXPECT_EQ(sluice("validate --json").json("/notes"), "[]");
}

TEST_F(Notifications, ValidateFindsFaults) {
  for (const auto& [keys, fault] :
       std::map<std::string, std::string>{{"on = ['helt']", "Did you mean \"held\"?"},
                                          {"on = []", "`on` is empty"},
                                          {"jobs = ['peeple']", "no job matches \"peeple\". Did you mean \"people\"?"},
                                          {"subject = '{{sumary}}'", "Did you mean \"summary\"?"},
                                          {"agent = 'db'", "of type \"smtp\" or \"http\""},
                                          {"agent = 'web'\nto = '+1555'", "does not say who it is for"},
                                          {"stale = { warning = '2h', critical = '1h' }", "must be longer"},
                                          {"remind_evry = '1h'", "remind_every"}}) {
    set_up(keys);
    const Ended refused = sluice("validate");
    EXPECT_EQ(refused.exit, 2) << keys;
    EXPECT_CONTAINS(refused.all(), fault);
    EXPECT_CONTAINS(refused.all(), "jobs.toml:");
  }
}

}  // namespace
}  // namespace sluice::test
