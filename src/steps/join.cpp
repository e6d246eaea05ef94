#include "steps/join.h"

#include <algorithm>

#include "steps/columns.h"

namespace sluice::steps {
namespace {

Layout keyed(std::span<const Schema> inputs, size_t input, const std::vector<std::string>& names) {
  Layout layout{inputs[input]};
  layout.key = indexes_in(inputs, input, names);
  return layout;
}

KeyHasher hasher_of(const Layout& own, const Layout& other) {
  std::vector<Column> others;
  others.reserve(other.key.size());
  for (const size_t index : other.key) others.push_back(other.schema[index]);
  return {own.schema, own.key, others};
}

}  // namespace

Join::Join(const NamePairs& on, std::span<const Schema> inputs, size_t table, std::string name)
    : name_(std::move(name)),
      own_(keyed(inputs, 0, on.firsts())),
      theirs_(within("in " + name_, [&] { return keyed(inputs, table, on.seconds()); })),
      own_hasher_(hasher_of(own_, theirs_)),
      their_hasher_(hasher_of(theirs_, own_)) {
  // A value that one side hides would be given away by the other.
  for (size_t place = 0; place < own_.key.size(); ++place) {
    bool& own = own_.schema[own_.key[place]].sensitive;
    bool& theirs = theirs_.schema[theirs_.key[place]].sensitive;
    own = theirs = own || theirs;
  }
}

Join::Entries Join::prepare(const Batch& table) const {
  const std::vector<Digest> keys = their_hasher_.hash(table);
  Entries entries;
  entries.keys.reserve(keys.size());
  Selection rows;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    if (!table.is_marked(row)) {
      if (keys[row].has_blank) continue;
      rows.push_back(row);
      entries.keys.push_back(keys[row]);
    } else if (table.marks[row] == Mark::spared) {
      entries.rejected.push_back(keys[row]);
    }
  }
  entries.records = table.select(rows);
  return entries;
}

void Join::add_rejected(std::span<const Digest> keys) {
  rejected_.add(keys);
  any_may_be_rejected_ |= std::ranges::any_of(keys, [](const Digest& key) { return key.has_blank; });
}

void Join::end_table() const {
  if (keys_.size() == 0)
    fail("{} is empty, or has only empty values to match. Nothing is loaded until it has records again.", name_);
}

std::vector<uint32_t> Join::find(const Batch& batch) const {
  const std::vector<Digest> keys = own_hasher_.hash(batch);
  std::vector<uint32_t> numbers = keys_.find(keys);
  for (size_t row = 0; row < keys.size(); ++row) numbers[row] = keys[row].has_blank ? blank : numbers[row];
  return numbers;
}

Selection Join::find_rejected(const Batch& batch) const {
  if (rejected_.size() == 0) return {};
  const std::vector<uint32_t> numbers = rejected_.find(own_hasher_.hash(batch));
  Selection rows;
  for (uint32_t row = 0; row < numbers.size(); ++row) {
    if (any_may_be_rejected_ || numbers[row] != KeyTable::absent) rows.push_back(row);
  }
  return rows;
}

}  // namespace sluice::steps
