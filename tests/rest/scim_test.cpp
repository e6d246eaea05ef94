#include <mutex>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "base/text.h"
#include "support/http/web_service.h"
#include "support/program/project.h"

namespace sluice::test {
namespace {

using Json = nlohmann::json;

/// The template, and as much of RFC 7644 as it needs. An account's id is its place in `accounts`.
class Scim : public ::testing::Test, public Project {
 protected:
  void SetUp() override {
    service.answer([this](const net::Request& request) { return handle(request); });
    environment = {{"HR_DATABASE", "db.sqlite"}, {"SCIM_URL", service.url() + "/v2"}, {"SCIM_TOKEN", "scim-token"}};
    ASSERT_EQ(sluice("init --template scim").exit, 0);
    db("CREATE TABLE employees (employee_id INTEGER, email TEXT, first_name TEXT, last_name TEXT, title TEXT, status "
       "TEXT)");
    hire(1, "ann@example.com");
    hire(2, "o'neil@example.com");
  }

  void hire(int id, std::string email) const {
    replace_all(email, "'", "''");
    db(fmt::format("INSERT INTO employees VALUES ({}, '{}', 'A', 'Lee', NULL, 'active')", id, email));
  }

  static net::Response answer(int status, const Json& body) {
    return {.status = status, .content_type = "application/scim+json", .body = body.dump()};
  }

  Json* named(const std::string& name) {
    for (Json& account : accounts) {
      if (ascii_lower(account["userName"].get<std::string>()) == ascii_lower(name)) return &account;
    }
    return nullptr;
  }

  net::Response search(const std::string& filter) {
    std::string_view value = filter;
    const Json* found = nullptr;
    if (take(value, "userName eq ")) {
      found = named(Json::parse(value));
    } else if (knows_external_ids && take(value, "externalId eq ")) {
      for (const Json& account : accounts)
        found = account.value("externalId", Json()) == Json::parse(value) ? &account : found;
    } else {
      return answer(400, {{"scimType", "invalidFilter"}});
    }
    if (found == nullptr) return answer(200, {{"totalResults", 0}});
    return answer(200, {{"totalResults", 1}, {"Resources", Json::array({*found})}});
  }

  net::Response handle(const net::Request& request) {
    if (net::value_of(request.headers, "authorization") != "Bearer scim-token") return {.status = 401};
    const std::lock_guard lock(mutex);
    if (request.method == "GET") return search(net::value_of(request.query, "filter"));
    if (net::value_of(request.headers, "content-type") != "application/scim+json") return {.status = 415};
    Json body = Json::parse(request.body);
    if (request.method == "POST" && body["schemas"][0] == "urn:ietf:params:scim:schemas:core:2.0:User") {
      if (named(body["userName"]) != nullptr) return answer(409, {{"scimType", "uniqueness"}});
      body["id"] = std::to_string(accounts.size());
      return answer(201, accounts.emplace_back(body));
    }
    if (request.method != "PATCH" || body["schemas"][0] != "urn:ietf:params:scim:api:messages:2.0:PatchOp")
      return answer(400, {{"scimType", "invalidSyntax"}});
    Json& account = accounts.at(std::stoul(request.path.substr(std::string_view("/v2/Users/").size())));
    for (const Json& operation : body["Operations"]) {
      std::string path = "/" + operation["path"].get<std::string>();
      replace_all(path, ".", "/");
      account[Json::json_pointer(path)] = operation["value"];
    }
    return answer(200, account);
  }

  /// As JSON, or "" if there is no such account.
  std::string attribute(const std::string& name, const std::string& pointer) {
    const std::lock_guard lock(mutex);
    Json* const account = named(name);
    return account == nullptr ? "" : (*account)[Json::json_pointer(pointer)].dump();
  }

  std::mutex mutex;
  std::vector<Json> accounts;
  bool knows_external_ids = true;
  WebService service;
};

TEST_F(Scim, AnAccountIsCreatedUpdatedDeactivatedAndBroughtBack) {
  EXPECT_EQ(run("accounts").outcome(), "loaded +2 ~0 -0");
  const std::string id = attribute("ann@example.com", "/id");
  EXPECT_EQ(attribute("ann@example.com", "/externalId"), R"("1")");

  db("UPDATE employees SET email = 'new@example.com', last_name = 'Ng' WHERE employee_id = 1");
  EXPECT_EQ(run("accounts").outcome(), "loaded +0 ~1 -0");
  EXPECT_EQ(attribute("new@example.com", "/name/familyName"), R"("Ng")");

  db("UPDATE employees SET status = 'left' WHERE employee_id = 1");
  EXPECT_EQ(run("accounts").outcome(), "loaded +0 ~0 -1");
  EXPECT_EQ(attribute("new@example.com", "/active"), "false");

  db("UPDATE employees SET status = 'active', email = 'back@example.com' WHERE employee_id = 1");
  EXPECT_EQ(run("accounts").outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(attribute("back@example.com", "/active"), "true");
  EXPECT_EQ(attribute("back@example.com", "/id"), id);
}

TEST_F(Scim, AnAccountThatExistsIsTakenOverUnlessItIsAnothers) {
  std::unique_lock lock(mutex);
  accounts = {{{"id", "0"}, {"userName", "O'Neil@example.com"}, {"nickName", "Neil"}},
              {{"id", "1"}, {"userName", "ann@example.com"}, {"externalId", "77"}, {"active", false}}};
  knows_external_ids = false;
  lock.unlock();
  const Ended ended = run("accounts");
  EXPECT_EQ(ended.outcome(), "partial +1 ~0 -0");
  EXPECT_CONTAINS(ended.err, "belongs to another record");
  EXPECT_EQ(attribute("ann@example.com", "/active"), "false");
  EXPECT_EQ(attribute("o'neil@example.com", "/externalId"), R"("2")");
  EXPECT_EQ(attribute("o'neil@example.com", "/nickName"), R"("Neil")");
}

}  // namespace
}  // namespace sluice::test
