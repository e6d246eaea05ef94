#include "support/ldap/ldap_server.h"

#include <filesystem>

#include "base/child_process.h"
#include "base/error.h"
#include "support/http/certificates.h"

namespace sluice::test {
namespace {

constexpr const char* admin = "cn=admin,dc=example,dc=org";

constexpr const char* slapd_conf = R"(
include {0}/core.schema
include {0}/cosine.schema
include {0}/inetorgperson.schema
include {0}/nis.schema
modulepath {1}
moduleload back_mdb
moduleload ppolicy
TLSCertificateFile localhost.pem
TLSCertificateKeyFile localhost.key
database mdb
directory .
maxsize 1000000000
dbnosync
suffix dc=example,dc=org
rootdn cn=admin,dc=example,dc=org
rootpw {2}
index objectClass,entryUUID eq
limits dn.exact=cn=limited,dc=example,dc=org size=3
access to attrs=userPassword by dn.exact=cn=blind,dc=example,dc=org =wx by users write by * auth
access to * by users write by * read
overlay ppolicy
)";

constexpr const char* first_entries = R"(dn: dc=example,dc=org
objectClass: domain

dn: ou=people,dc=example,dc=org
objectClass: organizationalUnit

dn: cn=limited,dc=example,dc=org
objectClass: person
sn: limited
userPassword: {0}

dn: cn=blind,dc=example,dc=org
objectClass: person
sn: blind
userPassword: {0}
)";

/// Runs one of OpenLDAP's own clients.
Ending run_client(const std::string& program, int port, const std::vector<std::string>& words, std::string& output,
                  const std::string& input = {}) {
  Command command{.words = {program, "-x", "-H", fmt::format("ldap://127.0.0.1:{}", port)},
                  .environment = basic_environment()};
  command.words.insert(command.words.end(), words.begin(), words.end());
  ChildProcess client(command, {}, [&](std::string_view more) { output += more; });
  client.write(input);
  return client.finish();
}

}  // namespace

LdapServer::LdapServer() {
  const TempFolder& folder = daemon_.folder();
  for (const char* name : {"localhost.pem", "localhost.key"}) std::filesystem::copy_file(tls_file(name), folder / name);
  folder.write("slapd.conf",
               fmt::format(slapd_conf, server_file("etc/ldap/schema"), server_file("usr/lib/ldap"), password()));

  daemon_.start({server_file("usr/sbin/slapd"), "-d", "none", "-f", "slapd.conf", "-h",
                 fmt::format("ldaps://127.0.0.1:{} ldap://127.0.0.1:{}", ldaps_port(), port())});
  apply(fmt::format(first_entries, password()));
}

std::string LdapServer::agent_keys(int port, const std::string& account) {
  return fmt::format(
      "type = 'ldap'\nurl = 'ldap://127.0.0.1:{}'\nbind_dn = 'cn={},dc=example,dc=org'\npassword = '{}'\n", port,
      account, password());
}

std::string LdapServer::extract_keys() {
  return "base = 'ou=people,dc=example,dc=org'\nfilter = '(objectClass=inetOrgPerson)'\n"
         "attributes = { id = 'employeeNumber', name = 'cn' }\n";
}

std::string LdapServer::load_keys() {
  return "dn = 'uid={{id}},ou=people,dc=example,dc=org'\nobject_classes = ['inetOrgPerson']\non_delete = 'delete'\n"
         "attributes = { employeeNumber = '{{id}}', cn = '{{name}}', sn = '{{name}}' }\n";
}

void LdapServer::apply(const std::string& ldif) const {
  std::string output;
  const Ending ending = run_client("ldapmodify", port(), {"-a", "-M", "-D", admin, "-w", password()}, output, ldif);
  if (ending.kind != Ending::Kind::succeeded) throw Error(ending.fault);
}

std::string LdapServer::search(const std::string& base, const std::string& filter,
                               const std::vector<std::string>& attributes) const {
  std::vector<std::string> words{"-LLL", "-o", "ldif-wrap=no", "-D", admin, "-w", password(), "-b", base, filter};
  words.insert(words.end(), attributes.begin(), attributes.end());
  std::string output;
  const Ending ending = run_client("ldapsearch", port(), words, output);
  if (ending.kind != Ending::Kind::succeeded && ending.errors.find("No such object") == std::string::npos)
    throw Error(ending.fault);
  return output;
}

bool LdapServer::can_bind(const std::string& dn, const std::string& secret) const {
  std::string output;
  const Ending ending = run_client("ldapwhoami", port(), {"-D", dn, "-w", secret}, output);
  if (ending.kind != Ending::Kind::succeeded && ending.errors.find("Invalid credentials") == std::string::npos)
    throw Error(ending.fault);
  return ending.kind == Ending::Kind::succeeded;
}

}  // namespace sluice::test
