#pragma once

#include <string>

#include "support/server/served_folder.h"

namespace sluice::test {

/// vsftpd, which demands TLS and the reuse of its session for each transfer. Without privileges it has only the user
/// "ftp", but does check that one's password. Its authority is `file("ca.pem")`.
class FtpServer : public ServedFolder {
 public:
  /// `settings` are lines of vsftpd.conf, which win over the usual ones.
  explicit FtpServer(const std::string& settings = "");

  using ServedFolder::agent_keys;
  [[nodiscard]] std::string agent_keys(int port) const override;
};

}  // namespace sluice::test
