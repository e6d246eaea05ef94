#include "connectors/ldap/member_list.h"

#include <set>
#include <utility>

namespace sluice::connectors::ldap {

std::string required_members(const Values& object_classes) {
  if (names_attribute(object_classes, "groupOfNames")) return "member";
  return names_attribute(object_classes, "groupOfUniqueNames") ? "uniquemember" : "";
}

MemberList::MemberList(Attribute attribute, const Entry& group)
    : attribute_(std::move(attribute)),
      needs_placeholder_(required_members(group.values("objectClass")) == fold_attribute(attribute_.name)) {
  for (const std::string& member : group.values(attribute_.name))
    members_[fold_member(member, attribute_.form)] = member;
}

bool MemberList::has(const std::string& member) const {
  return members_.contains(fold_member(member, attribute_.form));
}

std::vector<Edit> MemberList::change(const Values& joining, const Values& leaving) {
  Edit added{Edit::Kind::add, attribute_.name};
  Edit removed{Edit::Kind::remove, attribute_.name};
  std::set<std::string> staying;
  for (const std::string& member : joining) {
    const std::string& folded = *staying.insert(fold_member(member, attribute_.form)).first;
    if (members_.emplace(folded, member).second) added.values.push_back(member);
  }
  for (const std::string& member : leaving) {
    const auto found = members_.find(fold_member(member, attribute_.form));
    if (found == members_.end() || staying.contains(found->first)) continue;
    removed.values.push_back(found->second);
    members_.erase(found);
  }
  if (!added.values.empty() && members_.erase("") != 0) removed.values.emplace_back();
  if (needs_placeholder_ && members_.empty() && !removed.values.empty()) added.values.push_back(members_[""]);

  std::vector<Edit> edits;
  if (!added.values.empty()) edits.push_back(std::move(added));
  if (!removed.values.empty()) edits.push_back(std::move(removed));
  return edits;
}

}  // namespace sluice::connectors::ldap
