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
  if (find(column.name)) fail("two columns are named {}", quoted_value(column.name));
  folded_names_.push_back(fold_name(column.name));
  columns_.push_back(std::move(column));
}

std::optional<size_t> Schema::find(std::string_view name) const {
  const std::string folded = fold_name(name);
  // The names of a wide record tend to differ only at their ends.
  const auto found = std::ranges::find_if(folded_names_, [&](const std::string& own) {
    return std::equal(own.rbegin(), own.rend(), folded.rbegin(), folded.rend());
  });
  if (found == folded_names_.end()) return std::nullopt;
  return found - folded_names_.begin();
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
  for (const std::string& name : names) indexes.push_back(index_of(name));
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
