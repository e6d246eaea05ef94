#include <set>

#include "api/agent_routes.h"
#include "api/api_fixture.h"
#include "api/operations.h"
#include "base/ascii.h"
#include "base/file.h"
#include "base/text.h"
#include "support/http/certificates.h"

namespace sluice::api {
namespace {

using Access = Api;
using test::tls_file;

std::string path_for(std::string pattern) {
  for (const char* parameter : {"{job+}", "{run}", "{queue}"}) replace_all(pattern, parameter, "people");
  return pattern;
}

TEST_F(Access, ProbesNeedNoTokenAndNoStore) {
  obstruct_store(refuse_connection);
  HttpClient client(url());
  EXPECT_EQ(client.get("/healthz").status, 200);
  EXPECT_EQ(client.get("/readyz").status, 200);
  ready_ = false;
  expect_error(client.get("/readyz"), 503, "it is draining");
  EXPECT_EQ(client.get("/healthz").status, 200);
  healthy_ = false;
  expect_error(client.get("/healthz"), 503, "it is stuck");
  EXPECT_EQ(connections_, 0);
}

TEST_F(Access, EveryOperationNeedsATokenAndEveryActionAnOperator) {
  for (const Operation& operation : reading_operations())
    expect_error(HttpClient(url()).get(path_for(operation.pattern)), 401, "Bearer");
  for (const Operation& operation : acting_operations()) {
    const std::string path = path_for(operation.pattern);
    expect_error(HttpClient(url()).post(path, "{}"), 401, "Bearer");
    expect_error(HttpClient(url()).post(path, "{}", bearer(reader_secret)), 403, "may only read");
  }
  EXPECT_EQ(connections_, 0);
}

TEST_F(Access, OnlyTheWholeSecretMatches) {
  HttpClient client(url());
  for (const std::string& wrong : {reader_secret + "x", reader_secret.substr(1), std::string("reader-0123456789A")}) {
    HttpReply reply = client.get("/v1/status", bearer(wrong));
    expect_error(reply, 401, "not known");
    EXPECT_CONTAINS(reply.headers["www-authenticate"], "Bearer");
  }
  EXPECT_EQ(client.get("/v1/status", "Authorization: Basic " + reader_secret + "\r\n").status, 401);
  EXPECT_EQ(client.get("/v1/status", "authorization: bearer " + reader_secret + "\r\n").status, 200);
  EXPECT_EQ(client.get("/v1/status", bearer(operator_secret)).status, 200);
}

TEST_F(Access, TokenIsJudgedBeforeTheBodyArrives) {
  expect_error(HttpClient(url()).exchange("POST /v1/queues/q/tasks HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n"), 401,
               "Bearer");
}

TEST_F(Access, ReloadThatRemovesTheTokensClosesV1) {
  EXPECT_EQ(get("/v1/status").status, 200);
  folder_.write("api.toml", "");
  reload();
  expect_error(get("/v1/status"), 403, "add [api.tokens.NAME]");
  EXPECT_EQ(get("/metrics").status, 200);
}

TEST_F(Access, RotatedSecretIsReadWithNoReload) {
  EXPECT_EQ(get("/v1/status").status, 200);
  folder_.write("viewer.secret", "rotated-0123456789");
  EXPECT_TRUE(comes_true([&] { return get("/v1/status").status == 401; }));
  EXPECT_TRUE(
      comes_true([&] { return HttpClient(url()).get("/v1/status", bearer("rotated-0123456789")).status == 200; }));
}

TEST_F(Access, SecretThatTwoTokensShareOnlyReads) {
  folder_.write("viewer.secret", operator_secret);
  expect_error(post("/v1/jobs/people/trigger"), 403, "may only read");
}

TEST_F(Access, BadSecretStopsTheStart) {
  folder_.write("deploy.secret", "fifteen-letters");
  EXPECT_FAILS(url(), "\"deploy\" cannot be used: its secret is shorter than 16");
  std::remove((folder_ / "deploy.secret").c_str());
  EXPECT_FAILS(url(), "deploy.secret");
}

TEST_F(Access, SecretThatGoesBadMatchesNothingAndIsLogged) {
  HttpClient client(url());
  ::testing::internal::CaptureStderr();
  for (const std::string secret : {"", "fifteen-letters"}) {
    folder_.write("deploy.secret", secret);
    reload();
    EXPECT_EQ(client.get("/v1/status", bearer(secret)).status, 401);
    EXPECT_EQ(client.get("/v1/status", bearer(operator_secret)).status, 401);
    EXPECT_EQ(client.get("/v1/status", bearer(reader_secret)).status, 200);
  }
  const std::string log = ::testing::internal::GetCapturedStderr();
  EXPECT_CONTAINS(log, "shorter than 16");
  EXPECT_LACKS(log, "fifteen-letters");
}

TEST_F(Access, ClientCertificateIsNeededForAllButProbes) {
  folder_.write("tls.toml", fmt::format("[api.tls]\ncertificate = '{}'\nkey = '{}'\nclient_ca = '{}'\n",
                                        tls_file("server.pem"), tls_file("server.key"), tls_file("ca.pem")));
  reload();
  EXPECT_EQ(get("/healthz").status, 200);
  EXPECT_EQ(get("/readyz").status, 200);
  expect_error(get("/metrics"), 403, "client certificate");
  expect_error(get("/v1/status"), 403, "client certificate");
  HttpClient known(url(), {"client"});
  EXPECT_EQ(known.get("/metrics").status, 200);
  EXPECT_EQ(known.get("/v1/status").status, 401);
  EXPECT_EQ(known.get("/v1/status", bearer(reader_secret)).status, 200);
}

TEST_F(Access, TokensInTheClearAreWarnedOfOffLoopback) {
  const auto start_log = [&](const std::string& address) {
    address_ = address;
    ::testing::internal::CaptureStderr();
    url();
    server_.reset();
    return ::testing::internal::GetCapturedStderr();
  };
  EXPECT_LACKS(start_log("0"), "has no TLS");
  EXPECT_CONTAINS(start_log("0.0.0.0:0"), "has no TLS");
}

TEST_F(Access, OpenApiFileIsServedAndListsTheSameOperationsAsTheRoutes) {
  const HttpReply reply = get("/v1/openapi.json");
  EXPECT_EQ(reply.body, read_file(DOCS_FOLDER "/openapi.json", 1 << 20));

  using Queries = std::map<std::string, std::set<std::string>>;
  Queries documented;
  const Json paths = json_of(reply)["paths"];
  for (const auto& [path, methods] : paths.items()) {
    for (const auto& [method, operation] : methods.items()) {
      std::set<std::string>& query = documented[fmt::format("{} {}", method, path)];
      for (const Json& parameter : operation.value("parameters", Json::array())) {
        if (parameter.value("in", "") == "query") query.insert(parameter.value("name", ""));
      }
    }
  }
  Queries served{{"get /healthz", {}}, {"get /readyz", {}}, {"get /metrics", {}}, {"post /v1/jobs/{job}/records", {}}};
  for (const auto& operations : {reading_operations(), acting_operations(), deciding_operations()}) {
    for (Operation operation : operations) {
      replace_all(operation.pattern, "+}", "}");
      served[ascii_lower(operation.method) + " " + operation.pattern] = {operation.query.begin(),
                                                                         operation.query.end()};
    }
  }
  for (const AgentRoutes::Operation& operation : AgentRoutes::operations())
    served[ascii_lower(operation.method) + " " + operation.pattern] = {operation.query.begin(), operation.query.end()};
  EXPECT_EQ(documented, served);
}

}  // namespace
}  // namespace sluice::api
