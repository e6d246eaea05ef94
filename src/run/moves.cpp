#include "run/moves.h"

#include <deque>
#include <unordered_map>

#include "diff/change_reader.h"

namespace sluice::run {

void read_moves(const store::Blobs& blobs, const diff::ChangeSet& changes, const Moves& moves, unsigned threads,
                const std::function<void(const Changes&)>& visit) {
  Bitmap numbers;
  Bitmap positions;
  for (const auto& [number, position] : moves.positions) {
    numbers.add(number);
    positions.add(position);
  }
  const auto for_each_batch = [&](diff::Segments segments, const Bitmap& wanted,
                                  const std::function<void(const diff::NumberedChanges&)>& take) {
    diff::ChangeReader(blobs, changes.layout, segments, wanted, diff::Order::stored, threads)
        .read([&](const diff::NumberedChanges& batch) -> Finish { return [&] { take(batch); }; });
  };

  std::deque<Batch> batches;
  std::unordered_map<size_t, std::pair<const Batch*, size_t>> rows;
  for_each_batch(moves.records, positions, [&](const diff::NumberedChanges& batch) {
    batches.push_back(batch.changes.after);
    for (size_t row = 0; row < batch.numbers.size(); ++row) rows[batch.numbers[row]] = {&batches.back(), row};
  });
  for_each_batch(changes.segments, numbers, [&](const diff::NumberedChanges& deletes) {
    BatchBuilder after(changes.layout.schema.size());
    for (const uint32_t number : deletes.numbers) {
      const auto [batch, row] = rows.at(moves.positions.at(number));
      for (size_t column = 0; column < batch->width(); ++column) after.add(batch->at(row, column));
      after.end_row(number + 1);
    }
    visit({std::vector(deletes.numbers.size(), Op::update), deletes.changes.before, after.take()});
  });
}

}  // namespace sluice::run
