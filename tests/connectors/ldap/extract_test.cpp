#include <filesystem>

#include "connectors/ldap/fixture.h"
#include "net/listener.h"
#include "support/http/certificates.h"

namespace sluice::test {
namespace {

class LdapExtract : public DirectoryTest {
 protected:
  Ended extract(const std::string& keys) {
    set_up(
        "[jobs.people]\nkey = ['dn']\nloads = [{ agent = 'files', path = 'out.jsonl', write = 'full' }]\n"
        "[jobs.people.extract]\nagent = 'dir'\n" +
        keys);
    return run();
  }

  Ended extract_people() { return extract("base = 'ou=people,BASE'\ndepth = 'one'\nattributes = ['uid']\n"); }

  void add_people(int count) const {
    std::string ldif;
    for (int id = 0; id < count; ++id) ldif += fmt::format("dn: uid=u{},ou=people,BASE\nobjectClass: account\n\n", id);
    apply(ldif);
  }

  Ended check(const std::string& url, const std::string& more = "") {
    configure(fmt::format("[agents.dir]\ntype = 'ldap'\nurl = '{}'\n{}", url, more));
    return sluice("check");
  }

  static const Daemon& scripted() {
    static Daemon daemon;
    if (!daemon.folder().has("server.py")) {
      std::filesystem::copy_file(source_file("tests/connectors/ldap/scripted_server.py"),
                                 daemon.folder() / "server.py");
      daemon.start({"/usr/bin/python3", "server.py", std::to_string(daemon.port())});
    }
    return daemon;
  }

  Ended extract_scripted(const std::string& behaviour) {
    agent = LdapServer::agent_keys(scripted().port()) + "timeout = '2s'\n";
    return extract("base = 'dc=" + behaviour + "'\nattributes = ['member']\n");
  }
};

TEST_F(LdapExtract, ReadsEveryPage) {
  add_people(7);
  agent += "page_size = 2\n";
  EXPECT_EQ(extract_people().outcome(), "loaded +7 ~0 -0");
}

TEST_F(LdapExtract, SizeLimitOnALaterPageFails) {
  add_people(5);
  ASSERT_EQ(extract_people().exit, 0);
  const std::string whole = read("out.jsonl");
  agent = LdapServer::agent_keys(server().port(), "limited") + "page_size = 2\n";
  const Ended cut = extract_people();
  EXPECT_EQ(cut.exit, 1);
  EXPECT_CONTAINS(cut.all(), "Size limit exceeded");
  EXPECT_EQ(read("out.jsonl"), whole);
}

TEST_F(LdapExtract, ReferralThatHidesEntriesFails) {
  add_people(2);
  apply(
      fmt::format("dn: ou=far,ou=people,BASE\nobjectClass: referral\nobjectClass: extensibleObject\n"
                  "ref: ldap://127.0.0.1:{}/ou=groups,BASE\n",
                  server().port()));
  const std::string keys = "base = 'ou=people,BASE'\nattributes = ['uid']\n";
  EXPECT_CONTAINS(extract(keys).all(), "a referral leaves");
  EXPECT_EQ(extract(keys + "referrals = 'ignore'\n").outcome(), "loaded +3 ~0 -0");
}

TEST_F(LdapExtract, MissingBaseOrAttributeFails) {
  EXPECT_CONTAINS(extract("base = 'ou=gone,BASE'\nattributes = ['uid']\n").all(), "No such object");
  EXPECT_CONTAINS(extract("base = 'BASE'\nattributes = ['givnName']\n").json("/error"), "Did you mean \"givenName\"");
  EXPECT_CONTAINS(extract("base = 'BASE'\nattributes = ['surname']\n").json("/error"), "by the name \"sn\"");
}

TEST_F(LdapExtract, ValuesHaveStableFormsAndPasswordsStayOut) {
  add_person("uid=a,ou=people,BASE", "mail: z@x\nmail: a@x\njpegPhoto:: /wAB\nuserPassword: hunter22\n");
  ASSERT_EQ(extract("base = 'BASE'\nfilter = 'uid=a'\nlists = ['sn']\n"
                    "attributes = ['cn', 'sn', 'mail', 'title', 'jpegPhoto', 'userPassword']\n")
                .exit,
            0);
  EXPECT_EQ(read("out.jsonl"), placed(R"({"dn":"uid=a,ou=people,BASE","cn":"Other","sn":["Other"],)"
                                      R"("mail":["a@x","z@x"],"title":null,"jpegPhoto":"/wAB"})"
                                      "\n"));
}

TEST_F(LdapExtract, ParameterStaysTextInAFilter) {
  add_people(2);
  const auto count_for = [&](const std::string& who) {
    set_up("[jobs.people]\nkey = ['dn']\nparams = { who = '" + who + "' }\n" +
           "extract = { agent = 'dir', base = 'BASE', filter = '(uid={{who}})', attributes = ['uid'] }\n" +
           table_load());
    return sluice("plan people --json").json("/extracted");
  };
  EXPECT_EQ(count_for("u1"), "1");
  EXPECT_EQ(count_for("*"), "0");
}

TEST_F(LdapExtract, ReadsAllRangesOfAnAttribute) {
  ASSERT_EQ(extract_scripted("test").exit, 0);
  const std::string record = read("out.jsonl");
  EXPECT_EQ(std::ranges::count(record, 'm'), 3001 + 2);
  EXPECT_CONTAINS(record, R"("cn=m1499,dc=test","cn=m1500,dc=test")");
}

TEST_F(LdapExtract, FailsIfRangesShiftOrTheAnswerIsCut) {
  EXPECT_CONTAINS(extract_scripted("shrinking").all(), "changed while they were read");
  EXPECT_CONTAINS(extract_scripted("closing").all(), "the connection was lost");
  EXPECT_CONTAINS(extract_scripted("stalling").all(), "no answer within 2s");
  EXPECT_FALSE(folder.has("config/data/out.jsonl"));
}

TEST_F(LdapExtract, VerifiesTlsWhateverTheEnvironmentSays) {
  environment["LDAPTLS_REQCERT"] = "never";
  environment["LDAPTLS_CACERT"] = tls_file("ca.pem");
  const std::string trust = fmt::format("ca = '{}'\n", tls_file("ca.pem"));
  for (const auto& [scheme, port] : {std::pair{"ldap", server().port()}, {"ldaps", server().ldaps_port()}}) {
    const std::string url = fmt::format("{}://localhost:{}", scheme, port);
    const Ended trusted = check(url, trust);
    EXPECT_CONTAINS(trusted.all(), "connected anonymously");
    EXPECT_LACKS(trusted.all(), "without TLS");
    EXPECT_CONTAINS(check(url, "tls = 'verify'\n").all(), "TLS failed");
    EXPECT_CONTAINS(check(url, fmt::format("ca = '{}'\n", tls_file("stranger.pem"))).all(), "TLS failed");
    EXPECT_CONTAINS(check(fmt::format("{}://127.0.0.1:{}", scheme, port), trust).all(), "TLS failed");
  }
  EXPECT_CONTAINS(check(fmt::format("ldap://127.0.0.1:{}", scripted().port()), trust).all(), "offers no TLS");
}

TEST_F(LdapExtract, SilentServerTimesOutInTheHandshake) {
  const net::Listener silent("127.0.0.1:0");
  EXPECT_CONTAINS(check("ldaps://" + silent.address(), "timeout = '200ms'\n").all(), "timed out");
}

TEST_F(LdapExtract, NeverBindsWithAnEmptyPasswordAndHidesAWrongOne) {
  const std::string url = fmt::format("ldap://127.0.0.1:{}", server().port());
  const std::string account = "bind_dn = 'cn=admin,dc=example,dc=org'\n";
  EXPECT_EQ(check(url, account).exit, 2);
  environment["SECRET"] = "";
  EXPECT_CONTAINS(check(url, account + "password = '${SECRET}'\n").all(), "is empty");
  environment["SECRET"] = "not-the-password";
  const Ended wrong = check(url, account + "password = '${SECRET}'\n");
  EXPECT_CONTAINS(wrong.all(), "Invalid credentials");
  EXPECT_LACKS(wrong.all(), "not-the-password");
}

}  // namespace
}  // namespace sluice::test
