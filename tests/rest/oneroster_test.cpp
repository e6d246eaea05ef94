#include <mutex>

#include "support/program/project.h"
#include "support/rest/rest_server.h"

namespace sluice::test {
namespace {

/// The template, and a service that follows the OneRoster 1.2 REST binding, with at most 40 records to a page.
class OneRosterRest : public ::testing::Test, public Project {
 protected:
  OneRosterRest() {
    add("orgs", "o1", R"("name":"North","type":"school","identifier":"N")");
    add("academicSessions", "t1", R"("title":"Fall","type":"term","startDate":"2026-09-01","endDate":"2026-12-20")");
    add("courses", "k1", R"("title":"Maths","courseCode":"M","grades":["09"],)" + reference("org", "o1"));
    add("classes", "c1", R"("title":"Maths 1",)" + reference("course", "k1") + "," + reference("school", "o1"));
    for (int number = 0; number < 100; ++number) {
      const std::string user = fmt::format("u{:03}", number);
      add("users", user, R"("enabledUser":"true","givenName":"Ann","familyName":"Lee","password":"hush")");
      add("enrollments", "e" + user,
          fmt::format(R"("role":"student",{},{},{})", reference("user", user), reference("class", "c1"),
                      reference("school", "o1")));
    }
    service.answer([this](const net::Request& request) { return handle(request); });
    environment = {{"ONEROSTER_URL", service.url() + base},
                   {"ONEROSTER_TOKEN_URL", service.url() + "/token"},
                   {"ONEROSTER_CLIENT_ID", "id"},
                   {"ONEROSTER_CLIENT_SECRET", "secret"}};
  }

  static std::string reference(const std::string& name, const std::string& id) {
    return fmt::format(R"("{0}":{{"href":"/{0}/{1}","sourcedId":"{1}","type":"{0}"}})", name, id);
  }

  void add(const std::string& collection, const std::string& id, const std::string& members) {
    collections[collection].push_back(fmt::format(
        R"({{"sourcedId":"{}","status":"active","dateLastModified":"2026-09-01T00:00:00.000Z",{}}})", id, members));
  }

  net::Response handle(const net::Request& request) {
    const std::string credentials = net::value_of(request.headers, "authorization");
    if (request.path == "/token") {
      const bool is_granted = credentials == "Basic aWQ6c2VjcmV0" && request.body.ends_with("roster-core.readonly");
      return {.status = is_granted ? 200 : 401,
              .body = R"({"access_token":"roster-token","token_type":"bearer","expires_in":3600})"};
    }
    if (credentials != "Bearer roster-token") return {.status = 401};
    const std::lock_guard lock(mutex);
    const auto found = collections.find(request.path.substr(base.size() + 1));
    if (found == collections.end()) return {.status = 404, .body = R"({"imsx_codeMajor":"failure"})"};
    return {.body = fmt::format(R"({{"{}":{}}})", found->first, page_of(found->second, request.query, 40)),
            .headers = {{"X-Total-Count", std::to_string(found->second.size())}}};
  }

  Table roster(const std::string& statement, size_t columns = 1) const {
    return query(*sql::open_sqlite(folder / "config/roster.db", {}), statement, columns);
  }

  const std::string base = "/ims/oneroster/rostering/v1p2";
  std::mutex mutex;
  std::map<std::string, std::vector<std::string>> collections;
  WebService service;
};

TEST_F(OneRosterRest, LoadsAsOneFamily) {
  ASSERT_EQ(sluice("init --template oneroster-rest").exit, 0);
  EXPECT_EQ(run("orgs").outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(sluice("check").exit, 0);
  const std::string joined =
      "SELECT count(*) FROM enrollments e JOIN users u ON u.sourcedId = e.userSourcedId "
      "JOIN classes c ON c.sourcedId = e.classSourcedId JOIN courses k ON k.sourcedId = c.courseSourcedId";
  EXPECT_EQ(roster(joined), (Table{{"100"}}));
  EXPECT_LACKS(folder.read("config/roster.db"), "hush");

  std::unique_lock lock(mutex);
  std::string& leaver = collections["users"].back();
  leaver.replace(leaver.find("active"), 6, "tobedeleted");
  auto enrollments = collections.extract("enrollments");
  lock.unlock();
  EXPECT_EQ(run("orgs").exit, 1);
  EXPECT_EQ(roster("SELECT count(*) FROM users"), (Table{{"100"}}));

  lock.lock();
  enrollments.mapped().pop_back();
  collections.insert(std::move(enrollments));
  lock.unlock();
  EXPECT_EQ(run("orgs").exit, 0);
  EXPECT_EQ(roster("SELECT (SELECT count(*) FROM users), (SELECT count(*) FROM enrollments)", 2),
            (Table{{"99", "99"}}));
}

}  // namespace
}  // namespace sluice::test
