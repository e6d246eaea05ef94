#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>

#include "store/database.h"
#include "support/mysql/mysql_database.h"
#include "support/temp_folder.h"

namespace sluice::test {

/// A new, empty store of either dialect.
class TestStore {
 public:
  explicit TestStore(sql::Dialect dialect);

  [[nodiscard]] const std::string& url() const { return url_; }
  /// Sets the store up on first use.
  store::Database& database();

  void execute(const std::string& statement);
  int64_t number(const std::string& query);

  /// Lets every lease run out, as if its holder had been silent.
  void expire_leases() { execute("UPDATE sluice_leases SET expires_at = 0"); }
  /// Empties every table but the list of migrations.
  void wipe();

 private:
  TempFolder folder_;
  std::optional<MysqlDatabase> server_;
  std::string url_;
  std::unique_ptr<store::Database> database_;
};

std::string dialect_name(const ::testing::TestParamInfo<sql::Dialect>& info);

}  // namespace sluice::test

#define ON_BOTH_DIALECTS(suite)                                                                              \
  INSTANTIATE_TEST_SUITE_P(On, suite,                                                                        \
                           ::testing::Values(::sluice::sql::Dialect::sqlite, ::sluice::sql::Dialect::mysql), \
                           ::sluice::test::dialect_name)
