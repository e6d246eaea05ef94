#include "run/shared_place.h"

#include <algorithm>

#include "diff/segment_reader.h"

namespace sluice::run {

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
    return other.id == own_.id || !environment_.catalog.has_load(other.job, other.load) ||
           diff::key_signature(other.key) != diff::key_signature(own_.key);
  });
  return others;
}

std::vector<diff::Segment> SharedPlace::records_of(const store::BaselineRecord& neighbour) const {
  const diff::ChangeSet pending =
      neighbour.pending == 0 ? diff::ChangeSet{} : diff::ChangeSet::load(blobs_, neighbour.pending);
  return diff::intended_records(diff::Baseline::load(blobs_, neighbour.manifest), pending);
}

bool SharedPlace::shares_values(diff::Segments records) const {
  return std::ranges::any_of(records, [&](const diff::Segment& segment) {
    std::vector<std::string> shared;
    std::ranges::set_intersection(segment.columns, hasher_.codec().columns(), std::back_inserter(shared));
    return shared.size() > own_.key.size();
  });
}

Overlap SharedPlace::find_overlap() const {
  const diff::ChangeSet& changes = staged_.changes;
  const Bitmap comings_and_goings = changes.all() - Bitmap::range(changes.first_update(), changes.first_delete());
  Overlap overlap;
  if (comings_and_goings.empty()) return overlap;
  for (const store::BaselineRecord& neighbour : neighbours()) {
    const std::vector<diff::Segment> records = records_of(neighbour);
    const diff::KeyIndex held(blobs_, records, environment_.threads);
    const bool overwrites = neighbour.job != own_.job && shares_values(records);
    Overwrite overwrite{neighbour};
    diff::for_each_entry(blobs_, changes.segments, overwrites ? comings_and_goings : changes.delete_numbers(),
                         [&](size_t number, const diff::Entry& entry) {
                           if (!held.has(entry)) return;
                           number < changes.first_delete() ? overwrite.keys.push_back(entry)
                                                           : overlap.released.add(number);
                         });
    if (!overwrite.keys.empty()) overlap.overwrites.push_back(std::move(overwrite));
  }
  return overlap;
}

bool SharedPlace::is_wanted(std::span<const Value> key) {
  if (wanted_.empty()) {
    std::vector<diff::KeyIndex> indexes;
    indexes.emplace_back(blobs_, diff::intended_records(staged_.baseline, staged_.changes), environment_.threads);
    for (const store::BaselineRecord& neighbour : neighbours())
      indexes.emplace_back(blobs_, records_of(neighbour), environment_.threads);
    wanted_ = std::move(indexes);
  }
  const diff::Entry entry = hasher_.hash_key(key);
  return std::ranges::any_of(wanted_, [&](const diff::KeyIndex& index) { return index.has(entry); });
}

}  // namespace sluice::run
