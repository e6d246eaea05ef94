#include "connectors/files/name_order.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace sluice::connectors {
namespace {

struct NumberedName {
  /// The count of each number's digits, and those digits, without leading zeros.
  std::vector<std::pair<size_t, std::string>> numbers;
  std::string path;

  auto operator<=>(const NumberedName&) const = default;
};

/// Returns the path with a NUL for each of its numbers, which it adds to `name`.
std::string take_numbers(NumberedName& name) {
  std::string outline;
  for (std::string_view rest = name.path; !rest.empty();) {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    outline += digits.empty() ? rest.front() : '\0';
    rest.remove_prefix(std::max<size_t>(digits.size(), 1));
    if (digits.empty()) continue;
    const std::string_view number = digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
    name.numbers.emplace_back(number.size(), number);
  }
  return outline;
}

}  // namespace

void sort_names(std::vector<std::string>& paths) {
  struct Series {
    std::vector<size_t> places;
    std::vector<NumberedName> names;
  };
  std::ranges::sort(paths);
  std::map<std::string, Series> by_outline;
  for (size_t place = 0; place < paths.size(); ++place) {
    NumberedName name{.path = paths[place]};
    Series& series = by_outline[take_numbers(name)];
    series.places.push_back(place);
    series.names.push_back(std::move(name));
  }
  for (auto& [outline, series] : by_outline) {
    // Names of one length may hold ids in hexadecimal, whose digits are no numbers of their own.
    const auto length = [](const NumberedName& name) { return name.path.size(); };
    if (std::ranges::adjacent_find(series.names, std::not_equal_to{}, length) == series.names.end()) continue;
    std::ranges::sort(series.names);
    for (size_t index = 0; index < series.places.size(); ++index)
      paths[series.places[index]] = std::move(series.names[index].path);
  }
}

bool is_named_before(const std::string& left, const std::string& right) {
  std::vector<std::string> both{left, right};
  sort_names(both);
  return both.front() != right;
}

}  // namespace sluice::connectors
