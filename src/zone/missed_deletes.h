#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/database.h"
#include "zone/config.h"
#include "zone/message.h"

/// The deletes of jobs that an agent was never given, because they were purged, dropped or set aside. No baseline tells
/// of them, so their keys are kept for its next resync.
namespace sluice::zone {

struct MissedDelete {
  /// As `identity_of`.
  int64_t record = 0;
  std::string topic;
  /// A change that has only the key.
  std::string text;
};

/// Notes those of `messages` that are such deletes.
void note_missed_deletes(sql::Connection& transaction, const std::string& agent, std::span<const Message> messages);

/// The same for what waits in the queue up to `through`, which is about to be dropped. It locks nothing for long.
void note_doomed_deletes(store::Database& store, const Config& config, const std::string& agent, Position through);

std::vector<MissedDelete> list_missed_deletes(sql::Connection& connection, const std::string& agent);
void forget_missed_deletes(sql::Connection& transaction, const std::string& agent, std::span<const int64_t> records);

}  // namespace sluice::zone
