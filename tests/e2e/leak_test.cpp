#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "base/text.h"
#include "formats/base64.h"
#include "one_worker.h"
#include "support/http/http_client.h"
#include "support/http/web_service.h"
#include "support/smtp/smtp_server.h"

namespace sluice::test {
namespace {

// Each secret and each sensitive value has one of these cores, after characters that every encoding alters. URLs, JSON
// and HTML leave a core as it is, so one search finds all those forms, even of a part.
constexpr std::string_view secret_core = "Zq7hunter2xK9w";
constexpr std::string_view value_core = "Vp4pinword8mR3";

std::string planted_secret(std::string_view name) { return fmt::format("{}+/=&\"{}", name, secret_core); }
std::string planted_value(int id) { return fmt::format("é<'&\\/ {}-{}", value_core, id); }

/// As it is, in hexadecimal, and in base64 at each of its three alignments.
std::vector<std::string> forms_of(std::string_view core) {
  std::vector<std::string> forms{std::string(core), ""};
  for (const char letter : core) forms.back() += fmt::format("{:02x}", static_cast<int>(letter));
  for (size_t skipped = 0; skipped < 3; ++skipped) forms.push_back(formats::base64(core.substr(skipped, 12)));
  return forms;
}

constexpr std::string_view reporting_commands =
    "validate,check,graph people,preview people,preview people --step extract,preview typed,preview checked,"
    "plan --all --limit 99,changes people,changes people --explain,changes people --run 1,drift people,"
    "history people 1,undo people --dry-run,audit,safeguard suggest people,status,status --check,runs,"
    "runs people --chart,log --level trace,errors,agent list,agent show library,agent show crm,agent log library,"
    "agent queue canteen --values,agent queue library --aside --values,queue list,queue show pins,"
    "queue show collect --dead,queue show notify:room,queue show notify:parents,baseline list,worker list,"
    "notify test office,notify test room";

/// Every secret and sensitive value goes to a system that refuses it, and quotes all that it was sent.
class Leaks : public OneWorker {
 protected:
  void SetUp() override {
    const std::string address = lms.url().substr(lms.url().find('@'));
    environment = {{"SLUICE_LOG_LEVEL", "trace"},
                   {"WEB", web.url()},
                   {"CHAT_URL", fmt::format("{}/chat/{}", web.url(), secret_core)},
                   {"MAIL_URL", "smtp://" + mail.address()},
                   {"MAIL_CA", mail.ca()},
                   {"LMS_URL", lms.url()},
                   {"LOCKED_URL", fmt::format("mysql://nobody:%2B%22{}{}", secret_core, address)}};
    for (const char* name : {"API_TOKEN", "CRM_TOKEN", "HR_PASSWORD", "MAIL_PASSWORD", "TOOL_KEY", "SIGNING_KEY",
                             "CANTEEN_TOKEN", "COLLECT_TOKEN"}) {
      environment[name] = planted_secret(name);
    }
    configure("");
    std::filesystem::copy_file(source_file("tests/e2e/leaks.toml"), folder / "config/leaks.toml");
    write("one.csv", "id,name,pin\n1,ann," + planted_value(1) + "\n");
    sql("CREATE TABLE people (id INT PRIMARY KEY, name TEXT, pin VARCHAR(99) UNIQUE, shout TEXT)");
  }

  void sql(const std::string& statement) const { lms.connect()->execute(statement); }

  /// Record 1 has the pin of record `first_pin`.
  void feed_pins(int records, int first_pin) const {
    std::string rows = "id,name,pin\n";
    for (int id = 1; id <= records; ++id)
      rows += fmt::format("{},name{},{}\n", id, id == 1 ? first_pin : 0, planted_value(id == 1 ? first_pin : id));
    write("people.csv", rows);
  }

  void refuse_everything() {
    sql("CREATE TRIGGER veto BEFORE INSERT ON people FOR EACH ROW BEGIN DECLARE words TEXT DEFAULT"
        " CONCAT('weak pin ', NEW.pin); SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = words; END");
    web.answer([](const net::Request& request) {
      const std::string authorization = net::value_of(request.headers, "authorization");
      const std::string echo = fmt::format("{} {} {}", authorization, request.path, request.body.substr(0, 90));
      std::string escaped = nlohmann::json(echo).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
      // As PHP writes JSON.
      replace_all(escaped, "/", "\\/");
      return net::Response{.status = 422, .body = escaped + " " + echo};
    });
  }

  void inspect(const std::string& what, const std::string& output) {
    const std::string lowered = ascii_lower(output);
    hidden += static_cast<int>(lowered.find("[hidden") != std::string::npos);
    for (const std::string_view core : {secret_core, value_core}) {
      for (const std::string& form : forms_of(core)) {
        const size_t at = lowered.find(ascii_lower(form));
        if (at == std::string::npos) continue;
        ADD_FAILURE() << what << " shows " << form << ": " << output.substr(at - std::min<size_t>(at, 200), 260);
      }
    }
  }

  void expect_exit(const std::string& words, int exit) {
    const Ended ended = sluice(words);
    EXPECT_EQ(ended.exit, exit) << words << ": " << ended.all();
    inspect(words, ended.all());
  }

  void inspect_commands() {
    for (const std::string& words : split(reporting_commands, ',')) {
      for (const char* option : {"", " --json"}) {
        const Ended ended = sluice(words + option);
        EXPECT_TRUE(ended.exit >= 0 && ended.exit != 2) << words << option << ": " << ended.all();
        inspect(words + option, ended.all());
      }
    }
    for (const char* format : {"csv", "jsonl", "html"})
      expect_exit(fmt::format("changes people --format {}", format), 0);
  }

  void inspect_api() {
    await_log(worker, "listening on ");
    const std::string log = log_so_far(worker);
    const size_t start = log.find("http", log.find("listening on "));
    const std::string url = log.substr(start, log.find_first_of("\"\n", start) - start);
    const auto ask = [&](const std::string& path, const char* token, int status, const std::string& body = "") {
      const std::string header = fmt::format("Authorization: Bearer {}\r\n", planted_secret(token));
      const HttpReply reply =
          body.empty() ? HttpClient(url).get(path, header) : HttpClient(url).post(path, body, header);
      EXPECT_EQ(reply.status, status) << path << ": " << reply.body;
      inspect(path, reply.body);
    };
    const std::string pin = nlohmann::json(planted_value(77)).dump();
    ask("/v1/jobs/collect/records", "COLLECT_TOKEN", 202, R"({"id": 77, "name": "a", "n": 1, "pin": )" + pin + "}");
    ask("/v1/jobs/collect/records", "COLLECT_TOKEN", 422, R"({"id": 78, "name": "a", "n": "x", "pin": )" + pin + "}");
    ask("/v1/jobs/collect/records", "COLLECT_TOKEN", 400, R"({"pin": )" + pin + " oops}");
    ask("/v1/jobs/others/trigger", "API_TOKEN", 200, R"({"wait": true})");
    ask("/v1/status", "wrong", 401);
    ask("/v1/agents/canteen/messages", "API_TOKEN", 401);
    await("a dead task", [&] { return sluice("queue show collect --dead --json").out.size() > 3; });
    for (const char* path : {"/healthz", "/readyz", "/metrics", "/v1/status", "/v1/runs", "/v1/audit",
                             "/v1/jobs/people/changes", "/v1/jobs/people/changes?format=csv&run=1"}) {
      ask(path, "API_TOKEN", 200);
    }
  }

  void inspect_what_was_sent() {
    for (const ReceivedMail& received : mail.mails()) {
      for (const auto& [part, text] : received) inspect("a mail's " + part, text);
    }
    for (const std::string& name : folder.list("config/data/out")) inspect(name, read("out/" + name));
    std::string named;
    for (const net::Request& request : web.requests()) {
      if (request.path.starts_with("/chat")) inspect("a chat message", request.body);
      named += net::value_of(request.headers, "authorization") + request.body;
    }
    // The search would prove nothing if these had never left.
    EXPECT_CONTAINS(named, secret_core);
    EXPECT_CONTAINS(named, value_core);
    EXPECT_GE(mail.mails().size(), 5U);
  }

  MysqlDatabase lms;
  WebService web;
  SmtpServer mail{{.password = planted_secret("MAIL_PASSWORD")}};
  int hidden = 0;
};

TEST_F(Leaks, NoOutputShowsASecretOrASensitiveValue) {
  feed_pins(20, 1);
  expect_exit("run people", 0);
  feed_pins(20, 50);
  expect_exit("run people", 0);
  refuse_everything();
  feed_pins(21, 2);
  expect_exit("run people --json", 4);
  expect_exit("run others", 1);
  expect_exit("run typed", 1);
  expect_exit("run checked", 1);
  sql("UPDATE people SET pin = CONCAT(pin, '!') WHERE id = 3");
  expect_exit("undo people --dry-run", 0);
  feed_pins(10, 51);
  expect_exit("run people", 3);

  start_worker("--listen 0");
  inspect_api();
  await("the subscriber's refusal", [&] { return sluice("agent show library --json").json("/light") == "red"; });
  inspect_commands();
  expect_exit("approve people", 4);
  inspect("the worker's log", stop_worker().all());
  expect_exit("log --level trace", 0);
  inspect_what_was_sent();
  EXPECT_GE(hidden, 20);
}

}  // namespace
}  // namespace sluice::test
