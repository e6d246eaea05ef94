#pragma once

#include <memory>
#include <string>

#include "store/database.h"

namespace sluice::store {

constexpr std::string_view default_url = "sqlite:.sluice/state.db";

/// How to use a MySQL store.
struct ServerUse {
  /// A connection counts as lost when a reply takes longer.
  std::chrono::seconds reply_wait = 2 * lease_time;
  /// By default, one for each thread of a run.
  size_t connections = 8;
};

/// Connects to `sqlite:PATH` or `mysql://…`. A SQLite file and its folder are made if they are missing.
Connect connector(const std::string& url, const ServerUse& use = {});

/// Brings a store's tables up to date, over a connection that waits for slow statements.
void migrate(const std::string& url);

/// Opens a store and brings its tables up to date.
std::unique_ptr<Database> open(const std::string& url);

/// Opens a store without changing it. One that has not been set up reads as empty.
std::unique_ptr<Database> open_for_reading(const std::string& url);

}  // namespace sluice::store
