#include "record/schema.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {

constexpr const char* undecoded = "sluice:bytes";

bool names_column(std::span<const std::string> names, std::string_view column) {
  return std::ranges::count(names, fold_name(column), fold_name) != 0;
}

Schema::Schema(std::vector<Column> columns) {
  for (Column& column : columns) add(std::move(column));
}

Schema Schema::bytes() { return Schema({{.name = "bytes", .type = Type::binary, .native_type = undecoded}}); }

bool Schema::is_bytes() const { return size() == 1 && columns_[0].native_type == undecoded; }

Schema Schema::untyped(std::span<const std::string> names) {
  Schema schema;
  for (const std::string& name : names) schema.add({.name = name, .type = Type::any});
  return schema;
}

void Schema::add(Column column) {
  if (size() == limits::columns) fail("there are more than {}, which is the limit", counted(limits::columns, "column"));
  std::string folded = fold_name(column.name);
  const auto place = place_of(folded);
  if (place != by_name_.end() && folded_names_[*place] == folded)
    fail("two columns are named {}", quoted_value(column.name));
  by_name_.insert(place, static_cast<uint32_t>(size()));
  folded_names_.push_back(std::move(folded));
  columns_.push_back(std::move(column));
}

std::vector<uint32_t>::const_iterator Schema::place_of(const std::string& folded) const {
  return std::ranges::partition_point(by_name_, [&](uint32_t index) { return folded_names_[index] < folded; });
}

std::optional<size_t> Schema::find(std::string_view name) const {
  const std::string folded = fold_name(name);
  const auto place = place_of(folded);
  if (place == by_name_.end() || folded_names_[*place] != folded) return std::nullopt;
  return *place;
}

size_t Schema::index_of(std::string_view name) const {
  if (const auto index = find(name)) return *index;
  const std::string suggestion = suggest(name, names());
  throw UnknownColumn(
      std::string(name),
      fmt::format("there is no column {}.{}", quoted_value(name),
                  suggestion.empty() ? " The columns are: " + printable(join(names()), 400) : suggestion));
}

std::vector<size_t> Schema::indexes_of(std::span<const std::string> names) const {
  std::vector<size_t> indexes;
  try {
    for (const std::string& name : names) indexes.push_back(index_of(name));
  } catch (UnknownColumn& unknown) {
    for (const std::string& name : names.subspan(indexes.size() + 1)) {
      if (!find(name)) unknown.add(name);
    }
    throw;
  }
  return indexes;
}

void Schema::mark_sensitive(std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (const auto index = find(name)) columns_[*index].sensitive = true;
  }
}

std::vector<std::string> Schema::names() const {
  std::vector<std::string> all;
  all.reserve(size());
  for (const Column& column : columns_) all.push_back(column.name);
  return all;
}

Schema Schema::project(std::span<const size_t> indexes) const {
  Schema projected;
  for (const size_t index : indexes) projected.add(columns_[index]);
  return projected;
}

}  // namespace sluice
