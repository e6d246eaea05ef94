#include "run/shared_place.h"

#include <algorithm>

#include "diff/segment_reader.h"

namespace sluice::run {

std::vector<store::BaselineRecord> SharedPlace::neighbours() const {
  std::vector<store::BaselineRecord> others = environment_.store.get(store::baselines_at, own_.place);
  std::erase_if(others, [&](const store::BaselineRecord& other) {
    return other.id == own_.id || !environment_.catalog.has_load(other.job, other.load) ||
           diff::key_signature(other.key) != diff::key_signature(own_.key);
  });
  return others;
}

diff::KeyIndex SharedPlace::keys_of(const store::BaselineRecord& neighbour) const {
  const diff::ChangeSet pending =
      neighbour.pending == 0 ? diff::ChangeSet{} : diff::ChangeSet::load(blobs_, neighbour.pending);
  return {blobs_, diff::intended_records(diff::Baseline::load(blobs_, neighbour.manifest), pending),
          environment_.threads};
}

Bitmap SharedPlace::deletes_to_release() const {
  const diff::ChangeSet& changes = staged_.changes;
  Bitmap released;
  if (changes.deletes().size == 0) return released;
  for (const store::BaselineRecord& neighbour : neighbours()) {
    const diff::KeyIndex held = keys_of(neighbour);
    diff::for_each_entry(blobs_, changes.segments, changes.delete_numbers(),
                         [&](size_t number, const diff::Entry& entry) {
                           if (held.has(entry)) released.add(number);
                         });
  }
  return released;
}

bool SharedPlace::is_wanted(std::span<const Value> key) {
  if (wanted_.empty()) {
    std::vector<diff::KeyIndex> indexes;
    indexes.emplace_back(blobs_, diff::intended_records(staged_.baseline, staged_.changes), environment_.threads);
    for (const store::BaselineRecord& neighbour : neighbours()) indexes.push_back(keys_of(neighbour));
    wanted_ = std::move(indexes);
  }
  const diff::Entry entry = hasher_.hash_key(key);
  return std::ranges::any_of(wanted_, [&](const diff::KeyIndex& index) { return index.has(entry); });
}

}  // namespace sluice::run
