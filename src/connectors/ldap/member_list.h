#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/ldap/forms.h"

namespace sluice::connectors::ldap {

/// The members of one group, and the edits that add and remove single ones.
class MemberList {
 public:
  /// `group` was read with that attribute and its objectClass.
  MemberList(Attribute attribute, const Entry& group);

  [[nodiscard]] bool has(const std::string& member) const;

  /// None if it is so already. It takes them as done. A member in both lists stays.
  std::vector<Edit> change(const Values& joining, const Values& leaving);

 private:
  Attribute attribute_;
  /// It must have the empty name as a member, when it has no other.
  bool needs_placeholder_;
  /// Each as the server spells it, by its folded form.
  std::map<std::string, std::string> members_;
};

/// The attribute that entries of these classes cannot be without, if it lists members; or "".
std::string required_members(const Values& object_classes);

}  // namespace sluice::connectors::ldap
