#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "base/descriptor.h"
#include "connectors/http/extract_fixture.h"
#include "support/http/certificates.h"

namespace sluice::connectors {
namespace {

net::Response cut_after(const std::string& start) {
  return {.stream = [start](const net::Write& write) {
    write(start);
    fail("cut");
  }};
}

TEST_F(HttpExtract, TheExtensionOrElseTheContentTypeGivesTheFormat) {
  serve([](const net::Request& got) {
    if (got.path == "/old") return reply(301, "", {{"Location", "/export"}});
    return net::Response{.content_type = got.path == "/export" ? "text/csv" : "text/plain", .body = "id,name\n007,a\n"};
  });
  for (const char* keys : {"path = '/a.csv?v=1'", "path = '/export'", "path = '/old'", "format = 'csv'"})
    EXPECT_EQ(read(keys), (test::Table{{"007", "a"}}));
}

TEST_F(HttpExtract, ADownloadMayBeLongerThanAnyPage) {
  const std::string line = "1," + std::string(1 << 20, 'x') + "\n";
  serve([&](const net::Request&) {
    return net::Response{.stream = [&](const net::Write& write) {
      write("id,name\n");
      for (int count = 0; count < 65; ++count) write(line);
    }};
  });
  EXPECT_EQ(read("format = 'csv'\ncolumns = ['id']").size(), 65);
}

TEST_F(HttpExtract, ACutBodyIsAskedForAgainFromItsStart) {
  int cuts = 1;
  serve([&](const net::Request&) { return cuts-- > 0 ? cut_after("id\n1\n2\n") : reply(200, "id\n3\n"); });
  EXPECT_EQ(read("format = 'csv'"), (test::Table{{"3"}}));
  cuts = 100;
  EXPECT_FAILS(read("format = 'csv'"), "transfer closed");
}

TEST_F(HttpExtract, ADownloadThatStallsTimesOut) {
  agent_keys = "timeout = '100ms'\nattempts = 1";
  service.answer([](const net::Request& got) {
    (void)got.pause(std::chrono::minutes(1));
    return reply(200, "id\n");
  });
  EXPECT_FAILS(read("format = 'csv'"), "timed out");
}

TEST_F(HttpExtract, ABodyThatOnlyTheClosingEndsIsRefused) {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const place = reinterpret_cast<sockaddr*>(&address);
  ASSERT_EQ(bind(listener.number(), place, size) + listen(listener.number(), 1) +
                getsockname(listener.number(), place, &size),
            0);
  const std::jthread server([&] {
    const Descriptor client(accept(listener.number(), nullptr, nullptr));
    std::array<char, 4096> head{};
    const std::string_view text = "HTTP/1.0 200 OK\r\n\r\nid\n1\n";
    if (recv(client.number(), head.data(), head.size(), 0) > 0) ::send(client.number(), text.data(), text.size(), 0);
  });
  url = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  EXPECT_FAILS(read("format = 'csv'"), "a cut one would look whole");
}

TEST_F(HttpExtract, ALoginPageOrAReportIsNoCsvFile) {
  serve([](const net::Request&) { return reply(200, "\n<html>\n<body>Sign in</body>\n"); });
  EXPECT_FAILS(read("format = 'csv'"), "HTML page");
  serve([](const net::Request&) { return reply(200, R"({"error":"expired"})"); });
  EXPECT_FAILS(read("format = 'csv'"), "the reply is JSON");
}

TEST_F(HttpExtract, AFirstPageIsNotTakenForTheWhole) {
  for (const net::Response& first :
       {wrapped(slice(0), "", {{"Link", "</2>; rel=\"next\""}}), wrapped(slice(0), "", {{"X-Total-Count", "25"}}),
        with_total(slice(0)), wrapped(slice(0), R"(,"has_more":true)"), wrapped(slice(0), R"(,"links":{"next":"/2"})"),
        wrapped(slice(0), R"(,"@odata.nextLink":"/2")")}) {
    serve([&](const net::Request&) { return first; });
    EXPECT_FAILS(read("records = '/data'"), "Set `paging`");
    EXPECT_EQ(read("records = '/data'\ntrust_reply = true").size(), 10);
  }
  serve([&](const net::Request&) { return wrapped(slice(0, 25), R"(,"total":25,"next":null,"errors":[])"); });
  EXPECT_EQ(read("records = '/data'"), everyone());
}

TEST_F(HttpExtract, ACursorGoesOnFromItsHighestPastValue) {
  const std::string keys = "path = \"/?{{#cursor}}since={{cursor}}{{/cursor}}\"\ncursor = 'at'";
  serve([](const net::Request& got) {
    return reply(200, got.query.empty()
                          ? R"([{"at":"2020-01-02T04:00:00+01:00"},{"at":null},{"at":"2999-01-01T00:00:00Z"}])"
                          : "[]");
  });
  EXPECT_EQ(read(keys).size(), 3);
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(read(keys).size(), 0);
    EXPECT_EQ(service.requests().back().query.at("since"), "2020-01-02T02:50:00Z");
  }
  url += "/other";
  EXPECT_EQ(read(keys).size(), 3);
}

TEST_F(HttpExtract, ACursorOfMillisecondsLooksBackTenMinutes) {
  for (const auto& [high, from] : {std::pair{"1800000600000", "1800000000000"}, {"5000", "4000"}}) {
    serve([body = fmt::format(R"([{{"at":{}}}])", high)](const net::Request&) { return reply(200, body); });
    extract.checkpoint.clear();
    for (int run = 0; run < 2; ++run) read("path = '/?since={{cursor}}'\ncursor = 'at'");
    EXPECT_EQ(service.requests().back().query.at("since"), from);
  }
}

TEST_F(HttpExtract, AClientCertificateIsShown) {
  const net::HttpServer server(
      {.address = "127.0.0.1:0",
       .routes = {{.method = "GET",
                   .pattern = "/",
                   .handle = [](const net::Request& got) { return reply(got.has_certificate ? 200 : 403, "[]"); }}},
       .error_body = [](const std::string& text) { return text; },
       .tls =
           net::TlsFiles{test::tls_file("localhost.pem"), test::tls_file("localhost.key"), test::tls_file("ca.pem")}});
  url = server.url();
  replace_all(url, "127.0.0.1", "localhost");
  agent_keys = fmt::format("ca = '{}'\n", test::tls_file("ca.pem"));
  EXPECT_FAILS(read(""), "HTTP 403");
  agent_keys += fmt::format("client_certificate = '{}'\nclient_key = '{}'", test::tls_file("client.pem"),
                            test::tls_file("client.key"));
  EXPECT_EQ(read(""), test::Table());
}

}  // namespace
}  // namespace sluice::connectors
