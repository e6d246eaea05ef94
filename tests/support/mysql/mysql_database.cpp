#include "support/mysql/mysql_database.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/random.h"

namespace sluice::test {
namespace {

std::string server_url() {
  const char* url = std::getenv("SLUICE_TEST_MYSQL");
  if (url == nullptr) fail("SLUICE_TEST_MYSQL is not set. Run scripts/test, which starts a server");
  return url;
}

std::unique_ptr<sql::Connection> open(const std::string& url, const sql::ServerOptions& options = {}) {
  return sql::open_mysql(sql::MysqlUrl::parse(Secret(url)), options);
}

}  // namespace

MysqlDatabase::MysqlDatabase() : MysqlDatabase(server_url()) {}

MysqlDatabase::MysqlDatabase(std::string server) : server_(std::move(server)), name_("sluice_test_" + random_suffix()) {
  open(server_)->execute("CREATE DATABASE " + name_);
}

MysqlDatabase::~MysqlDatabase() {
  try {
    const auto server = open(server_);
    // A session that a test left in a transaction would otherwise hang the suite.
    server->execute("SET SESSION lock_wait_timeout = 30");
    server->execute("DROP DATABASE " + name_);
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

std::unique_ptr<sql::Connection> MysqlDatabase::connect(const sql::ServerOptions& options) const {
  return open(url(), options);
}

}  // namespace sluice::test
