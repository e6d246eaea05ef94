#include "cli/change_table.h"

#include <algorithm>

#include "base/text.h"
#include "cli/output.h"

namespace sluice::cli {
namespace {

constexpr size_t longest_value = 60;

std::string show(Value value) {
  if (value.is_null()) return "NULL";
  if (value.kind == Kind::binary) return "(" + counted(value.size, "byte") + ")";
  const std::string text = printable(value.view(), longest_value);
  return value.kind == Kind::text ? "\"" + text + "\"" : text;
}

/// What an update changes, or else the record's other columns.
std::string describe_values(const Layout& layout, const Changes& changes, size_t row) {
  std::vector<std::string> parts;
  for (size_t index = 0; index < layout.schema.size(); ++index) {
    const std::string name = printable(layout.schema[index].name);
    const Value value = changes.records().at(row, index);
    if (changes.ops[row] != Op::update) {
      if (std::ranges::count(layout.key, index) == 0) parts.push_back(fmt::format("{}={}", name, show(value)));
    } else if (changes.before.at(row, index) != value) {
      parts.push_back(fmt::format("{}: {} → {}", name, show(changes.before.at(row, index)), show(value)));
    }
  }
  if (changes.ops[row] == Op::update && parts.empty())
    return changes.in_doubt[row] != 0 ? "(sent again)" : "(its columns changed)";
  return join(parts);
}

Buffer render(const Layout& layout, const Changes& changes) {
  Table table;
  for (size_t row = 0; row < changes.size(); ++row) {
    auto& cells = table.emplace_back(std::vector<std::string>{fmt::format("  {}", name_of(changes.ops[row]))});
    for (const size_t index : layout.key) {
      cells.push_back(
          fmt::format("{}={}", printable(layout.schema[index].name), show(changes.records().at(row, index))));
    }
    cells.push_back(describe_values(layout, changes, row));
  }
  Buffer text;
  text.append(aligned(table));
  return text;
}

}  // namespace

void print_change_table(const ops::Review& review, size_t most) {
  for (const ops::Review::Load& load : review.loads()) {
    const diff::Counts counts = load.changes.count(load.changes.all());
    print(fmt::format("\n{}: {}, {}, {}\n", load.name, counted(counts.inserts, "insert"),
                      counted(counts.updates, "update"), counted(counts.deletes, "delete")));
    review.read(load, most, [&](const Changes& changes) { return render(load.changes.layout, changes); }, print);
    uint64_t more = 0;
    for (const diff::Segment& segment : load.changes.segments) more += segment.live() - std::min(segment.live(), most);
    if (more > 0) print(fmt::format("  … and {} more; --limit shows more of them.\n", with_commas(more)));
  }
}

}  // namespace sluice::cli
