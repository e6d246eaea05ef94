#include "diff/find_changes.h"

#include "diff/change_reader.h"
#include "expr/change_condition.h"

namespace sluice::diff {

Bitmap find_changes(const store::Blobs& blobs, const ChangeSet& changes, const Bitmap& among,
                    const std::function<Selection(const Changes&)>& select, unsigned threads) {
  Bitmap found;
  ChangeReader(blobs, changes.layout, changes.segments, among, Order::stored, threads)
      .read([&](const NumberedChanges& batch) -> Finish {
        return [&, rows = select(batch.changes)] {
          for (const uint32_t row : rows) found.add(batch.numbers[row]);
        };
      });
  return found;
}

Bitmap find_changes(const store::Blobs& blobs, const ChangeSet& changes, const Bitmap& among, const std::string& where,
                    const expr::Context& context, unsigned threads) {
  const auto bind = [&] { return expr::ChangeCondition(where, changes.layout.schema, context); };
  // A faulty condition is reported even if there are no changes.
  bind();
  return find_changes(blobs, changes, among, [&](const Changes& batch) { return bind().select(batch); }, threads);
}

}  // namespace sluice::diff
