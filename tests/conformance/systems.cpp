#include "conformance/systems.h"

#include "base/error.h"
#include "support/ftp/ftp_server.h"
#include "support/ldap/ldap_server.h"
#include "support/mysql/mysql_database.h"
#include "support/postgres/postgres_server.h"
#include "support/rest/rest_server.h"
#include "support/sftp/sftp_server.h"

namespace sluice::test {
namespace {

constexpr const char* file_extract = "path = 'people.csv'\nsettle = '0s'\n";
constexpr const char* file_load = "path = 'people.csv'\nwrite = 'full'\n";
constexpr const char* table_extract = "table = 'people'\n";
constexpr const char* created_table = "table = 'people'\ncreate = true\n";

System local(const std::string& keys, const char* extract, const char* load) {
  return {.agent_keys = [keys](int) { return keys; }, .extract_keys = extract, .load_keys = load};
}

template <class Server>
System served(const std::string& extract, const std::string& load) {
  const auto server = std::make_shared<Server>();
  return {server, server->port(), Server::password(), [server](int port) { return server->agent_keys(port); }, extract,
          load};
}

System mysql_account() {
  const auto database = std::make_shared<MysqlDatabase>();
  const std::string password = "mysql-s3cret-word";
  const auto connection = database->connect();
  connection->execute(fmt::format("CREATE USER {} IDENTIFIED BY '{}'", database->name(), password));
  connection->execute(fmt::format("GRANT ALL ON {0}.* TO {0}", database->name()));
  const auto keys = [=](int port) {
    return fmt::format("type = 'mysql'\nurl = 'mysql://{0}:{1}@127.0.0.1:{2}/{0}'\n", database->name(), password, port);
  };
  return {database, port_in(database->url()), password, keys, table_extract, created_table};
}

}  // namespace

System start_system(const std::string& type) {
  if (type == "files") return local("type = 'files'\nroot = 'data'\n", file_extract, file_load);
  if (type == "sqlite") return local("type = 'sqlite'\npath = 'system.db'\n", table_extract, created_table);
  if (type == "mysql") return mysql_account();
  if (type == "postgres") return served<PostgresServer>(table_extract, created_table);
  if (type == "sftp") return served<SftpServer>(file_extract, file_load);
  if (type == "ftp") return served<FtpServer>(file_extract, file_load);
  if (type == "http") return served<RestServer>(RestServer::extract_keys(), RestServer::load_keys());
  if (type == "ldap") return served<LdapServer>(LdapServer::extract_keys(), LdapServer::load_keys());
  fail("no system has the type {}", type);
}

}  // namespace sluice::test
