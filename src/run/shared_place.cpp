#include "run/shared_place.h"

#include <algorithm>

#include "diff/segment_reader.h"
#include "run/leg.h"

namespace sluice::run {

struct SharedPlace::Neighbour {
  /// Its baseline, and from position `arriving` on the inserts that it has been cleared to send.
  std::vector<diff::Segment> records;
  size_t arriving = 0;
  /// The numbers of the changes that it has published ahead of its deletes.
  Bitmap published;
  /// The positions of the records that it does not need kept.
  Bitmap unwanted;
  /// Whether it writes some of the same columns, besides the key.
  bool shares_values = false;
  /// Has only `cleared`: the changes that it failed to make last time, and will try again.
  diff::Baseline owed;
};

store::BlobId Overwrite::save(store::Blobs& blobs) const {
  diff::WireWriter wire;
  wire.array(keys);
  return wire.save(blobs);
}

std::vector<diff::Entry> read_overwrites(const store::Blobs& blobs, std::span<const store::BlobId> saved) {
  std::vector<diff::Entry> keys;
  for (const store::BlobId blob : saved)
    std::ranges::copy(diff::WireReader(blobs, blob).array<diff::Entry>(), std::back_inserter(keys));
  return keys;
}

std::vector<store::BaselineRecord> SharedPlace::neighbours() const {
  std::vector<store::BaselineRecord> others = environment_.store.get(store::baselines_at, own_.place);
  std::erase_if(others, [&](const store::BaselineRecord& other) {
    return other.id == own_.id || diff::key_signature(other.key) != diff::key_signature(own_.key);
  });
  return others;
}

SharedPlace::Neighbour SharedPlace::read_neighbour(const store::BaselineRecord& record) const {
  const diff::ChangeSet pending =
      record.pending == 0 ? diff::ChangeSet{} : diff::ChangeSet::load(blobs_, record.pending);
  diff::Baseline baseline = diff::Baseline::load(blobs_, record.manifest);
  Neighbour neighbour{.records = std::move(baseline.segments), .unwanted = diff::departing(pending)};
  neighbour.arriving = diff::total_size(neighbour.records);
  neighbour.records.push_back(pending.inserts());
  if (record.pending != 0 && staged_.load->destination->traits().joins_store) {
    const auto legs = environment_.store.get(store::held_blobs, record.progress_holder());
    neighbour.published = read_legs(blobs_, legs).accepted;
  }
  neighbour.shares_values = std::ranges::any_of(neighbour.records, [&](const diff::Segment& segment) {
    std::vector<std::string> shared;
    std::ranges::set_intersection(segment.columns, hasher_.codec().columns(), std::back_inserter(shared));
    return shared.size() > own_.key.size();
  });

  // A load that sends no deletes never lets go of a key. Those that have left its source are in doubt; and if it only
  // adds columns to this load's rows, the rows are not its to keep.
  const job::Load* owner = find_owner(environment_.catalog, record);
  const bool clings = owner != nullptr && owner->destination->traits().ignores_deletes;
  if (clings) neighbour.unwanted |= diff::positions_in(neighbour.records, &diff::Segment::in_doubt);
  if (owner == nullptr || (clings && !neighbour.shares_values)) {
    neighbour.unwanted = diff::live_positions(neighbour.records);
  } else if (record.pending == 0) {
    neighbour.owed.cleared = std::move(baseline.cleared);
  }
  return neighbour;
}

/// The deletes whose rows another load has written since this one did.
Bitmap SharedPlace::overwritten_deletes() const {
  const diff::ChangeSet& changes = staged_.changes;
  Bitmap rows = changes.deletes().in_doubt;
  const auto recent = read_overwrites(blobs_, environment_.store.get(store::held_blobs, own_.overwrite_holder()));
  if (recent.empty()) return rows;
  for (const uint32_t row : diff::KeyIndex(blobs_, {&changes.deletes(), 1}, environment_.threads).find(recent)) {
    if (row != diff::KeyIndex::absent) rows.add(row);
  }
  return rows;
}

/// Notes the deletes that the neighbour has `kept` or `awaited`, and returns the keys that it must doubt.
std::vector<diff::Entry> SharedPlace::meet(const Neighbour& neighbour, const Bitmap& overwritten, Bitmap& kept,
                                           Bitmap& awaited, Moves& moves) const {
  const diff::ChangeSet& changes = staged_.changes;
  const Bitmap inserts = neighbour.shares_values ? changes.all() & Bitmap::range(0, changes.first_update()) : Bitmap{};
  const diff::KeyIndex index(blobs_, neighbour.records, environment_.threads);
  std::vector<diff::Entry> doubted;
  diff::for_each_entry(
      blobs_, changes.segments, inserts | changes.delete_numbers(), [&](size_t number, const diff::Entry& entry) {
        const uint32_t position = index.find(entry);
        const bool is_delete = number >= changes.first_delete();
        if (position == diff::KeyIndex::absent) {
          if (is_delete && neighbour.owed.has_cleared(Op::insert, entry)) awaited.add(number);
          return;
        }
        const bool has_arrived =
            position < neighbour.arriving || neighbour.published.has(position - neighbour.arriving);
        bool differs = has_arrived;
        if (is_delete && !neighbour.unwanted.has(position)) {
          if (has_arrived && neighbour.shares_values && !kept.has(number) &&
              index.entry(position).digest != entry.digest)
            moves.positions[number] = position;
          (has_arrived ? kept : awaited).add(number);
          differs = has_arrived && neighbour.shares_values && !overwritten.has(number - changes.first_delete());
        }
        if (differs) doubted.push_back(entry);
      });
  return doubted;
}

Overlap SharedPlace::find_overlap(bool was_created) const {
  const diff::ChangeSet& changes = staged_.changes;
  Overlap overlap;
  if (changes.inserts().size + changes.deletes().size == 0 && !was_created) return overlap;
  const std::vector<store::BaselineRecord> others = neighbours();
  if (others.empty()) return overlap;
  const Bitmap overwritten = overwritten_deletes();
  Bitmap kept;
  Bitmap awaited;
  for (const store::BaselineRecord& record : others) {
    try {
      const Neighbour neighbour = read_neighbour(record);
      Moves moves;
      Overwrite overwrite{record, meet(neighbour, overwritten, kept, awaited, moves)};
      if (!moves.positions.empty()) overlap.moves.push_back({neighbour.records, std::move(moves.positions)});
      if (was_created) {
        const Bitmap lost = diff::live_positions(neighbour.records) & Bitmap::range(0, neighbour.arriving);
        diff::for_each_entry(blobs_, neighbour.records, lost,
                             [&](size_t, const diff::Entry& entry) { overwrite.keys.push_back(entry); });
      }
      if (!overwrite.keys.empty()) overlap.overwrites.push_back(std::move(overwrite));
    } catch (const store::Damaged&) {
      // A baseline that no load owns keeps no row, and abandoning it is the way out of damage without a backup.
      if (find_owner(environment_.catalog, record) != nullptr) throw;
    }
  }
  overlap.released = kept | awaited;
  overlap.unsettled = awaited - kept;
  return overlap;
}

bool SharedPlace::is_wanted(std::span<const Value> key) {
  if (wanted_.empty()) {
    std::vector<diff::KeyIndex> indexes;
    const auto add = [&](std::vector<diff::Segment> records, const Bitmap& unwanted) {
      diff::add_positions(records, &diff::Segment::dead, unwanted);
      indexes.emplace_back(blobs_, records, environment_.threads);
    };
    add(staged_.baseline.segments, diff::departing(staged_.changes));
    add({staged_.changes.inserts()}, {});
    for (const store::BaselineRecord& record : neighbours()) {
      if (find_owner(environment_.catalog, record) == nullptr) continue;
      const Neighbour neighbour = read_neighbour(record);
      add(neighbour.records, neighbour.unwanted);
    }
    wanted_ = std::move(indexes);
  }
  const diff::Entry entry = hasher_.hash_key(key);
  return std::ranges::any_of(wanted_,
                             [&](const diff::KeyIndex& index) { return index.find(entry) != diff::KeyIndex::absent; });
}

}  // namespace sluice::run
