#pragma once

#include <string>
#include <vector>

#include "support/server/served_folder.h"

namespace sluice::test {

/// OpenSSH, whose user "vendor" has a password. It gets that account from nss_wrapper and checks the password through
/// pam_wrapper, so it needs no privileges. It has the host keys `file("host_ed25519")` and `file("host_ecdsa")`, and
/// takes the keys in `file("authorized_keys")`.
class SftpServer : public ServedFolder {
 public:
  /// `settings` are lines of sshd_config, which win over the usual ones.
  explicit SftpServer(const std::string& settings = "");

  using ServedFolder::agent_keys;
  [[nodiscard]] std::string agent_keys(int port) const override;
  /// Those keys without `password` and `host_key`.
  [[nodiscard]] std::string address_keys(int port) const;

  /// Runs ssh-keygen with `options` to make `file(name)`.
  void make_key(const std::string& name, std::vector<std::string> options) const;
  [[nodiscard]] std::string public_key(const std::string& name) const;
  [[nodiscard]] std::string fingerprint(const std::string& name) const;
  void authorize(const std::string& name) const;
};

}  // namespace sluice::test
