#include "cli/change_table.h"

#include <algorithm>

#include "base/text.h"
#include "cli/output.h"
#include "record/show_value.h"
#include "run/portion.h"

namespace sluice::cli {
namespace {

ChangeWords plain_words(const Layout& layout, const Changes& changes, size_t row) {
  return {std::string(name_of(changes.ops[row])), describe_values(layout, changes, row)};
}

Buffer render(const Layout& layout, const Changes& changes, Wording words) {
  Table table;
  for (size_t row = 0; row < changes.size(); ++row) {
    auto [verb, detail] = words(layout, changes, row);
    auto& cells = table.emplace_back(std::vector<std::string>{"  " + verb});
    for (const size_t index : layout.key) {
      cells.push_back(
          fmt::format("{}={}", printable(layout.schema[index].name), show_value(changes.records().at(row, index))));
    }
    cells.push_back(std::move(detail));
  }
  Buffer text;
  text.append(aligned(table));
  return text;
}

}  // namespace

std::string describe_values(const Layout& layout, const Changes& changes, size_t row) {
  std::vector<std::string> parts;
  for (size_t index = 0; index < layout.schema.size(); ++index) {
    const std::string name = printable(layout.schema[index].name);
    const Value value = changes.records().at(row, index);
    if (changes.ops[row] != Op::update) {
      if (std::ranges::count(layout.key, index) == 0) parts.push_back(fmt::format("{}={}", name, show_value(value)));
    } else if (changes.before.at(row, index) != value) {
      parts.push_back(fmt::format("{}: {} → {}", name, show_value(changes.before.at(row, index)), show_value(value)));
    }
  }
  if (changes.ops[row] == Op::update && parts.empty())
    return changes.in_doubt[row] != 0 ? "(sent again)" : "(its columns changed)";
  return join(parts);
}

void print_changes(const ops::Review& review, const ops::Review::Load& load, size_t most, Wording words) {
  review.read(load, most, [&](const Changes& changes) { return render(load.changes.layout, changes, words); }, print);
  const uint64_t more = load.chosen.count() - ops::Review::shown(load, most).count();
  if (more > 0) print(fmt::format("  … and {} more; --limit shows more of them.\n", with_commas(more)));
}

void print_change_table(const ops::Review& review, size_t most) {
  for (const ops::Review::Load& load : review.loads()) {
    const ChangeCounts counts = load.changes.count(load.chosen);
    const uint64_t all = load.changes.all().count();
    print(fmt::format("\n{}: {}{}\n", load.label, run::counts_in_words(counts),
                      counts.total() < all ? fmt::format(" (filtered from {})", counted(all, "change")) : ""));
    print_changes(review, load, most, plain_words);
  }
}

std::string describe_points(std::string_view heading, std::span<const std::string> points) {
  if (points.empty()) return "";
  return fmt::format("\n{}:\n  - {}\n", heading, join(points, "\n  - "));
}

}  // namespace sluice::cli
