#include "base/text.h"
#include "connectors/remote/fixture.h"

namespace sluice::test {
namespace {

std::string edited(std::string keys, const std::string& from, const std::string& to) {
  replace_all(keys, from, to);
  return keys;
}

void expect_round_trip(const FtpServer& server, const std::string& keys) {
  const auto transport = transport_of(keys);
  finished(*transport, ".tmp", "a\r\nb\n")->replace("file");
  EXPECT_EQ(server.read("file"), "a\r\nb\n");
  EXPECT_EQ(transport->list(""), Names{"file"});
  EXPECT_EQ(rest_of(*transport->read("file")), "a\r\nb\n");
}

TEST(Ftp, CertificateAndItsNameAreVerified) {
  const FtpServer& server = shared_server<FtpServer>();
  EXPECT_FAILS(transport_of(edited(server.agent_keys(), "ca = ", "# "))->check(), "name its file in `ca`");
  EXPECT_FAILS(transport_of(edited(server.agent_keys(), "@127.0.0.1", "@localhost"))->check(), "does not match");
}

TEST(Ftp, PlainTextIsUsedOnlyIfAskedFor) {
  const FtpServer server("ssl_enable=NO\n");
  EXPECT_FAILS(transport_of(server.agent_keys())->check(), "does not offer TLS");
  expect_round_trip(server, edited(server.agent_keys(), "ca = ", "tls = 'off' # "));
}

TEST(Ftp, ImplicitTlsWorks) {
  const FtpServer server("implicit_ssl=YES\n");
  expect_round_trip(server, edited(server.agent_keys(), "ftp://", "ftps://"));
}

TEST(Ftp, ServerWithOnlyTheNewestTlsWorks) {
  // Its key suits none of these, which are all that it has for TLS 1.2.
  const FtpServer server("ssl_ciphers=aRSA\n");
  expect_round_trip(server, server.agent_keys());
}

TEST(Ftp, AddressInAPassiveReplyIsIgnored) {
  const FtpServer server("cmds_denied=EPSV\npasv_address=127.0.0.2\n");
  expect_round_trip(server, server.agent_keys());
}

TEST(Ftp, RefusedListingOrTimeIsNotTakenForNoFile) {
  const FtpServer server("cmds_denied=NLST,MDTM\n");
  server.put("file", "x");
  EXPECT_FAILS(transport_of(server.agent_keys())->list(""), "answered: 550");
  EXPECT_FAILS(transport_of(server.agent_keys())->exists("file"), "refuses MDTM");
}

TEST(Ftp, RefusedRenameLeavesTheOldFile) {
  const FtpServer server("cmds_denied=RNTO\n");
  server.put("file", "old");
  EXPECT_FAILS(finished(*transport_of(server.agent_keys()), ".tmp", "new")->replace("file"), "answered: 550");
  EXPECT_EQ(server.list(), Names{"file"});
  EXPECT_EQ(server.read("file"), "old");
}

}  // namespace
}  // namespace sluice::test
