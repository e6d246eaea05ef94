#include "ops/change_filter.h"

#include <algorithm>

#include "base/text.h"
#include "diff/find_changes.h"
#include "expr/change_condition.h"

namespace sluice::ops {
namespace {

Bitmap numbers_of(const diff::ChangeSet& changes, const std::string& operation) {
  Bitmap repeated_inserts;
  changes.updates().unconfirmed.for_each([&](size_t row) { repeated_inserts.add(changes.first_update() + row); });
  if (operation == name_of(Op::insert)) return Bitmap::range(0, changes.first_update()) | repeated_inserts;
  if (operation == name_of(Op::update))
    return Bitmap::range(changes.first_update(), changes.first_delete()) - repeated_inserts;
  if (operation == name_of(Op::remove)) return changes.delete_numbers();
  fail<UsageError>("an operation is insert, update or delete, not {}.", quoted_value(operation));
}

Bitmap updates_that_change(const store::Blobs& blobs, const Review::Load& load, std::span<const std::string> names) {
  const diff::ChangeSet& changes = load.changes;
  std::vector<size_t> columns;
  for (const std::string& name : names) {
    if (const auto index = changes.layout.schema.find(name)) columns.push_back(*index);
  }
  const auto select = [&](const Changes& batch) {
    Selection rows;
    for (uint32_t row = 0; row < batch.size(); ++row) {
      const auto differs = [&](size_t index) { return batch.before.at(row, index) != batch.after.at(row, index); };
      if (std::ranges::any_of(columns, differs)) rows.push_back(row);
    }
    return rows;
  };
  return diff::find_changes(blobs, changes, load.chosen & numbers_of(changes, "update"), select, cpu_allowance());
}

Bitmap changes_that_meet(const store::Blobs& blobs, const Review::Load& load, const std::string& where) {
  if (expr::ChangeCondition(where, load.changes.layout.schema, load.context).reads_sensitive())
    fail("it reads a sensitive column, whose values could be guessed from what it chooses.");
  return diff::find_changes(blobs, load.changes, load.chosen, where, load.context, cpu_allowance());
}

/// Calls `action` for each load, and `lacking` for those that lack a column it needs. It is a fault if all do.
void for_loads_with_columns(std::span<Review::Load> loads, std::string_view part,
                            const std::function<void(Review::Load&)>& action,
                            const std::function<void(Review::Load&)>& lacking) {
  std::vector<std::string> faults;
  for (Review::Load& load : loads) {
    try {
      action(load);
    } catch (const UnknownColumn& error) {
      faults.emplace_back(error.what());
      lacking(load);
    } catch (const store::Damaged&) {
      throw;
    } catch (const Error& error) {
      fail<UsageError>("{}: {}", part, error.what());
    }
  }
  if (!loads.empty() && faults.size() == loads.size()) fail<UsageError>("{}: {}", part, faults.front());
}

}  // namespace

void apply_filter(const store::Blobs& blobs, const ChangeFilter& filter, std::span<Review::Load> loads) {
  for (const std::string& column : filter.columns) {
    for_loads_with_columns(
        loads, "--column", [&](Review::Load& load) { std::ignore = load.changes.layout.schema.index_of(column); },
        [](Review::Load&) {});
  }
  for (Review::Load& load : loads) {
    if (filter.unapproved) {
      load.changes = load.changes.unapproved_part();
      load.chosen = load.changes.all();
    }
    Bitmap wanted;
    for (const std::string& operation : filter.operations) wanted |= numbers_of(load.changes, operation);
    if (!filter.operations.empty()) load.chosen &= wanted;
    if (!filter.columns.empty()) load.chosen = updates_that_change(blobs, load, filter.columns);
  }
  if (filter.where.empty()) return;
  for_loads_with_columns(
      loads, "--where", [&](Review::Load& load) { load.chosen = changes_that_meet(blobs, load, filter.where); },
      [](Review::Load& load) { load.chosen = {}; });
}

std::string describe_filter(const ChangeFilter& filter) {
  std::vector<std::string> parts;
  if (filter.unapproved) parts.emplace_back("not approved");
  if (!filter.operations.empty()) parts.push_back("operation: " + join(filter.operations, " or "));
  if (!filter.columns.empty()) parts.push_back("changed column: " + join(filter.columns, " or "));
  if (!filter.where.empty()) parts.push_back("where: " + filter.where);
  return printable(join(parts, "; "));
}

}  // namespace sluice::ops
