#include <algorithm>

#include "base/text.h"
#include "diff/differ.h"
#include "diff/old_values.h"
#include "diff/segment_reader.h"

/// What a Differ does once the extract has ended.
namespace sluice::diff {

ChangeSet Differ::finish() {
  duplicates_.decide();
  if (owed_) add_owed();

  const Segments known = baseline_.segments;
  const Bitmap covered = spoken_for(known);
  std::vector<Absence> absences;
  Bitmap gone = unseen_among(covered) | find_still_absent(absences);
  if (has_spared_keyless_) withheld_ = std::exchange(gone, {}).count();
  gone |= find_deleted();
  const Bitmap repeated = unseen_among(in_doubt_ - covered - gone - positions_in(known, &Segment::lingering));
  add_stored(known, repeated);

  ChangeSet changes{.layout = layout_, .stays_pending = options_.leaves_pending(), .absences = std::move(absences)};
  changes.layout.schema.mark_sensitive(baseline_.sensitive);
  for (const Column& column : has_stored_ ? changes.layout.schema : layout_.schema) {
    if (column.sensitive) changes.sensitive.push_back(column.name);
  }
  changes.covers_baseline = covered.count() == baseline_.records() && spared_.empty() && withheld_ == 0;
  if (options_.scope) changes.in_scope = (changes.scoped = covered).count();
  changes.segments[0] = inserts_.finish();
  (options_.ignore_deletes ? changes.lingering : changes.removed) = std::move(gone);

  updates_->finish();
  pair_with_old_values({blobs_, baseline_, *index_, hasher_.codec(), in_doubt_, options_.threads}, *updates_, updated_,
                       duplicates_, changes);
  changes.doubted = in_doubt_ - changes.replaced - changes.removed;
  // The new keys are checked last, so that their index and the baseline's are never in memory together.
  updates_.reset();
  index_->put_by();
  index_.reset();
  blobs_.flush();
  finish_inserts(changes);
  return changes;
}

/// The rows whose absence from the extract means that they are gone.
Bitmap Differ::spoken_for(Segments segments) const {
  if (options_.coverage != Coverage::full) return {};
  return options_.scope ? options_.scope(segments) : live_positions(segments);
}

Bitmap Differ::unseen_among(const Bitmap& positions) const {
  Bitmap unseen;
  positions.for_each([&](size_t position) {
    if (index_->entry(position).line == no_line) unseen.add(position);
  });
  return unseen - spared_ - updated_;
}

void Differ::add_owed() {
  const Segments owed = baseline_.owed;
  Bitmap upserts;
  std::vector<Entry> deletes;
  (live_positions(owed) - spoken_for(owed)).for_each([&](size_t position) {
    const Entry& entry = owed_->entry(position);
    if (entry.line != no_line) return;
    locate_position(owed, position).first.op == Op::remove ? deletes.push_back(entry) : upserts.add(position);
  });
  owed_.reset();
  for (const uint32_t position : index_->find(deletes)) {
    if (position != KeyIndex::absent) deletions_.emplace_back(position, no_line);
  }
  add_stored(owed, upserts);
}

/// Compares stored rows as if the extract had them. They are hashed anew, as the load's columns may have changed.
void Differ::add_stored(Segments segments, const Bitmap& wanted) {
  const std::vector<Stretch> pages = find_stretches(segments, wanted, 1);
  if (pages.empty()) return;
  has_stored_ = true;
  run_ordered(options_.threads, pages.size(), [&](size_t index) {
    Finish finish;
    read_rows(blobs_, pages[index], wanted, hasher_.codec(), [&](const StoredRows& found) {
      Batch records = hasher_.codec().decode(found.rows);
      records.lines.assign(records.rows(), no_line);
      Hasher::Hashed hashed = hasher_.hash(records);
      refuse_to_blank(*pages[index].segment, records, hashed.entries);
      finish = match(records, std::move(hashed));
    });
    return finish;
  });
}

/// A stored row has NULL in a column that the load has gained since, where the destination may have a value.
void Differ::refuse_to_blank(const Segment& origin, const Batch& records, std::span<const Entry> entries) const {
  // What is only pending must go as it is: to fail would hold back the feed that could mend it.
  if (!options_.resend || options_.replaces_whole) return;
  for (const std::string& column : hasher_.codec().columns()) {
    if (std::ranges::binary_search(origin.columns, column)) continue;
    const std::vector<uint32_t> positions = index_->find(entries);
    const auto held = std::ranges::find_if(positions, [](uint32_t position) { return position != KeyIndex::absent; });
    if (held == positions.end()) return;
    fail(
        "a resync would write NULL into {} for the records that have not come since the load gained that column, such "
        "as "
        "{}. Have the source send them again, or take the column out for the resync.",
        quoted_value(column), describe_key(layout_, records, static_cast<size_t>(held - positions.begin())));
  }
}

Bitmap Differ::find_deleted() {
  Bitmap deleted;
  for (const auto& [position, line] : deletions_) {
    if (duplicates_.is_dropped(line)) continue;
    deleted.add(position);
    // The change takes this entry, and must name the line that won.
    index_->entry(position).line = line;
  }
  return deleted;
}

/// The positions of the baseline's absences that have not come back, which it also adds to `absences`.
Bitmap Differ::find_still_absent(std::vector<Absence>& absences) const {
  if (baseline_.absences.empty()) return {};
  std::vector<Entry> keys;
  keys.reserve(baseline_.absences.size());
  for (const Absence& absence : baseline_.absences) keys.push_back(absence.entry);
  const std::vector<uint32_t> positions = index_->find(keys);

  Bitmap known;
  for (const uint32_t position : positions) {
    if (position != KeyIndex::absent) known.add(position);
  }
  Bitmap missing = unseen_among(known);
  for (const auto& [position, line] : deletions_) {
    if (known.has(position) && !duplicates_.is_dropped(line)) missing.add(position);
  }
  for (size_t i = 0; i < positions.size(); ++i) {
    if (missing.has(positions[i])) absences.push_back(baseline_.absences[i]);
  }
  return missing;
}

void Differ::finish_inserts(ChangeSet& changes) {
  Segment& inserts = changes.segments[0];
  const KeyIndex index(blobs_, {&inserts, 1}, options_.threads,
                       [&](const KeyIndex& keys, uint32_t earlier, uint32_t later) {
                         clash_with_insert(inserts, {earlier, keys.entry(earlier).line, keys.entry(later).line});
                       });
  meet_stray_deletes(inserts, index);
  duplicates_.decide();

  changes.fresh |= Bitmap::range(0, inserts.size);
  if (duplicates_.dropped().empty() && baseline_.cleared.empty() && !has_stored_) return;
  for (size_t row = 0; row < inserts.size; ++row) {
    const Entry& entry = index.entry(row);
    if (duplicates_.is_dropped(entry.line)) inserts.dead.add(row);
    if (inserts.dead.has(row) || (entry.line == no_line && !baseline_.is_unapproved(entry)) ||
        baseline_.has_cleared(Op::insert, entry))
      changes.fresh.remove(row);
  }
}

void Differ::meet_stray_deletes(const Segment& inserts, const KeyIndex& index) {
  std::optional<Entry> previous;
  for (stray_deletes_.finish(); !stray_deletes_.done(); stray_deletes_.advance()) {
    const auto entry = plain_at<Entry>(stray_deletes_.key().data());
    if (const uint32_t row = index.find(entry); row != KeyIndex::absent) {
      clash_with_insert(inserts, {row, index.entry(row).line, entry.line});
    } else if (options_.on_duplicate == OnDuplicate::fail && previous && previous->same_key(entry)) {
      fail_repeated("its key", entry.line, previous->line);
    }
    previous = entry;
  }
}

/// The clash's group is the row of the first insert that has the key.
void Differ::clash_with_insert(const Segment& inserts, const Duplicates::Clash& clash) {
  if (options_.on_duplicate != OnDuplicate::fail) return duplicates_.add(clash);
  const Bitmap wanted = Bitmap::range(clash.group, clash.group + 1);
  read_rows(blobs_, find_stretches({&inserts, 1}, wanted).front(), wanted, hasher_.codec(),
            [&](const StoredRows& found) {
              fail_repeated(describe_key(layout_, hasher_.codec().decode(found.rows), 0), clash.line, clash.other_line);
            });
}

}  // namespace sluice::diff
