#include "support/sftp/sftp_server.h"

#include <fmt/core.h>

#include "base/text.h"

namespace sluice::test {

SftpServer::SftpServer(const std::string& settings) {
  const TempFolder& folder = daemon().folder();
  make_key("host_ed25519", {"-t", "ed25519"});
  make_key("host_ecdsa", {"-t", "ecdsa"});
  daemon().prepare({"sh", "-c", R"sh(
    echo "vendor:x:$(id -u):$(id -g)::$PWD/root:/bin/sh" > passwd; echo "vendor:x:$(id -g):" > group)sh"});
  folder.write("authorized_keys", "");
  folder.write("passdb", fmt::format("vendor:{}:sshd\n", password()));
  folder.write("pam/sshd", fmt::format("auth required {} passdb={}\naccount required pam_permit.so\n"
                                       "session required pam_permit.so\n",
                                       PAM_MATRIX, file("passdb")));
  folder.write("pam/other", "");
  folder.write("sshd_config", fmt::format(R"({0}
ListenAddress 127.0.0.1:{1}
HostKey {2}/host_ed25519
HostKey {2}/host_ecdsa
AuthorizedKeysFile {2}/authorized_keys
PidFile none
StrictModes no
UsePAM yes
MaxStartups 100
LogLevel VERBOSE
Subsystem sftp internal-sftp
)",
                                          settings, port(), folder.path()));
  launch({"env", "LD_PRELOAD=libpam_wrapper.so libnss_wrapper.so", "NSS_WRAPPER_PASSWD=" + file("passwd"),
          "NSS_WRAPPER_GROUP=" + file("group"), "PAM_WRAPPER=1", "PAM_WRAPPER_SERVICE_DIR=" + file("pam"),
          server_file("usr/sbin/sshd"), "-D", "-e", "-f", file("sshd_config")});
}

std::string SftpServer::agent_keys(int port) const {
  return address_keys(port) + fmt::format("password = '{}'\nhost_key = '{}'\n", password(), public_key("host_ed25519"));
}

std::string SftpServer::address_keys(int port) const {
  return fmt::format("type = 'sftp'\nurl = 'sftp://vendor@127.0.0.1:{}'\n", port);
}

void SftpServer::make_key(const std::string& name, std::vector<std::string> options) const {
  options.insert(options.begin(), {"ssh-keygen", "-q", "-N", "", "-C", "test", "-f", name});
  daemon().prepare(options);
}

std::string SftpServer::public_key(const std::string& name) const {
  return std::string(trim(daemon().folder().read(name + ".pub")));
}

std::string SftpServer::fingerprint(const std::string& name) const {
  daemon().prepare({"sh", "-c", fmt::format("ssh-keygen -l -f {}.pub > fingerprint", name)});
  return split(daemon().folder().read("fingerprint"), ' ').at(1);
}

void SftpServer::authorize(const std::string& name) const {
  daemon().prepare({"sh", "-c", fmt::format("cat {}.pub >> authorized_keys", name)});
}

}  // namespace sluice::test
