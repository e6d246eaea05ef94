#include "diff/baseline.h"

#include <algorithm>

#include "diff/key_index.h"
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

/// A full extract brings them up again by itself.
Bitmap kept_unapproved(const ChangeSet& changes) { return changes.stays_pending ? changes.unapproved : Bitmap{}; }

std::vector<Segment> find_owed(const ChangeSet& changes, const Outcomes& outcomes) {
  std::vector<Segment> owed;
  const Bitmap unapproved = kept_unapproved(changes);
  size_t end = 0;
  for (const Segment& segment : changes.segments) {
    const size_t first = std::exchange(end, end + segment.size);
    Bitmap dead = (segment.dead - unapproved.slice(first, end)) | outcomes.accepted.slice(first, end);
    if (dead.count() == segment.size) continue;
    owed.push_back({.columns = segment.columns,
                    .op = segment.op,
                    .entries = segment.entries,
                    .rows = segment.rows,
                    .pages = segment.pages,
                    .size = segment.size,
                    .dead = std::move(dead)});
  }
  return owed;
}

/// An update that is in doubt leaves the old row in the baseline, which must take any id that came back.
void keep_ids_in_doubt(std::span<Segment> segments, const ChangeSet& changes, const Outcomes& outcomes) {
  if (outcomes.ids.empty() || outcomes.unknown.empty()) return;
  size_t number = changes.first_update();
  changes.replaced.for_each([&](size_t position) {
    const auto id = outcomes.ids.find(number++);
    if (id == outcomes.ids.end() || !outcomes.unknown.has(id->first)) return;
    const auto [segment, row] = locate_position(segments, position);
    segments[&segment - segments.data()].ids[row] = id->second;
  });
}

std::vector<Absence> absences_left(const store::Blobs& blobs, const ChangeSet& changes, const Outcomes& outcomes) {
  std::vector<Absence> left = changes.absences;
  if (left.empty()) return left;
  std::vector<Absence> deleted;
  for_each_entry(blobs, changes.segments, changes.delete_numbers() & outcomes.accepted,
                 [&](size_t, const Entry& entry) { deleted.push_back({entry}); });
  std::ranges::sort(deleted, {}, &Absence::key);
  std::erase_if(left, [&](const Absence& absence) {
    return std::ranges::binary_search(deleted, absence.key(), {}, &Absence::key);
  });
  return left;
}

}  // namespace

size_t Baseline::records() const { return total_live(segments); }

bool Baseline::has_cleared(Op op, const Entry& entry) const {
  return std::ranges::binary_search(cleared, any_change(op, entry)) ||
         (op == Op::update && std::ranges::binary_search(cleared, exact_update(entry)));
}

bool Baseline::is_unapproved(const Entry& entry) const {
  return std::ranges::binary_search(unapproved, entry.key_high);
}

store::BlobId Baseline::save(store::Blobs& blobs) const {
  WireWriter wire;
  for (const std::vector<Segment>* list : {&segments, &owed}) {
    wire.number(list->size());
    for (const Segment& segment : *list) segment.write(wire);
  }
  wire.array(cleared);
  wire.array(attempts);
  wire.texts(sensitive);
  wire.array(absences);
  wire.array(unapproved);
  return wire.save(blobs);
}

Baseline Baseline::load(const store::Blobs& blobs, store::BlobId manifest) {
  Baseline baseline;
  if (manifest == 0) return baseline;
  WireReader wire(blobs, manifest);
  for (std::vector<Segment>* list : {&baseline.segments, &baseline.owed}) {
    for (uint64_t left = wire.number(); left > 0; --left) list->push_back(Segment::read(wire));
  }
  baseline.cleared = wire.array<uint64_t>();
  baseline.attempts = wire.array<Attempt>();
  baseline.sensitive = wire.texts();
  baseline.absences = wire.array<Absence>();
  baseline.unapproved = wire.array<uint64_t>();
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
                    choose(changes.removed, deletes(outcomes.unknown)) | changes.lingering | changes.doubted);
  add_positions(segments, &Segment::lingering, changes.lingering);
  keep_ids_in_doubt(segments, changes, outcomes);

  segments.push_back(take_over(changes.updates(), updates(outcomes.accepted), outcomes, changes.first_update()));
  segments.push_back(take_over(changes.inserts(),
                               (outcomes.accepted | outcomes.unknown).slice(0, changes.first_update()), outcomes, 0));
  forget_dead(segments);
  if (!changes.keeps_owed) {
    baseline.cleared = fingerprint_missing(blobs, changes, outcomes);
    baseline.owed = find_owed(changes, outcomes);
    baseline.unapproved.clear();
    for_each_entry(blobs, changes.segments, kept_unapproved(changes),
                   [&](size_t, const Entry& entry) { baseline.unapproved.push_back(entry.key_high); });
    std::ranges::sort(baseline.unapproved);
  }
  baseline.absences = absences_left(blobs, changes, outcomes);
  baseline.attempts = open_attempts(blobs, baseline.attempts, changes, outcomes);
  if (changes.covers_baseline && baseline.cleared.empty() && changes.lingering.empty()) baseline.sensitive.clear();
  for (const std::string& column : changes.sensitive) {
    if (!names_column(baseline.sensitive, column)) baseline.sensitive.push_back(column);
  }
  return baseline;
}

Bitmap departing(const ChangeSet& changes) {
  return (changes.removed - choose(changes.removed, changes.deletes().dead)) | changes.lingering;
}

Bitmap updating(const ChangeSet& changes) {
  return changes.replaced - choose(changes.replaced, changes.updates().dead);
}

Baseline start_over(const store::Blobs& blobs, Baseline old, unsigned threads) {
  Baseline next{.owed = std::move(old.owed), .sensitive = std::move(old.sensitive)};
  for (Segment& segment : old.segments) {
    segment.dead |= segment.lingering;
    next.owed.push_back(std::move(segment));
  }
  Bitmap outdated;
  const KeyIndex index(blobs, next.owed, threads,
                       [&](const KeyIndex&, uint32_t, uint32_t later) { outdated.add(later); });
  for (const Absence& absence : old.absences) {
    if (const uint32_t position = index.find(absence.entry); position != KeyIndex::absent) outdated.add(position);
  }
  add_positions(next.owed, &Segment::dead, outdated);
  return next;
}

}  // namespace sluice::diff
