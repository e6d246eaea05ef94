#include "ops/review_data.h"

#include <algorithm>
#include <bit>

#include "formats/encoder.h"
#include "ops/change_history.h"
#include "ops/json_parts.h"
#include "record/show_value.h"

namespace sluice::ops {
namespace {

constexpr size_t page_changes = 200'000;
constexpr size_t page_value_bytes = size_t{48} << 20;
constexpr size_t chart_periods = 90;

/// Of what a page has of each change: an update's old values are mostly left out, and JSON adds some to each cell.
size_t bytes_per_change(const diff::Segment& segment) {
  size_t bytes = 0;
  for (const diff::PageSize& page : segment.pages) bytes += page.bytes;
  return bytes / std::max<size_t>(segment.size, 1) / (segment.op == Op::update ? 2 : 1) + 2 * segment.columns.size();
}

/// Every value is a string or null, so that a long number stays exact.
void append_cell(Buffer& json, Value value) {
  if (value.is_null()) return json.append("null");
  if (value.kind == Kind::binary) return formats::append_json_string(json, show_value(value));
  formats::append_json_string(json, value.view());
}

/// Each row has a comma in front.
Buffer rows_json(const Changes& changes) {
  const Batch& records = changes.records();
  Buffer json;
  for (size_t row = 0; row < changes.size(); ++row) {
    json.append(fmt::format(",\n[{},[", static_cast<int>(changes.ops[row])));
    for (size_t index = 0; index < records.width(); ++index) {
      if (index > 0) json.push_back(',');
      append_cell(json, records.at(row, index));
    }
    json.push_back(']');
    bool has_old = false;
    for (size_t index = 0; changes.ops[row] == Op::update && index < records.width(); ++index) {
      if (changes.before.at(row, index) == records.at(row, index)) continue;
      json.append(fmt::format(",{}\"{}\":", std::exchange(has_old, true) ? "" : "{", index));
      append_cell(json, changes.before.at(row, index));
    }
    json.append(has_old ? "}]" : "]");
  }
  return json;
}

Json bar_json(const Period& period) {
  return {{"label", period.label},
          {"runs", period.runs},
          {"holds", period.holds},
          {"inserts", period.loaded.inserts},
          {"updates", period.loaded.updates},
          {"deletes", period.loaded.deletes},
          {"stopped", period.stopped.total()},
          {"outlier", period.is_outlier}};
}

Json histories_json(store::Database& store, const Review& review) {
  Json json = Json::object();
  for (const Review::Load& load : review.loads()) {
    if (json.contains(load.job)) continue;
    const ChangeHistory history = change_history(store, load.job, load.context.timezone, Grain::day, chart_periods);
    json[load.job] = {{"grain", name_of(history.grain)},
                      {"timezone", history.timezone},
                      {"periods", array_of(history.periods, bar_json)}};
  }
  return json;
}

}  // namespace

size_t most_for_a_page(const Review& review) {
  struct Part {
    size_t changes;
    size_t bytes_each;
  };
  std::vector<Part> parts;
  for (const Review::Load& load : review.loads()) {
    size_t first = 0;
    for (const diff::Segment& segment : load.changes.segments) {
      parts.push_back({load.chosen.slice(first, first + segment.size).count(), bytes_per_change(segment)});
      first += segment.size;
    }
  }
  const auto fits = [&](size_t most) {
    size_t changes = 0;
    size_t bytes = 0;
    for (const Part& part : parts) {
      changes += std::min(part.changes, most);
      bytes += std::min(part.changes, most) * part.bytes_each;
    }
    return changes <= page_changes && bytes <= page_value_bytes;
  };
  size_t most = 1;
  for (size_t step = std::bit_floor(page_changes); step > 0; step /= 2) most += fits(most + step) ? step : 0;
  return most;
}

void write_page_data(store::Database& store, const Review& review, size_t most, const Write& write) {
  // Only a string can have a "<", and without one nothing can end the element.
  const auto write_safely = [&](std::string_view json) {
    for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
      write(json.substr(0, at));
      write("\\u003c");
      json.remove_prefix(at + 1);
    }
    write(json);
  };
  write_safely("{\"history\":" + compact(histories_json(store, review)) + ",\"loads\":[");
  for (const Review::Load& load : review.loads()) {
    const std::string opening = unclosed({{"job", load.job},
                                          {"label", load.label},
                                          {"tripped", load.has_tripped},
                                          {"total", load.chosen.count()},
                                          {"columns", load.changes.layout.schema.names()},
                                          {"key", load.changes.layout.key}});
    write_safely((&load == review.loads().data() ? "" : ",") + opening + "\"rows\":[");
    size_t skipped = 1;
    review.read(load, most, rows_json,
                [&](std::string_view rows) { write_safely(rows.substr(std::exchange(skipped, 0))); });
    write("]}");
  }
  write("]}");
}

}  // namespace sluice::ops
