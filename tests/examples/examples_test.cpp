#include <filesystem>
#include <mutex>

#include "base/text.h"
#include "e2e/one_worker.h"
#include "formats/base64.h"
#include "net/http_server.h"
#include "support/http/http_client.h"
#include "support/http/web_service.h"
#include "support/mysql/mysql_database.h"
#include "support/smtp/smtp_server.h"

namespace sluice::test {
namespace {

/// A copy of config/, without what earlier runs have left there.
class Example : public OneWorker {
 protected:
  void open(const std::string& name) {
    namespace fs = std::filesystem;
    fs::copy(source_file("config"), folder / "config", fs::copy_options::recursive);
    fs::remove_all(folder / "config/data/out");
    for (const std::string& file : folder.list("config")) {
      if (file.find(".db") != std::string::npos) fs::remove(folder / ("config/" + file));
    }
    environment["SLUICE_ENV"] = name;
    const Ended cases = sluice("test");
    EXPECT_EQ(cases.exit, 0) << cases.all();
  }

  /// Starts a worker, and returns its URL.
  std::string listen() {
    start_worker("--listen 0");
    const std::string log = log_so_far(worker);
    const size_t start = log.find("http://");
    return log.substr(start, log.find_first_not_of("0123456789.:", start + 7) - start);
  }

  Table in(const std::string& database, const std::string& statement, size_t columns = 1) const {
    return query(*sql::open_sqlite(folder / ("config/" + database), {.access = sql::SqliteOptions::Access::create}),
                 statement, columns);
  }
};

TEST_F(Example, UsageIsDecodedRoutedAndForwardedOnce) {
  open("usage");
  const Ended first = run("usage");
  EXPECT_EQ(first.exit, 0) << first.all();
  EXPECT_CONTAINS(first.err, "20270104-0900.dat, the content:5: step");
  EXPECT_EQ(run("usage").outcome(), "loaded +0 ~0 -0");
  EXPECT_EQ(in("billing.db", "SELECT account, service, records, units FROM usage_totals ORDER BY 1, 2", 4),
            (Table{{"A1", "sms", "1", "1"}, {"A1", "voice", "2", "300"}, {"A2", "voice", "1", "35"}}));
  EXPECT_CONTAINS(read("out/clearing/20270104-0900.xml"), "<country>CA</country>");
  EXPECT_CONTAINS(read("out/suspense/20270104-0900.csv"), "+15550100009");
  EXPECT_CONTAINS(read("out/suspense/20270104-1000.csv"), "used");
  EXPECT_EQ(read("out/archive/20270104-1000.dat"), read("usage/20270104-1000.dat"));
}

TEST_F(Example, OrdersAreScheduledAndThenReleased) {
  open("orders");
  EXPECT_EQ(wait(start("enqueue new_orders", folder / "config/data/orders/orders.jsonl")).exit, 0);
  start_worker();
  await_json("runs release_order", "/0/status", "loaded");
  await("the picks", [&] { return in("warehouse.db", "SELECT sku FROM picks").size() >= 3; });
  EXPECT_EQ(in("warehouse.db", "SELECT order_id, line, sku FROM picks ORDER BY 1, 2", 3),
            (Table{{"1001", "1", "pen"}, {"1001", "2", "ink"}, {"1002", "1", "pad"}}));
  await_json("queue list", "/1/delayed", "1");
}

TEST_F(Example, QuoteIsAnsweredAndKept) {
  open("quote");
  environment["QUOTE_TOKEN"] = "0123456789abcdef";
  const std::string url = listen();
  const auto ask = [&](const std::string& body) {
    return HttpClient(url).post("/v1/jobs/quote/records", body, "Authorization: Bearer 0123456789abcdef\r\n");
  };
  EXPECT_EQ(ask(R"({"item": "pen", "quantity": 12})").body, R"({"item":"pen","quantity":12,"total":16.20})"
                                                            "\n");
  EXPECT_EQ(ask(R"({"item": "yacht", "quantity": 1})").status, 422);
  await_json("runs quote", "/0/status", "loaded");
  EXPECT_EQ(in("sales.db", "SELECT item, total FROM quotes", 2), (Table{{"pen", "16.20"}}));
}

TEST_F(Example, TextMessagesAreAnsweredAndFiled) {
  open("sms");
  environment["SMS_TOKEN"] = "0123456789abcdef";
  const std::string url = listen();
  const auto text = [&](const std::string& form) {
    return HttpClient(url).post("/v1/jobs/sms/records", form,
                                "Authorization: Basic " + formats::base64("gateway:0123456789abcdef") +
                                    "\r\nContent-Type: application/x-www-form-urlencoded\r\n");
  };
  EXPECT_CONTAINS(text("MessageSid=SM1&From=%2B15550100001&Body=Mia+is+ill&NumMedia=0").body, "<Message>Thank you");
  EXPECT_CONTAINS(text("MessageSid=SM2&From=%2B15550100002&Body=Stop").body, "no more texts");
  EXPECT_EQ(text("MessageSid=SM3&Body=Hello").status, 422);
  await_json("queue list", "/0/waiting", "0");
  await_json("queue list", "/0/running", "0");
  EXPECT_EQ(in("office.db", "SELECT phone, message FROM inbox", 2), (Table{{"+15550100001", "Mia is ill"}}));
  EXPECT_EQ(in("office.db", "SELECT phone FROM consents WHERE NOT wants_texts"), Table{{"+15550100002"}});
}

TEST_F(Example, DistrictTellsOfAMoveAMissingAddressAndALostSchool) {
  open("district");
  const SmtpServer server({});
  environment["SMTP_URL"] = "smtp://" + server.address();
  const auto edit = [&](const std::string& file, const std::string& from, const std::string& to) {
    std::string text = folder.read("config/" + file);
    replace_all(text, from, to);
    folder.write("config/" + file, text);
  };
  edit("env/district.toml", "type = \"smtp\"", "type = \"smtp\"\nca = \"" + server.ca() + '"');
  edit("env/district.toml", "\nsubject =", "\nquiet = \"0s\"\nsubject =");
  const auto run_both = [&] {
    for (const char* job : {"schools", "no_guardian"}) EXPECT_EQ(run(job).exit, 0) << job;
  };
  run_both();
  edit("data/district/pupils.csv", "Mia Smith,north", "Mia Smith,lake");
  edit("data/district/pupils.csv", "guardian2@example.com", "");
  run_both();
  const std::string pupils = read("district/pupils.csv");
  write("district/pupils.csv", pupils.substr(0, pupils.find("034,")));
  EXPECT_EQ(run("schools").exit, 3);

  const std::vector<ReceivedMail> mails = server.mails();
  ASSERT_EQ(mails.size(), 3);
  EXPECT_EQ(mails[0].at("to") + ": " + mails[0].at("subject"), "guardian1@example.com: Mia Smith has changed school");
  EXPECT_EQ(mails[1].at("subject"), "Noah Smith has no guardian's address");
  EXPECT_CONTAINS(mails[2].at("plain"), "kubectl exec");
}

TEST_F(Example, RosterIsPushedToOneSubscriberAndPulledByAnother) {
  open("zone");
  WebService cafeteria;
  environment["CAFETERIA_URL"] = cafeteria.url();
  environment["LIBRARY_TOKEN"] = "0123456789abcdef";
  EXPECT_EQ(run("roster").exit, 0);
  const std::string url = listen();
  await_json("agent show cafeteria", "/queued", "0");
  const std::string pushed = join(cafeteria.take_lines());
  EXPECT_CONTAINS(pushed, R"("last_name":"García","grade":7)");
  EXPECT_LACKS(pushed, "password");

  const std::string token = "Authorization: Bearer 0123456789abcdef\r\n";
  const Ended pulled{.out = HttpClient(url).get("/v1/agents/library/messages", token).body};
  EXPECT_EQ(pulled.json("/messages/0/after/first_name"), "Mia");
  EXPECT_LACKS(pulled.out, "grade");
  EXPECT_LACKS(pulled.out, R"("003")");
  const std::string first = fmt::format(R"({{"id": {}}})", pulled.json("/messages/0/id"));
  EXPECT_EQ(HttpClient(url).post("/v1/agents/library/ack", first, token).status, 200);
  EXPECT_EQ(sluice("agent queue library --json").json("/0/id"), pulled.json("/messages/1/id"));
  for (const std::string agent : {"cafeteria", "library"}) await_json("agent show " + agent, "/light", "green");
}

class Housekeeping : public Example {
 protected:
  void SetUp() override {
    open("housekeeping");
    for (const std::string& statement : split(read("housekeeping/schema.sql"), ';')) {
      if (!trim(statement).empty()) app_->execute(statement);
    }
    environment["APP_URL"] = database_.url();
  }

  void expect_loaded(const std::string& job) {
    const Ended ended = run(job);
    EXPECT_EQ(ended.exit, 0) << ended.all();
  }

  MysqlDatabase database_;
  std::unique_ptr<sql::Connection> app_ = database_.connect();
};

TEST_F(Housekeeping, EndedLicencesLoseTheirLogins) {
  const std::string suffix = database_.name().substr(database_.name().size() - 8);
  const std::string gone = "o'`gone" + suffix;
  const std::string kept = "kept" + suffix;
  app_->execute("CREATE USER ?, ?", {gone, kept});
  app_->execute("INSERT INTO licences (id, login, ends) VALUES (1, ?, '2020-01-01'), (2, ?, '2999-01-01')",
                {gone, kept});
  expect_loaded("end_licences");
  EXPECT_EQ(query(*app_, "SELECT active, login FROM licences ORDER BY id", 2),
            (Table{{"0", std::nullopt}, {"1", kept}}));
  EXPECT_EQ(query(*app_, "SELECT user FROM mysql.user WHERE user LIKE '%" + suffix + "'"), Table{{kept}});
  app_->execute("DROP USER ?", {kept});
}

TEST_F(Housekeeping, StatisticsAreRecalculatedCollectedAndSentLater) {
  std::mutex mutex;
  std::vector<std::string> bodies;
  const auto receive = [&](const net::Request& request) {
    const std::lock_guard lock(mutex);
    bodies.push_back(request.body);
    return net::Response{};
  };
  const net::HttpServer office(
      {.address = "0",
       .routes = {{.method = "POST", .pattern = "/weeks/{day}", .handle = receive, .most_body_bytes = 1000}}});
  environment["STATISTICS_URL"] = office.url();
  environment["STATISTICS_TOKEN"] = "office-token";
  app_->execute("INSERT INTO licences (id, ends) VALUES (1, '2999-01-01'), (2, '2999-01-01')");
  app_->execute("INSERT INTO seats VALUES (1, 1), (2, 1), (3, 2)");
  for (const char* job : {"recalculate", "collect_statistics", "send_statistics", "send_statistics"})
    expect_loaded(job);
  const std::lock_guard lock(mutex);
  ASSERT_EQ(bodies.size(), 1);
  EXPECT_CONTAINS(bodies[0], R"("licences":2,"seats":3)");
}

TEST_F(Housekeeping, OneAuditTableAndOnlyOldSessionsAreCleared) {
  for (const char table : {'0', '1', '2'}) app_->execute(fmt::format("INSERT INTO audit_{} VALUES ('x')", table));
  app_->execute("INSERT INTO sessions VALUES (1, '2020-01-01'), (2, NOW())");
  expect_loaded("clear_oldest_audit");
  expect_loaded("purge_sessions");
  EXPECT_EQ(
      query(*app_, "SELECT * FROM audit_0 UNION ALL SELECT * FROM audit_1 UNION ALL SELECT * FROM audit_2").size(), 2);
  EXPECT_EQ(query(*app_, "SELECT id FROM sessions"), Table{{"2"}});

  app_->execute("DROP TABLE sessions");
  EXPECT_EQ(run("purge_sessions").exit, 1);
  EXPECT_EQ(query(*app_, "SELECT job FROM job_failures"), Table{{"purge_sessions"}});
}

TEST_F(Housekeeping, WordListIsRebuilt) {
  app_->execute("INSERT INTO documents VALUES (1, 'The Café, the bar'), (2, 'Cafe!')");
  expect_loaded("rebuild_words");
  app_->execute("UPDATE documents SET title = 'The café' WHERE id = 1");
  expect_loaded("rebuild_words");
  EXPECT_EQ(query(*app_, "SELECT word, uses FROM words ORDER BY word", 2), (Table{{"cafe", "2"}, {"the", "1"}}));
}

}  // namespace
}  // namespace sluice::test
