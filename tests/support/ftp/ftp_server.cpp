#include "support/ftp/ftp_server.h"

#include <fmt/core.h>

#include "support/http/certificates.h"

namespace sluice::test {

FtpServer::FtpServer(const std::string& settings) {
  const TempFolder& folder = daemon().folder();
  make_certificate(folder, "ca");
  make_certificate(folder, "127.0.0.1", "ca");
  folder.write("passwords", password() + "\n");
  folder.write("vsftpd.conf", fmt::format(R"(listen=YES
listen_address=127.0.0.1
listen_port={0}
run_as_launching_user=YES
seccomp_sandbox=NO
isolate=NO
isolate_network=NO
delay_failed_login=0
anonymous_enable=YES
ftp_username=nobody
secure_email_list_enable=YES
email_password_file={1}/passwords
anon_root={1}/root
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
anon_world_readable_only=NO
anon_umask=022
ssl_enable=YES
allow_anon_ssl=YES
force_anon_logins_ssl=YES
force_anon_data_ssl=YES
require_ssl_reuse=YES
ssl_ciphers=HIGH
rsa_cert_file={1}/127.0.0.1.pem
rsa_private_key_file={1}/127.0.0.1.key
{2})",
                                          port(), folder.path(), settings));
  launch({server_file("usr/sbin/vsftpd"), file("vsftpd.conf")});
}

std::string FtpServer::agent_keys(int port) const {
  return fmt::format("type = 'ftp'\nurl = 'ftp://ftp@127.0.0.1:{}'\npassword = '{}'\nca = '{}'\n", port, password(),
                     file("ca.pem"));
}

}  // namespace sluice::test
