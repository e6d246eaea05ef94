#include <iterator>

#include "connectors/remote/fixture.h"

namespace sluice::test {
namespace {

class Sftp : public ::testing::Test {
 protected:
  [[nodiscard]] std::string with_password(const std::string& more) const {
    return server.address_keys(server.port()) + fmt::format("password = '{}'\n{}\n", ServedFolder::password(), more);
  }
  [[nodiscard]] std::string with_pin(const std::string& more) const {
    return server.address_keys(server.port()) +
           fmt::format("host_key = '{}'\n{}\n", server.public_key("host_ed25519"), more);
  }
  static std::string outcome_of(const std::string& keys) {
    return error_of([&] { (void)transport_of(keys)->check(); });
  }

  const std::string fine = "(no error)";
  SftpServer& server = shared_server<SftpServer>();
};

TEST_F(Sftp, UnverifiedHostGetsNoCredentialAndCheckPrintsWhatToPin) {
  server.make_key("stranger", {"-t", "ed25519"});
  const TempFolder folder;
  folder.write("empty", "");
  folder.write("wrong", fmt::format("[127.0.0.1]:{} {}\n", server.port(), server.public_key("stranger")));
  const size_t logged = server.log().size();
  for (const std::string& trust :
       {std::string(), "host_key = '" + server.fingerprint("stranger") + "'",
        "known_hosts = '" + folder / "empty" + "'", "known_hosts = '" + folder / "wrong" + "'"}) {
    const Ended ended = check_agent(with_password(trust));
    EXPECT_EQ(ended.exit, 1) << trust;
    EXPECT_CONTAINS(ended.all(), "host_key = \"" + server.fingerprint("host_ed25519") + "\"");
  }
  EXPECT_LACKS(server.log().substr(logged), "for vendor");
  EXPECT_EQ(folder.read("empty"), "");
}

TEST_F(Sftp, HostIsKnownByAnyOfItsKeys) {
  const TempFolder folder;
  folder.write("100%d", fmt::format("[127.0.0.1]:{} {}\n", server.port(), server.public_key("host_ecdsa")));
  EXPECT_EQ(outcome_of(with_password("known_hosts = '" + folder / "100%d" + "'")), fine);
  EXPECT_EQ(outcome_of(with_password(
                fmt::format("host_key = ['SHA256:{}', '{}']", std::string(43, 'A'), server.fingerprint("host_ecdsa")))),
            fine);
}

TEST_F(Sftp, KnownHostsMayComeFromWindowsAndMayRevokeAKey) {
  const TempFolder folder;
  const std::string key = server.public_key("host_ed25519");
  const std::string line = fmt::format("[127.0.0.1]:{}\t{}\r\n", server.port(), key.substr(0, key.rfind(' ')));
  const auto outcome_with = [&](const std::string& text) {
    folder.write("hosts", text);
    return outcome_of(with_password("known_hosts = '" + folder / "hosts" + "'"));
  };
  std::string utf16 = "\xFF\xFE";
  for (const char letter : line) utf16 += {letter, '\0'};
  EXPECT_EQ(outcome_with(utf16), fine);
  EXPECT_EQ(outcome_with(line + "@revoked * " + server.public_key("host_ecdsa")), fine);
  const size_t logged = server.log().size();
  EXPECT_CONTAINS(outcome_with(line + "@revoked " + line), "has revoked the server's host key");
  EXPECT_LACKS(server.log().substr(logged), "password for vendor");
}

TEST_F(Sftp, KeysComeFromFilesOrText) {
  server.make_key("rsa", {"-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "open sesame"});
  server.make_key("ed", {"-t", "ed25519", "-a", "1", "-N", "open sesame"});
  const std::string passphrase = "\npassphrase = 'open sesame'";
  for (const char* name : {"rsa", "ed"}) {
    const std::string by_path = "private_key = '" + server.file(name) + "'";
    EXPECT_CONTAINS(outcome_of(with_pin(by_path + passphrase)), "authentication was refused");
    server.authorize(name);
    EXPECT_EQ(outcome_of(with_pin(by_path + passphrase)), fine);
    EXPECT_EQ(outcome_of(with_pin("private_key = '${file:" + server.file(name) + "}'" + passphrase)), fine);
    EXPECT_CONTAINS(outcome_of(with_pin(by_path)), "`passphrase` is wrong or missing");
  }
}

TEST_F(Sftp, PasswordAnswersAPromptAfterAKey) {
  const SftpServer strict("AuthenticationMethods publickey,keyboard-interactive");
  strict.make_key("ed", {"-t", "ed25519"});
  strict.authorize("ed");
  EXPECT_CONTAINS(outcome_of(strict.agent_keys()), "The server takes a key;");
  EXPECT_EQ(outcome_of(strict.agent_keys() + "private_key = '" + strict.file("ed") + "'"), fine);
}

TEST_F(Sftp, FileIsReplacedWhereARenameCannotOverwrite) {
  const SftpServer plain("ForceCommand internal-sftp -P posix-rename,fsync,limits,fstat");
  const auto transport = transport_of(plain.agent_keys());
  plain.put("out", "old");
  std::filesystem::permissions(plain.path("out"), std::filesystem::perms(0660));
  const std::string content(100'000, 'n');
  finished(*transport, ".tmp", content, "out")->replace("out");
  EXPECT_EQ(plain.list(), Names{"out"});
  EXPECT_TRUE(rest_of(*transport->read("out")) == content);
  EXPECT_EQ(std::filesystem::status(plain.path("out")).permissions(), std::filesystem::perms(0660));

  const auto fenced = finished(*transport, ".tmp", "late");
  transport->remove(".tmp");
  EXPECT_FAILS(fenced->replace("out"), "temporary file was removed");
  EXPECT_TRUE(plain.read("out") == content);
}

TEST_F(Sftp, ConnectionsLeaveNoDescriptors) {
  const auto open_now = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto before = open_now();
  EXPECT_EQ(outcome_of(server.agent_keys()), fine);
  EXPECT_CONTAINS(outcome_of(with_password("")), "not pinned");
  EXPECT_EQ(open_now(), before);
}

TEST_F(Sftp, PlaceHasTheAccountAndFolderHoweverTheyAreWritten) {
  const auto place = [](const std::string& keys) { return transport_of("type = 'sftp'\n" + keys)->place("a.csv"); };
  EXPECT_EQ(place("url = 'sftp://jo:hunter2@Host/in%20box/'"), "sftp://jo@host:22/in box/a.csv");
  EXPECT_EQ(place("host = 'host'\nport = 22\nuser = 'jo'\nroot = '/in box'"), "sftp://jo@host:22/in box/a.csv");
  EXPECT_EQ(place("url = 'sftp://al@host/~/x'\nroot = 'y'"), "sftp://al@host:22/~/x/y/a.csv");
  EXPECT_FAILS(place("host = 'host'"), "who to sign in as");
  EXPECT_FAILS(place("url = 'ftp://jo@host'"), "must start with sftp://");
  EXPECT_CONTAINS(check_agent(with_password("host_key = 'SHA256:short'")).all(), "sluice.toml:5");
}

TEST_F(Sftp, ExportTemplateRuns) {
  Project project;
  ASSERT_EQ(project.sluice("init --template sftp-export").exit, 0);
  project.db(
      "CREATE TABLE students (student_id TEXT, first_name TEXT, last_name TEXT, grade INT, email TEXT, "
      "status TEXT)");
  project.db(
      "INSERT INTO students VALUES ('007', 'Jo', 'Lee, Jr', 9, 'jo@example.com', 'active'), "
      "('008', 'Al', 'Ng', 9, NULL, 'left')");
  project.environment = {{"SIS_DATABASE", project.folder / "config/db.sqlite"},
                         {"VENDOR_SFTP_URL", fmt::format("sftp://vendor@127.0.0.1:{}/~/export", server.port())},
                         {"VENDOR_SFTP_PASSWORD", ServedFolder::password()},
                         {"VENDOR_SFTP_HOST_KEY", server.fingerprint("host_ed25519")}};
  const Ended ended = project.run("students");
  ASSERT_EQ(ended.exit, 0) << ended.all();
  EXPECT_EQ(ended.outcome(), "loaded +1 ~0 -0");
  EXPECT_CONTAINS(server.read("export/students.csv"), "007,Jo,\"Lee, Jr\",9,jo@example.com");
}

}  // namespace
}  // namespace sluice::test
