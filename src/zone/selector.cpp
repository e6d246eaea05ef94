#include "zone/selector.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace sluice::zone {
namespace {

bool are_alike(const Members& one, const Members& other) {
  return std::ranges::equal(one, other, [](const Member& left, const Member& right) {
    return left.name == right.name && left.value == right.value;
  });
}

}  // namespace

Selector::Selector(Subscription subscription) : subscription_(std::move(subscription)) {
  if (subscription_.where.empty()) return;
  const expr::Context context{.now = now()};
  while (!of_changes_) {
    try {
      of_changes_.emplace(subscription_.where, read_, context);
    } catch (const UnknownColumn& unknown) {
      read_.add({.name = unknown.column(), .type = Type::any});
    }
  }
  try {
    of_records_.emplace(subscription_.where, read_, context);
  } catch (const UnknownColumn&) {
    // It names a side or the operation.
    of_records_.reset();
  }
}

std::optional<std::string> Selector::select(std::string_view change, bool is_from_job) {
  JsonChange parsed = parser_.change(change);
  if (is_from_job) check_names(parsed);
  try {
    if (of_changes_ && !(of_records_ ? route(parsed) : choose(parsed))) return std::nullopt;
  } catch (const Error&) {
    // The expression's own words may quote a sensitive value.
    fail("the filter `{}` cannot be worked out for it", printable(subscription_.where, 200));
  }
  if (!subscription_.columns.empty() && !narrow(parsed)) return std::nullopt;
  return parsed.json();
}

void Selector::check_names(const JsonChange& change) const {
  for (const Column& column : read_) {
    if (find_member(change.record(), column.name) != nullptr) continue;
    std::vector<std::string> names;
    std::ranges::transform(change.record(), std::back_inserter(names), &Member::name);
    throw UnknownColumn(column.name, fmt::format("its `where` names the column {}, which the messages lack.{}",
                                                 quoted_value(column.name), suggest(column.name, names)));
  }
}

Batch Selector::row_of(const Members& record) const {
  Batch row(1);
  row.lines = {1};
  for (const Column& column : read_) {
    const Member* member = find_member(record, column.name);
    row.add_column()[0] = member == nullptr ? Value::null() : member->value;
  }
  return row;
}

bool Selector::passes(const Members& record) {
  return !record.empty() && of_records_ && !of_records_->select(row_of(record)).empty();
}

bool Selector::choose(const JsonChange& change) {
  Changes changes{.ops = {change.op}, .before = row_of(change.op == Op::remove ? change.record() : change.before)};
  changes.after = change.op == Op::remove ? changes.before.project({}) : row_of(change.after);
  return of_changes_ && !of_changes_->select(changes).empty();
}

bool Selector::route(JsonChange& change) {
  if (change.op == Op::remove) {
    // If it has only its key, and the filter reads more, nothing tells whether the subscriber has the record.
    const auto is_absent = [&](const Column& column) { return find_member(change.record(), column.name) == nullptr; };
    return (change.before.size() <= change.key.size() && std::ranges::any_of(read_, is_absent)) ||
           passes(change.record());
  }
  const bool is_in = passes(change.after);
  if (change.op == Op::insert || change.before.empty()) return is_in;
  const bool was_in = passes(change.before);
  if (was_in == is_in) return is_in;
  change.op = is_in ? Op::insert : Op::remove;
  (is_in ? change.before : change.after).clear();
  change.others.clear();
  return true;
}

bool Selector::narrow(JsonChange& change) {
  const bool was_sent_again = are_alike(change.before, change.after);
  const auto is_unwanted = [&](const Member& member) {
    const auto [known, is_new] = is_wanted_.try_emplace(member.name);
    if (is_new) known->second = names_column(subscription_.columns, member.name);
    return !known->second && std::ranges::count(change.key, member.name, &Member::name) == 0;
  };
  std::erase_if(change.before, is_unwanted);
  std::erase_if(change.after, is_unwanted);
  change.others.clear();
  if (change.record().empty()) return false;
  return change.op != Op::update || was_sent_again || !are_alike(change.before, change.after);
}

}  // namespace sluice::zone
