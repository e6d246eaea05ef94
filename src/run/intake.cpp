#include "run/intake.h"

#include <algorithm>

#include "base/text.h"

namespace sluice::run {
namespace {

using Names = std::vector<std::string>;

Intake take(const Schema& source, const Names& names) {
  Intake intake{.sources = source.indexes_of(names)};
  for (size_t i = 0; i < names.size(); ++i) {
    Column column = source[intake.sources[i]];
    column.name = names[i];
    intake.schema.add(std::move(column));
  }
  return intake;
}

std::string listed(const Names& names) {
  Names quoted;
  for (const std::string& name : names) quoted.push_back(quoted_value(name));
  return fmt::format("{} {}", names.size() == 1 ? "the column" : "the columns", printable(join(quoted), 400));
}

[[noreturn]] void fail_vanished(const job::Job& job, const Names& vanished, std::string_view advice) {
  fail("the source no longer has {}. If that is meant, run `sluice resync {} --adopt-columns`.{}", listed(vanished),
       job.name, advice);
}

void refuse_vanished(const job::Job& job, const Schema& source, const Names& known) {
  Names vanished = known;
  std::erase_if(vanished, [&](const std::string& name) { return source.find(name).has_value(); });
  if (vanished.empty()) return;
  fail_vanished(job, vanished,
                source[0].type == Type::any
                    ? " For a JSON member that may be absent, list all the `columns` in the extract."
                    : "");
}

}  // namespace

Intake choose_intake(const job::Job& job, const Schema& source, store::ExtractMemory& memory, Journal& journal) {
  if (source.empty()) {
    if (memory.columns.empty())
      fail("the source has no records, so its columns are not known. List them in `columns`.");
    return take_all(Schema::untyped(memory.columns));
  }

  if (source.is_bytes()) return take_all(source);

  const bool edited = memory.definition != job.extract.definition;
  if (!edited) refuse_vanished(job, source, memory.columns);
  const Schema known = Schema::untyped(memory.columns);
  const Schema refused_before = Schema::untyped(job.queue() == nullptr ? memory.left_out : Names{});
  Names taken = edited ? Names{} : memory.columns;
  Names left_out;
  for (const Column& column : source) {
    if (!edited && known.find(column.name)) continue;
    const bool is_wanted =
        (edited && !refused_before.find(column.name)) || names_column(job.nodes[0].named_columns, column.name);
    if (is_wanted) {
      taken.push_back(column.name);
    } else if (!known.find(column.name)) {
      left_out.push_back(column.name);
    }
  }
  if (!left_out.empty()) {
    const std::string advice =
        job.queue() == nullptr ? fmt::format("name it in the job, or run `sluice resync {} --adopt-columns`", job.name)
                               : "list all the `columns` in the extract";
    journal.warn(fmt::format("left out {}, which the source did not have at first. To take a column, {}.",
                             listed(left_out), advice),
                 job.extract.agent);
  }
  memory = {job.extract.definition, taken, left_out, memory.checkpoint, edited ? Names{} : memory.steady};
  return take(source, taken);
}

Intake take_all(const Schema& source) { return take(source, source.names()); }

Attendance::Attendance(const Schema& source) : source_(source), columns_(source.size()) {}

void Attendance::add(const Batch& batch) {
  for (size_t index = 0; index < columns_.size(); ++index) {
    if (!source_[index].is_presumed) continue;
    const auto lacking = static_cast<size_t>(std::ranges::count_if(batch.column(index), &Value::is_absent));
    if (lacking != 0) columns_[index].some_lack = true;
    if (lacking != batch.rows()) columns_[index].some_have = true;
  }
}

void Attendance::compare(const job::Job& job, store::ExtractMemory& memory) const {
  Names steady;
  Names vanished;
  for (size_t index = 0; index < columns_.size(); ++index) {
    const std::string& name = source_[index].name;
    const bool some_have = columns_[index].some_have;
    const bool some_lack = columns_[index].some_lack;
    const bool was_steady = names_column(memory.steady, name);
    // An extract of no records says nothing either way.
    if (!some_lack && (some_have || was_steady)) steady.push_back(name);
    if (some_lack && !some_have && was_steady) vanished.push_back(name);
  }
  if (!vanished.empty()) fail_vanished(job, vanished, "");
  memory.steady = std::move(steady);
}

}  // namespace sluice::run
