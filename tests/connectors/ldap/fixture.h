#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/text.h"
#include "support/ldap/ldap_server.h"
#include "support/program/project.h"

namespace sluice::test {

/// A project, and a branch of its own in a server that all tests share. In any text, BASE stands for that branch.
class DirectoryTest : public ::testing::Test, public Project {
 protected:
  DirectoryTest() {
    apply(
        "dn: BASE\nobjectClass: organizationalUnit\n\ndn: ou=people,BASE\nobjectClass: organizationalUnit\n\n"
        "dn: ou=groups,BASE\nobjectClass: organizationalUnit\n");
  }

  static LdapServer& server() {
    static LdapServer shared;
    return shared;
  }

  [[nodiscard]] std::string placed(std::string text) const {
    replace_all(text, "BASE", base);
    return text;
  }

  /// Adds the agent "dir".
  void set_up(const std::string& jobs) const { configure("[agents.dir]\n" + agent + placed(jobs)); }

  /// A job that reads NAME.csv and has no safeguard, up to the keys of its load.
  static std::string job(const std::string& name, const std::string& key, const std::string& more = "") {
    return fmt::format(
        "[jobs.{0}]\nkey = [{1}]\nsafeguard = {{ enabled = false }}\n{2}\n"
        "extract = {{ agent = 'files', path = '{0}.csv' }}\n[[jobs.{0}.loads]]\nagent = 'dir'\n",
        name, key, more);
  }

  Ended load(const std::string& csv, const std::string& name = "people") {
    write(name + ".csv", placed(csv));
    return run(name);
  }

  void apply(const std::string& ldif) const { server().apply(placed(ldif)); }
  void add_person(const std::string& dn, const std::string& more = "") const {
    apply("dn: " + dn + "\nobjectClass: inetOrgPerson\ncn: Other\nsn: Other\n" + more);
  }
  void replace(const std::string& dn, const std::string& name, const std::string& value) const {
    apply(fmt::format("dn: {0}\nchangetype: modify\nreplace: {1}\n{1}: {2}\n", dn, name, value));
  }
  void move(const std::string& dn, const std::string& rdn, const std::string& parent) const {
    apply(fmt::format("dn: {}\nchangetype: modrdn\nnewrdn: {}\ndeleteoldrdn: 1\nnewsuperior: {}\n", dn, rdn, parent));
  }

  /// The sorted values, with " | " between, that the matching entries have. It may be "dn".
  [[nodiscard]] std::string held(const std::string& filter, const std::string& attribute) const {
    std::string ldif = server().search(base, filter, {attribute});
    replace_all(ldif, base, "BASE");
    std::vector<std::string> values;
    for (const std::string& line : split(ldif, '\n')) {
      if (line.starts_with(attribute + ':')) values.emplace_back(trim(line.substr(attribute.size() + 1)));
    }
    std::ranges::sort(values);
    return join(values, " | ");
  }

  [[nodiscard]] bool can_bind(const std::string& dn, const std::string& secret) const {
    return server().can_bind(placed(dn), secret);
  }

  const std::string base = fmt::format("ou=t{},dc=example,dc=org", ++count_);
  std::string agent = LdapServer::agent_keys(server().port());

 private:
  static inline int count_ = 0;
};

}  // namespace sluice::test
