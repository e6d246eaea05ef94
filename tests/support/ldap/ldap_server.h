#pragma once

#include <string>
#include <vector>

#include "support/server/daemon.h"

namespace sluice::test {

/// OpenLDAP's slapd, with dc=example,dc=org and ou=people in it. Its certificate is `tls_file("localhost.pem")`.
///
/// Besides cn=admin, two accounts may write: cn=limited, whose searches stop at 3 entries, and cn=blind, which cannot
/// read passwords. All have the same password.
class LdapServer {
 public:
  LdapServer();

  [[nodiscard]] int port() const { return daemon_.port(); }
  [[nodiscard]] int ldaps_port() const { return ldaps_.port(); }

  [[nodiscard]] static std::string password() { return "directory-secret"; }
  [[nodiscard]] static std::string agent_keys(int port, const std::string& account = "admin");

  /// For records with the columns id and name, in ou=people.
  [[nodiscard]] static std::string extract_keys();
  [[nodiscard]] static std::string load_keys();

  /// Applies LDIF as cn=admin; a record with no changetype is added. Throws if any is refused.
  void apply(const std::string& ldif) const;
  /// The entries as LDIF, or "" if `base` does not exist.
  [[nodiscard]] std::string search(const std::string& base, const std::string& filter,
                                   const std::vector<std::string>& attributes) const;
  [[nodiscard]] bool can_bind(const std::string& dn, const std::string& secret) const;

 private:
  Daemon daemon_;
  /// Only for its free port.
  Daemon ldaps_;
};

}  // namespace sluice::test
