#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "ops/preview.h"

namespace sluice::cli {
namespace {

std::string cell_of(Value value) {
  constexpr size_t longest = 40;
  if (value.is_null()) return "NULL";
  if (value.kind == Kind::binary) return "(" + counted(value.size, "byte") + ")";
  return value.size == 0 || value.view() == "NULL" ? quoted_value(value.view()) : printable(value.view(), longest);
}

std::string describe_bytes(const ops::Preview& preview) {
  constexpr size_t most_shown = 400;
  const std::string_view start = preview.records.rows() == 0 ? "" : preview.records.at(0, 0).view();
  return fmt::format("{}: bytes\n  {}\n", preview.point, printable(start, most_shown));
}

std::string describe(const ops::Preview& preview) {
  if (preview.schema.is_bytes()) return describe_bytes(preview);
  const size_t rows = preview.records.rows();
  Table table(rows + 2, {""});
  for (size_t index = 0; index < preview.schema.size(); ++index) {
    table[0].push_back(printable(preview.schema[index].name));
    table[1].push_back(fmt::format("({})", name_of(preview.schema[index].type)));
    for (size_t row = 0; row < rows; ++row) table[row + 2].push_back(cell_of(preview.records.at(row, index)));
  }
  return fmt::format("{}: {}{}\n{}", preview.point, preview.is_cut ? "the first " : "", counted(rows, "record"),
                     aligned(table));
}

Exit preview(Invocation& invocation) {
  const job::Job job = invocation.catalog().job_with(invocation.argument(0), invocation.parameters());
  const auto most = invocation.limit(10);
  const auto store = invocation.store_for_reading();
  const run::Environment environment{
      .store = *store, .catalog = invocation.catalog(), .hand_back = Interruption::token()};
  const auto previews = interruptibly([&] { return ops::preview(environment, job, invocation.text("step"), most); });
  if (invocation.json()) return print(ops::previews_json(previews));
  std::vector<std::string> parts;
  parts.reserve(previews.size());
  for (const ops::Preview& one : previews) parts.push_back(describe(one));
  return print(join(parts, "\n"));
}

}  // namespace

Command preview_command() {
  return {"preview",
          {"JOB"},
          "Show the first records that each load would get, or that a step gives",
          {{"step", "NAME", "Where to look: a step's name or number, STEP.OUTPUT, extract, or a further extract"},
           {"limit", "N", "How many records to show (default 10)"},
           param_option()},
          preview};
}

}  // namespace sluice::cli
