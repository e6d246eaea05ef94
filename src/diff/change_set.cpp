#include "diff/change_set.h"

namespace sluice::diff {

ChangeCounts ChangeSet::count(const Bitmap& numbers) const {
  const Bitmap updated = numbers.slice(first_update(), first_delete());
  const size_t repeated_inserts = (updated & updates().unconfirmed).count();
  return {numbers.slice(0, first_update()).count() + repeated_inserts, updated.count() - repeated_inserts,
          numbers.slice(first_delete(), total_size(segments)).count()};
}

void ChangeSet::leave_out(const Bitmap& numbers) {
  if (numbers.empty()) return;
  add_positions(segments, &Segment::dead, numbers);
  fresh -= numbers;
  covers_baseline = false;
}

void ChangeSet::leave_unapproved(const Bitmap& numbers) {
  leave_out(numbers);
  unapproved |= numbers;
}

ChangeSet ChangeSet::unapproved_part() const {
  ChangeSet part = *this;
  for (Segment& segment : part.segments) segment.dead = {};
  part.leave_out(part.all() - unapproved);
  return part;
}

store::BlobId ChangeSet::save(store::Blobs& blobs) const {
  WireWriter wire;
  wire.number(layout.schema.size());
  for (const Column& column : layout.schema) {
    wire.text(column.name);
    wire.number(static_cast<uint64_t>(column.type));
    wire.number(column.sensitive ? 1 : 0);
    wire.text(column.native_type);
  }
  wire.array(layout.key);
  wire.texts(sensitive);
  for (const Segment& segment : segments) segment.write(wire);
  for (const Bitmap* positions : {&replaced, &removed, &lingering, &doubted, &fresh, &unapproved})
    wire.array(positions->words());
  for (const bool flag : {covers_baseline, stays_pending, keeps_owed, in_scope.has_value()}) wire.number(flag ? 1 : 0);
  if (in_scope) wire.number(*in_scope);
  for (const uint64_t number : {scope, nonce, static_cast<uint64_t>(reach)}) wire.number(number);
  wire.array(absences);
  return wire.save(blobs);
}

ChangeSet ChangeSet::load(const store::Blobs& blobs, store::BlobId manifest) {
  WireReader wire(blobs, manifest);
  ChangeSet set;
  for (uint64_t left = wire.number(); left > 0; --left) {
    set.layout.schema.add({wire.text(), static_cast<Type>(wire.number()), wire.number() != 0, wire.text()});
  }
  set.layout.key = wire.array<size_t>();
  set.sensitive = wire.texts();
  for (Segment& segment : set.segments) segment = Segment::read(wire);
  for (Bitmap* positions : {&set.replaced, &set.removed, &set.lingering, &set.doubted, &set.fresh, &set.unapproved})
    *positions = Bitmap(wire.array<uint64_t>());
  for (bool* flag : {&set.covers_baseline, &set.stays_pending, &set.keeps_owed}) *flag = wire.number() != 0;
  if (wire.number() != 0) set.in_scope = wire.number();
  for (uint64_t* number : {&set.scope, &set.nonce}) *number = wire.number();
  set.reach = static_cast<int64_t>(wire.number());
  set.absences = wire.array<Absence>();
  return set;
}

}  // namespace sluice::diff
