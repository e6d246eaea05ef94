#pragma once

#include <algorithm>

#include "diff/change_reader.h"
#include "diff/differ.h"
#include "diff/fold.h"
#include "store/open.h"
#include "store/scratch_blobs.h"
#include "support/expect.h"
#include "support/records.h"

namespace sluice::diff {

using Lines = std::vector<std::string>;

inline std::string show(const Batch& batch, size_t row) {
  std::string text;
  for (size_t column = 0; column < batch.width(); ++column) {
    const Value value = batch.at(row, column);
    text += (column == 0 ? "" : ",") + std::string(value.is_null() ? "~" : value.view());
  }
  return text;
}

class Diff : public ::testing::Test {
 protected:
  ChangeSet compare(const test::Table& rows, DiffOptions options = {}, const std::vector<Mark>& marks = {}) {
    constexpr size_t batch_rows = 700;
    options.threads = 3;
    options.locate = [](uint32_t line) { return "line " + std::to_string(line); };
    Batch all = test::make_batch(layout.schema, rows);
    all.marks = marks;
    if (!source_lines.empty()) all.lines = source_lines;
    Differ differ(blobs, baseline, layout, options);
    run_ordered(options.threads, (rows.size() + batch_rows - 1) / batch_rows, [&](size_t index) {
      Selection chosen;
      for (size_t row = index * batch_rows; row < std::min(rows.size(), (index + 1) * batch_rows); ++row)
        chosen.push_back(row);
      return differ.compare(all.select(chosen));
    });
    const store::BlobId saved = differ.finish().save(blobs);
    withheld = differ.withheld();
    return ChangeSet::load(blobs, saved);
  }

  /// Each change as "op before>after".
  Lines read(Segments segments, const Bitmap& wanted, Order order = Order::stored) {
    Lines lines;
    ChangeReader(blobs, layout, segments, wanted, order, 3).read([&](const NumberedChanges& batch) -> Finish {
      return [&] {
        const Changes& changes = batch.changes;
        for (size_t row = 0; row < changes.size(); ++row) {
          lines.push_back(fmt::format("{} {}>{}", name_of(changes.ops[row]),
                                      changes.ops[row] == Op::insert ? "" : show(changes.before, row),
                                      show(changes.after, row)));
        }
      };
    });
    return lines;
  }

  void settle(const ChangeSet& changes, const Outcomes& outcomes) {
    Baseline next = advance(blobs, baseline, changes, outcomes);
    fold(blobs, next, RowCodec(layout.schema), 3, keeps_order);
    baseline = Baseline::load(blobs, next.save(blobs));
  }

  /// Compares, accepts everything, and returns the changes.
  Lines sync(const test::Table& rows, const DiffOptions& options = {}, const std::vector<Mark>& marks = {}) {
    const ChangeSet changes = compare(rows, options, marks);
    settle(changes, {.accepted = changes.all()});
    return read(changes.segments, changes.all());
  }

  std::unique_ptr<store::Database> database = store::open_for_reading("sqlite:/nonexistent/state.db");
  store::ScratchBlobs blobs{*database};
  Layout layout{test::text_schema({"id", "name"}), {0}};
  Baseline baseline;
  bool keeps_order = false;
  /// For the next records; by default they count from 1.
  std::vector<uint32_t> source_lines;
  size_t withheld = 0;
};

}  // namespace sluice::diff
