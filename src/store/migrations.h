#pragma once

#include "store/database.h"

namespace sluice::store {

int latest_version();

/// The number of the last migration applied; 0 for an empty store. Throws if it is from a later release.
int stored_version(sql::Connection& connection);

/// Applies the migrations that are missing. The caller keeps other processes from doing the same.
void apply_migrations(sql::Connection& connection);

/// Brings the store up to date. Safe beside other processes, and after a crash halfway.
void migrate(Database& database);

}  // namespace sluice::store
