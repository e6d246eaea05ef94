#include "ops/change_formats.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/encoder.h"
#include "formats/text_reader.h"

namespace sluice::ops {
namespace {

template <class Visit>
void for_each_line(std::string_view lines, Visit visit) {
  for (size_t end = lines.find('\n'); end != std::string_view::npos; end = lines.find('\n')) {
    visit(lines.substr(0, end));
    lines.remove_prefix(end + 1);
  }
}

/// A load's records in the columns that all loads share.
Batch widen(const Batch& records, const Review::Load& load, std::span<const std::string> shared,
            std::span<const std::string> names) {
  Batch wide = records.project({});
  Arena& arena = wide.add_arena();
  for (const std::string& name : names) std::ranges::fill(wide.add_column(), arena.copy(Kind::text, name));
  for (size_t index = wide.width(); index < shared.size(); ++index) {
    const auto own = load.changes.layout.schema.find(shared[index]);
    const std::span<Value> column = wide.add_column();
    for (size_t row = 0; row < column.size(); ++row) {
      column[row] = own ? records.at(row, *own) : Value::null();
    }
  }
  return wide;
}

}  // namespace

void write_jsonl(const Review& review, size_t most, const Write& write) {
  for (const Review::Load& load : review.loads()) {
    const auto encoder = formats::jsonl_encoder(load.changes.layout, formats::Content::changes);
    const std::string job = review.covers_several_jobs() ? fmt::format(R"(,"job":"{}")", load.job) : "";
    const std::string ending = fmt::format("{},\"load\":\"{}\"}}\n", job, load.name);
    const auto render = [&](const Changes& changes) {
      Buffer lines = encoder->encode(changes);
      if (review.loads().size() == 1) return lines;
      Buffer named;
      for_each_line(lines.view(), [&](std::string_view line) {
        named.append(line.substr(0, line.size() - 1));
        named.append(ending);
      });
      return named;
    };
    review.read(load, most, render, write);
  }
}

void write_json(const Review& review, size_t most, const Write& write) {
  bool any = false;
  write_jsonl(review, most, [&](std::string_view lines) {
    for_each_line(lines, [&](std::string_view line) {
      write(std::exchange(any, true) ? ",\n" : "[\n");
      write(line);
    });
  });
  write(any ? "\n]\n" : "[]\n");
}

void write_csv(const Review& review, size_t most, const Write& write) {
  const bool names_load = review.loads().size() > 1;
  std::vector<std::string> shared;
  if (review.covers_several_jobs()) shared.emplace_back("_job");
  if (names_load) shared.emplace_back("_load");
  std::set<std::string> folded(shared.begin(), shared.end());
  for (const Review::Load& load : review.loads()) {
    for (const Column& column : load.changes.layout.schema) {
      if (folded.insert(fold_name(column.name)).second) shared.push_back(column.name);
    }
  }
  const auto encoder = formats::wide_csv_encoder(shared, formats::Content::changes, {.spreadsheet = true});
  // A byte-order mark would get in the way of a pipe.
  write(encoder->opening().substr(formats::utf8_mark.size()));
  for (const Review::Load& load : review.loads()) {
    std::vector<std::string> names;
    if (review.covers_several_jobs()) names.push_back(load.job);
    if (names_load) names.push_back(load.name);
    const auto render = [&](const Changes& changes) {
      Changes wide{.ops = changes.ops};
      (changes.after.width() == 0 ? wide.before : wide.after) = widen(changes.records(), load, shared, names);
      return encoder->encode(wide);
    };
    review.read(load, most, render, write);
  }
}

}  // namespace sluice::ops
