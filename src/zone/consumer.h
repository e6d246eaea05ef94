#pragma once

#include <string>
#include <vector>

#include "store/database.h"
#include "zone/message.h"

/// How far a job that extracts from a topic has got.
namespace sluice::zone {

struct Checkpoint {
  MessageId through = 0;
  /// Those up to `through` that must come again, rising.
  std::vector<MessageId> owed;
  /// Of the records, for a run that meets none.
  std::vector<std::string> columns;

  /// No message up to this is needed.
  [[nodiscard]] MessageId settled() const { return owed.empty() ? through : owed.front() - 1; }
  [[nodiscard]] bool wants(MessageId id) const;

  [[nodiscard]] std::string encode() const;
  /// The checkpoint of any other source is a blank one.
  static Checkpoint decode(std::string_view bytes);
};

/// Takes the messages up to `through` off the job's queue.
void consume(sql::Connection& transaction, const std::string& job, MessageId through);

}  // namespace sluice::zone
