#include "diff/baseline.h"

#include <algorithm>

#include "diff/segment_reader.h"

namespace sluice::diff {
namespace {

/// Stands for any change of this kind to the record.
uint64_t any_change(Op op, const Entry& entry) { return entry.key_high + static_cast<uint64_t>(op); }

/// Stands for an update to exactly these values.
uint64_t exact_update(const Entry& entry) { return entry.key_high ^ entry.digest; }

/// An update that was merely not delivered stays cleared only as it was, or a bad feed could follow it in.
/// One that was refused is expected to come back mended.
std::vector<uint64_t> fingerprint_missing(const store::Blobs& blobs, const ChangeSet& changes,
                                          const Outcomes& outcomes) {
  std::vector<uint64_t> fingerprints;
  for_each_entry(blobs, changes.segments, changes.all() - outcomes.accepted, [&](size_t number, const Entry& entry) {
    if (number >= changes.first_delete()) {
      fingerprints.push_back(any_change(Op::remove, entry));
    } else if (number >= changes.first_update()) {
      fingerprints.push_back(outcomes.rejected.has(number) ? any_change(Op::update, entry) : exact_update(entry));
    } else if (!outcomes.unknown.has(number)) {
      fingerprints.push_back(any_change(Op::insert, entry));
    }
  });
  std::ranges::sort(fingerprints);
  return fingerprints;
}

/// The n-th members of `positions`, for each n in `chosen`.
Bitmap choose(const Bitmap& positions, const Bitmap& chosen) {
  Bitmap kept;
  size_t n = 0;
  positions.for_each([&](size_t position) {
    if (chosen.has(n++)) kept.add(position);
  });
  return kept;
}

/// A change set's segment as part of a baseline, with only the `kept` rows alive.
Segment take_over(Segment segment, const Bitmap& kept, const Outcomes& outcomes, size_t first) {
  segment.op = Op::insert;
  segment.old_rows = 0;
  segment.dead = Bitmap::range(0, segment.size) - kept;
  segment.in_doubt = segment.unconfirmed = kept - outcomes.accepted.slice(first, first + segment.size);
  for (auto id = outcomes.ids.lower_bound(first); id != outcomes.ids.lower_bound(first + segment.size); ++id) {
    segment.ids[id->first - first] = id->second;
  }
  return segment;
}

}  // namespace

size_t Baseline::records() const {
  size_t live = 0;
  for (const Segment& segment : segments) live += segment.live();
  return live;
}

bool Baseline::has_cleared(Op op, const Entry& entry) const {
  return std::ranges::binary_search(cleared, any_change(op, entry)) ||
         (op == Op::update && std::ranges::binary_search(cleared, exact_update(entry)));
}

store::BlobId Baseline::save(store::Blobs& blobs) const {
  WireWriter wire;
  wire.number(segments.size());
  for (const Segment& segment : segments) segment.write(wire);
  wire.array(cleared);
  wire.texts(sensitive);
  return wire.save(blobs);
}

Baseline Baseline::load(const store::Blobs& blobs, store::BlobId manifest) {
  Baseline baseline;
  if (manifest == 0) return baseline;
  WireReader wire(blobs, manifest);
  for (uint64_t left = wire.number(); left > 0; --left) baseline.segments.push_back(Segment::read(wire));
  baseline.cleared = wire.array<uint64_t>();
  baseline.sensitive = wire.texts();
  return baseline;
}

Baseline advance(const store::Blobs& blobs, Baseline baseline, const ChangeSet& changes, const Outcomes& outcomes) {
  const auto updates = [&](const Bitmap& numbers) {
    return numbers.slice(changes.first_update(), changes.first_delete());
  };
  const auto deletes = [&](const Bitmap& numbers) {
    return numbers.slice(changes.first_delete(), total_size(changes.segments));
  };

  std::vector<Segment>& segments = baseline.segments;
  add_positions(
      segments, &Segment::dead,
      choose(changes.replaced, updates(outcomes.accepted)) | choose(changes.removed, deletes(outcomes.accepted)));
  // A lingering record is in doubt so that it is sent again if it returns: another spelling may have taken its row.
  add_positions(segments, &Segment::in_doubt,
                choose(changes.replaced, updates(outcomes.unknown) | changes.updates().in_doubt) |
                    choose(changes.removed, deletes(outcomes.unknown)) | changes.lingering);
  for (Segment& segment : segments) {
    segment.in_doubt -= segment.dead;
    segment.unconfirmed -= segment.dead;
  }

  segments.push_back(take_over(changes.updates(), updates(outcomes.accepted), outcomes, changes.first_update()));
  segments.push_back(take_over(changes.inserts(),
                               (outcomes.accepted | outcomes.unknown).slice(0, changes.first_update()), outcomes, 0));
  std::erase_if(segments, [](const Segment& segment) { return segment.live() == 0; });
  baseline.cleared = fingerprint_missing(blobs, changes, outcomes);
  if (baseline.cleared.empty() && changes.lingering.empty()) baseline.sensitive.clear();
  for (const std::string& column : changes.sensitive) {
    if (!names_column(baseline.sensitive, column)) baseline.sensitive.push_back(column);
  }
  return baseline;
}

}  // namespace sluice::diff
