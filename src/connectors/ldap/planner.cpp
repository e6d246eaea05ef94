#include "connectors/ldap/planner.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "connectors/ldap/member_list.h"

namespace sluice::connectors::ldap {
namespace {

void append_edits(std::vector<Edit>& edits, std::vector<Edit> more) {
  std::ranges::move(more, std::back_inserter(edits));
}

/// Whether the entry should be as `before` says, so that only what differs from that is ours to change.
bool trusts_before(const EntryChange& change) { return change.before && !change.is_in_doubt; }

}  // namespace

Plan Planner::plan(const EntryChange& change, const Finder::Found& found) const {
  if (found.is_ambiguous) fail("several entries under {} have its key", mapping_.base().text());
  if (!found.entry) return change.op == Op::remove ? Plan() : create(change);
  const Entry& entry = *found.entry;
  const bool is_taken = has_wanted_key(entry, change.image.key);
  const bool is_ours = !is_taken && (found.has_id || is_own(change, entry));
  if (change.op == Op::remove) return is_ours ? retire(change, entry) : Plan();
  if (is_taken) fail("its entry belongs to another record, whose key the directory takes for the same");
  if (!is_ours) {
    fail(
        "an entry with its {} already exists, and may be another person's. If it is not, use `baseline = "
        "\"destination\"` or `existing = \"update\"`",
        join(mapping_.key_attributes()));
  }
  return update(change, entry);
}

/// Whether the entry has, in place of `own`, the key of a record that is to stay.
bool Planner::has_wanted_key(const Entry& entry, const Values& own) const {
  const std::vector<Values> keys = mapping_.keys_of(entry);
  if (std::ranges::count(keys, own) != 0) return false;
  return std::ranges::any_of(keys, [&](const Values& key) {
    Arena arena;
    std::vector<Value> cells;
    for (const std::string& part : key) cells.push_back(arena.copy(Kind::text, part));
    return request_.is_wanted(cells);
  });
}

/// Of an entry that has the record's key. That is proof, unless the key is a name that anyone could have been given.
bool Planner::is_own(const EntryChange& change, const Entry& entry) const {
  if (!mapping_.has_only_a_name() || settings_.existing == Existing::update) return true;
  if (accounts_.is_off(entry) || holds_all(entry, change.image)) return true;
  // The entry that it had has gone.
  if (!change.id.empty()) return change.before && holds_all(entry, *change.before);
  // It was adopted.
  if (change.op == Op::update || (change.op == Op::remove && !change.is_in_doubt)) return true;
  // An earlier attempt may have added it, with the values of that day.
  const std::string creator = entry.first("creatorsName");
  return change.is_in_doubt && (creator.empty() || Dn::parse(creator) == Dn::parse(directory_.server().bind_dn));
}

bool Planner::holds_all(const Entry& entry, const Image& image) const {
  for (size_t index = 0; index < image.values.size(); ++index) {
    const Field& field = mapping_.fields()[index];
    if (field.is_password || names_attribute(mapping_.key_attributes(), field.name)) continue;
    if (!field.agrees(image.values[index], entry.values(field.name))) return false;
  }
  return Dn(entry.dn) == image.dn;
}

Plan Planner::create(const EntryChange& change) const {
  Request add{.kind = Request::Kind::add, .dn = change.image.dn.text(), .edits = change.first_values};
  add.edits.push_back({Edit::Kind::add, "objectClass", settings_.object_classes});
  for (size_t index = 0; index < change.image.values.size(); ++index)
    add.edits.push_back({Edit::Kind::add, mapping_.fields()[index].name, change.image.values[index]});
  std::erase_if(add.edits, [](const Edit& edit) { return edit.values.empty(); });

  const std::string members = required_members(settings_.object_classes);
  if (!members.empty() && !touches(add.edits, members)) add.edits.push_back({Edit::Kind::add, members, {""}});
  if (directory_.is_active_directory() && names_attribute(settings_.object_classes, "user"))
    complete_windows_user(add.edits);
  encode_windows_passwords(add.edits);
  return {.write = std::move(add)};
}

Plan Planner::update(const EntryChange& change, const Entry& entry) const {
  Plan plan;
  const Dn held(entry.dn);
  const Dn& wanted = change.image.dn;
  const bool may_move = !trusts_before(change) || change.before->dn.text() != wanted.text();
  if (may_move && (held != wanted || held.naming() != wanted.naming())) {
    plan.rename = renaming(held, wanted);
    plan.rename_back = renaming(wanted, held);
  }

  std::vector<Edit> edits = edits_for(change, entry);
  if (change.op == Op::insert || change.is_in_doubt) {
    for (Edit& edit : accounts_.turn_on(entry)) {
      if (!touches(edits, edit.attribute)) edits.push_back(std::move(edit));
    }
  }
  check_lock_stays(entry, edits);
  encode_windows_passwords(edits);
  if (!edits.empty())
    plan.write = {.kind = Request::Kind::modify, .dn = plan.rename ? wanted.text() : entry.dn, .edits = edits};
  return plan;
}

std::vector<Edit> Planner::edits_for(const EntryChange& change, const Entry& entry) const {
  std::vector<Edit> edits;
  for (size_t index = 0; index < change.image.values.size(); ++index) {
    const Field& field = mapping_.fields()[index];
    const Values& values = change.image.values[index];
    if (trusts_before(change) && change.before->values[index] == values) continue;
    // There, only renaming changes it.
    if (directory_.is_active_directory() && change.image.dn.is_named_by(field.name)) continue;
    if (field.holds_members) {
      append_edits(edits,
                   MemberList(field, entry).change(values, change.before ? change.before->values[index] : Values()));
    } else if (field.is_password ? !values.empty() : !field.agrees(values, entry.values(field.name))) {
      edits.push_back({Edit::Kind::replace, field.name, values});
    }
  }
  return edits;
}

Plan Planner::retire(const EntryChange& change, const Entry& entry) const {
  if (settings_.on_delete == OnDelete::remove) return {.write = Request{.kind = Request::Kind::remove, .dn = entry.dn}};
  Request request{.kind = Request::Kind::modify, .dn = entry.dn};
  for (size_t index = 0; index < change.image.values.size(); ++index) {
    const Field& field = mapping_.fields()[index];
    if (field.holds_members)
      append_edits(request.edits, MemberList(field, entry).change({}, change.image.values[index]));
  }
  if (std::ranges::none_of(mapping_.fields(), &Field::holds_members)) request = accounts_.turn_off(entry);
  return request.edits.empty() ? Plan() : Plan{.write = std::move(request)};
}

Request Planner::renaming(const Dn& from, const Dn& to) const {
  return {.kind = Request::Kind::rename,
          .dn = from.text(),
          .new_rdn = to.rdn(),
          .new_parent = from.folded_parent() == to.folded_parent() ? "" : to.parent(),
          // An attribute that no longer names the entry may still be required of it.
          .drops_old_rdn = directory_.is_active_directory() || to.is_named_by(from.naming().at(0).first)};
}

}  // namespace sluice::connectors::ldap
