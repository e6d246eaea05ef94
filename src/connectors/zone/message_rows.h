#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/batch.h"
#include "zone/change_json.h"
#include "zone/message.h"

namespace sluice::connectors {

/// Builds a batch with a record for each message. Not thread-safe.
class MessageRows {
 public:
  /// With `marks_deletes`, a delete is a marked record and not a plain one.
  MessageRows(const Schema& schema, bool marks_deletes);

  void add(const zone::Message& message, const zone::JsonChange& change, uint32_t line);
  Batch take();

 private:
  void place(const zone::Members& members);

  const Schema& schema_;
  bool marks_deletes_;
  std::optional<size_t> op_column_;
  std::optional<size_t> publisher_column_;
  /// Of the names that are not just where the schema has them.
  std::map<std::string, std::optional<size_t>> places_;
  std::vector<Value> row_;
  BatchBuilder builder_;
  std::vector<Mark> marks_;
};

}  // namespace sluice::connectors
