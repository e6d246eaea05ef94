#include "record/choose_columns.h"

#include <numeric>

namespace sluice {

std::vector<size_t> choose_columns(const Schema& schema, const std::vector<std::string>& names) {
  std::vector<std::string> spelt_out = names;
  std::erase(spelt_out, "*");
  std::vector<bool> named(schema.size());
  for (const size_t index : schema.indexes_of(spelt_out)) named[index] = true;
  std::vector<size_t> columns(names.empty() ? schema.size() : 0);
  std::iota(columns.begin(), columns.end(), 0);
  for (const std::string& name : names) {
    if (name != "*") columns.push_back(schema.index_of(name));
    for (size_t index = 0; name == "*" && index < schema.size(); ++index) {
      if (!named[index] && !schema[index].sensitive) columns.push_back(index);
    }
  }
  return columns;
}

}  // namespace sluice
