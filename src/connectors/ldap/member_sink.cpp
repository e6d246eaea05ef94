#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/text.h"
#include "connectors/ldap/directory.h"
#include "connectors/ldap/member_list.h"
#include "connectors/ldap/memberships.h"

namespace sluice::connectors::ldap {
namespace {

/// A record's id is that of its group and that of its member, with a space between. So either can be found after it
/// has been renamed.
class MemberSink final : public Sink {
 public:
  MemberSink(const Load& load, const LoadRequest& request)
      : check_lease_(request.check_lease),
        mapping_(load, request.layout),
        directory_(load.server.resolve(), request.run.oversight.stop) {
    directory_.check_attributes(Values{mapping_.attribute().name});
    directory_.require(mapping_.base());
  }

  Delivery upsert(const Changes& changes) override {
    return [this, &changes] {
      verdicts_.assign(changes.size(), {.outcome = Outcome::accepted});
      groups_.clear();
      // No record leaves its old group unless it has joined the new one.
      std::map<Group*, std::vector<Move>> moves;
      for (uint32_t row = 0; row < changes.size(); ++row) {
        verdicts_[row].row = row;
        if (changes.ops[row] != Op::remove) plan_joining(changes, row, moves);
      }
      send(std::exchange(moves, {}));
      for (uint32_t row = 0; row < changes.size(); ++row) {
        if (changes.ops[row] != Op::insert && verdicts_[row].outcome == Outcome::accepted)
          plan_leaving(changes, row, moves);
      }
      send(moves);
      return std::move(verdicts_);
    };
  }

  Delivery remove(const Changes& changes) override { return upsert(changes); }
  void commit() override {}

 private:
  struct Known {
    std::string dn;
    std::string id;
  };

  struct Group {
    Known entry;
    /// As it was before this delivery, and as it is.
    MemberList found;
    MemberList members;
  };

  struct Move {
    uint32_t row;
    Values joining;
    Values leaving;
  };

  static Values ids_of(const Changes& changes, uint32_t row) {
    Values ids = changes.ids.empty() ? Values() : split(changes.ids[row], ' ');
    ids.resize(2);
    return ids;
  }

  /// The entry that is at `dn` now.
  const std::optional<Known>& look_at(const std::string& dn, const std::string& filter = any_entry) {
    const auto [known, is_new] = seen_.try_emplace({dn, filter});
    if (!is_new) return known->second;
    if (const auto entry = directory_.read(dn, {directory_.id_attribute()}, filter))
      known->second = {entry->dn, directory_.id_of(*entry)};
    return known->second;
  }

  /// The entry that was at `dn` when it had `id`, wherever it is now.
  std::optional<Known> follow(const std::string& dn, const std::string& id) {
    const std::optional<Known>& there = look_at(dn);
    if (id.empty() || (there && there->id == id)) return there;
    const auto [known, is_new] = seen_.try_emplace({"", id});
    if (!is_new) return known->second;
    if (const auto entry = directory_.find_by_id(id, mapping_.base(), {})) known->second = {entry->dn, id};
    return known->second;
  }

  Group* group_of(const std::optional<Known>& known) {
    if (!known) return nullptr;
    if (const auto found = groups_.find(known->dn); found != groups_.end()) return &found->second;
    const auto entry = directory_.read(known->dn, {mapping_.attribute().name, "objectClass"});
    if (!entry) return nullptr;
    const MemberList members(mapping_.attribute(), *entry);
    return &groups_.emplace(known->dn, Group{*known, members, members}).first->second;
  }

  [[nodiscard]] bool has_entries_as_members() const { return mapping_.attribute().form == Form::dn; }

  [[nodiscard]] std::pair<std::string, std::string> pair_of(const Group& group, const std::string& member) const {
    return {group.entry.dn, fold_member(member, mapping_.attribute().form)};
  }

  void reject(uint32_t row, std::string reason) { verdicts_[row] = {row, Outcome::rejected, std::move(reason)}; }

  void plan_joining(const Changes& changes, uint32_t row, std::map<Group*, std::vector<Move>>& moves) {
    Membership wanted;
    try {
      wanted = mapping_.membership(changes.after, row);
    } catch (const Error& error) {
      return reject(row, error.what());
    }
    Group* group = group_of(look_at(wanted.group.text()));
    if (group == nullptr) return reject(row, "its group does not exist");
    std::string member_id;
    if (has_entries_as_members()) {
      const std::optional<Known>& member = look_at(wanted.member, wanted.filter);
      if (!member)
        return reject(
            row, look_at(wanted.member) ? "its member does not match `member_filter`" : "its member does not exist");
      member_id = member->id;
    }
    verdicts_[row].id = group->entry.id + ' ' + member_id;
    joined_.insert(pair_of(*group, wanted.member));
    moves[group].push_back({.row = row, .joining = {wanted.member}});
  }

  void plan_leaving(const Changes& changes, uint32_t row, std::map<Group*, std::vector<Move>>& moves) {
    const std::optional<Membership> old = mapping_.try_membership(changes.before, row);
    if (!old) return;
    const Values ids = ids_of(changes, row);
    const std::optional<Known> followed = follow(old->group.text(), ids[0]);
    Group* group = group_of(followed ? followed : look_at(old->group.text()));
    if (group == nullptr) return;
    Values names = names_in_group(*group, *old, ids[1]);
    std::erase_if(names, [&](const std::string& name) { return joined_.contains(pair_of(*group, name)); });
    moves[group].push_back({.row = row, .leaving = std::move(names)});
  }

  /// A server may or may not have changed the group when the member was renamed or deleted.
  Values names_in_group(const Group& group, const Membership& old, const std::string& id) {
    if (!has_entries_as_members()) return {old.member};
    const bool is_occupied = look_at(old.member).has_value();
    if (id.empty()) return is_occupied && !look_at(old.member, old.filter) ? Values() : Values{old.member};
    const std::optional<Known> member = follow(old.member, id);
    if (!member) return {old.member};
    return is_occupied && group.found.has(member->dn) ? Values{member->dn} : Values{member->dn, old.member};
  }

  void send(const std::map<Group*, std::vector<Move>>& moves) {
    for (const auto& [group, list] : moves) send(*group, list);
  }

  /// All at once or, if that is refused, each half by itself.
  void send(Group& group, std::span<const Move> moves) {
    Values joining;
    Values leaving;
    for (const Move& move : moves) {
      joining.insert(joining.end(), move.joining.begin(), move.joining.end());
      leaving.insert(leaving.end(), move.leaving.begin(), move.leaving.end());
    }
    MemberList changed = group.members;
    const Request request{
        .kind = Request::Kind::modify, .dn = group.entry.dn, .edits = changed.change(joining, leaving)};
    if (request.edits.empty()) return;
    check_lease_();
    const Reply reply = std::move(directory_.exchange({&request, 1})[0]);
    if (reply.succeeded()) {
      group.members = std::move(changed);
    } else if (moves.size() > 1) {
      send(group, moves.first(moves.size() / 2));
      send(group, moves.subspan(moves.size() / 2));
    } else {
      // An update that cannot leave its old group has joined the new one all the same.
      const bool is_half_done = !leaving.empty() && !verdicts_[moves[0].row].id.empty();
      reject(moves[0].row, reply.complaint);
      if (is_half_done) verdicts_[moves[0].row].outcome = Outcome::unknown;
    }
  }

  const std::function<void()> check_lease_;
  const MemberMapping mapping_;
  Directory directory_;
  /// By DN and filter, or by id.
  std::map<std::pair<std::string, std::string>, std::optional<Known>> seen_;
  /// The groups and members that this load has just asked for, which no other record may take out.
  std::set<std::pair<std::string, std::string>> joined_;
  /// These two are of the delivery in progress.
  std::map<std::string, Group> groups_;
  std::vector<Verdict> verdicts_;
};

}  // namespace

std::unique_ptr<Sink> open_member_sink(const Load& load, const LoadRequest& request) {
  return std::make_unique<MemberSink>(load, request);
}

}  // namespace sluice::connectors::ldap
