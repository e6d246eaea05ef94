#include <sys/socket.h>

#include <array>

#include "base/descriptor.h"
#include "connectors/http/json_page.h"
#include "connectors/http/links.h"
#include "connectors/sftp/known_hosts.h"
#include "connectors/sftp/packet.h"
#include "fuzz/target.h"
#include "net/addresses.h"
#include "net/connection.h"
#include "net/inflate.h"
#include "net/request_head.h"
#include "net/retry.h"
#include "net/url.h"
#include "support/temp_folder.h"

namespace sluice::fuzz {
namespace {

void read_request(const std::string& input) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "there are sockets");
  const Descriptor server(ends[0]);
  require(write(Descriptor(ends[1]).number(), input.data(), input.size()) >= 0, "the request is sent");
  net::Connection connection(server.number(), -1, nullptr);
  connection.set_deadline(std::chrono::seconds(10));
  net::Request request{.remote_address = "10.0.0.1"};
  net::read_head(connection, request);
  net::path_segments(request.path);
  net::accepts_gzip(request);
  net::AddressMatcher().client_of(request, Texts{"10.0.0.0/8"});
  net::parse_form(connection.peek());
}

const Listed requests(
    "request", read_request,
    {"POST /v1/a%2Fb?c=d+e&f HTTP/1.1\r\nHost: a\r\nContent-Length: 5\r\nAccept-Encoding: gzip;q=0.5\r\n"
     "Forwarded: for=\"[2001:db8::1]:80\";by=a, for=10.0.0.2\r\n\r\na=%0A",
     "PUT / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n"
     "Expect: 100-continue\r\nX-Forwarded-For: 192.0.2.1, 10.0.0.2\r\n\r\n"});

/// The values of Link, Retry-After, Date and X-Total-Count.
void read_reply_headers(const std::string& input) {
  namespace http = connectors::http;
  const Texts lines = lines_of(input, 4);
  const net::ClientReply reply{
      .status = 429,
      .headers = {{"link", lines[0]}, {"retry-after", lines[1]}, {"date", lines[2]}, {"x-total-count", lines[3]}}};
  require(net::retry_after(reply).value_or(Milliseconds(0)).count() >= 0, "no wait is negative");
  http::total_in_headers(reply);
  const auto home = net::ServerUrl::parse("https://a.example/api?key=1");
  const std::string next = http::follow_link(http::next_link(reply), "https://a.example/api/users?page=1", home);
  require(net::ServerUrl::parse(next).scheme == "https", "a link stays encrypted");
  http::parameter_of(next, "page");
}

const Listed reply_headers("reply_headers", read_reply_headers,
                           {"<https://a.example/x>; title=\"a, b\"; rel=prev, <../users?page=2>; rel=\"next last\"\n"
                            "Sun, 31 Jan 2027 14:05:00 GMT\nSun, 31 Jan 2027 14:00:00 GMT\n250",
                            "<//a.example/api?page=2>; rel=next\n120"});

void read_page(const std::string& input) {
  const connectors::http::JsonPage page({.status = 200, .body = input}, {.records = "/data"});
  for (const std::string_view record : page.records()) connectors::http::identity_of(record, Texts{"id"});
  static_cast<void>(page.at("/meta/next"));
  static_cast<void>(page.sign_of_more());
  static_cast<void>(page.likely_total());
  page.refuse_errors();
}

const Listed pages("page", read_page,
                   {R"({"errors":[],"data":[{"id":1},{"id":"b"}],"meta":{"next":"c","total":2},"has_more":true})"});

void read_sftp_reply(const std::string& input) {
  connectors::sftp::Reply reply(input);
  if (reply.kind() == connectors::sftp::Kind::status) {
    reply.status();
    return;
  }
  while (reply.has_more()) {
    reply.text();
    reply.attributes();
  }
}

Texts sftp_reply_seeds() {
  using connectors::sftp::Fields;
  return {"e" + Fields().u32(2).text("No such file").text("en").bytes(),
          "h" + Fields().text("a").u32(0x80000005).u64(7).u32(0644).u32(1).text("b").text("c").bytes()};
}

const Listed sftp_replies("sftp_reply", read_sftp_reply, sftp_reply_seeds());

void read_known_hosts(const std::string& input) {
  static const test::TempFolder folder;
  folder.write("known_hosts", input);
  static_cast<void>(connectors::KnownHosts(folder / "known_hosts").revokes("AAAA"));
}

const Listed known_hosts("known_hosts", read_known_hosts,
                         {"# c\n[a.example]:22\tssh-ed25519 BBBB c\r\n@revoked * ssh-rsa AAAA\n"});

}  // namespace
}  // namespace sluice::fuzz
