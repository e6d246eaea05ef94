#include "connectors/zone/message_rows.h"

#include <utility>

#include "formats/encoder.h"

namespace sluice::connectors {

MessageRows::MessageRows(const Schema& schema, bool marks_deletes)
    : schema_(schema),
      marks_deletes_(marks_deletes),
      op_column_(schema.find(formats::op_column)),
      publisher_column_(schema.find("_publisher")),
      builder_(schema.size()) {}

void MessageRows::place(const zone::Members& members) {
  for (size_t index = 0; index < members.size(); ++index) {
    const auto& [name, value] = members[index];
    if (index < schema_.size() && schema_[index].name == name) {
      row_[index] = value;
      continue;
    }
    const auto [known, is_new] = places_.try_emplace(name);
    if (is_new) known->second = schema_.find(name);
    if (const std::optional<size_t> column = known->second) row_[*column] = value;
  }
}

void MessageRows::add(const zone::Message& message, const zone::JsonChange& change, uint32_t line) {
  row_.assign(schema_.size(), Value::null());
  place(change.key);
  place(change.record());
  // No publisher can pass for another by naming a member so.
  if (op_column_) row_[*op_column_] = Value::of(Kind::text, name_of(change.op));
  if (publisher_column_) row_[*publisher_column_] = Value::of(Kind::text, message.publisher);
  for (const Value value : row_) builder_.add(value);
  builder_.end_row(line);
  if (marks_deletes_ && change.op == Op::remove) {
    marks_.resize(builder_.rows());
    marks_.back() = Mark::deleted;
  }
}

Batch MessageRows::take() {
  Batch batch = builder_.take();
  if (!marks_.empty()) marks_.resize(batch.rows());
  batch.marks = std::exchange(marks_, {});
  return batch;
}

}  // namespace sluice::connectors
