#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/agent.h"
#include "connectors/ldap/field.h"
#include "connectors/ldap/load_settings.h"

/// A load whose records are the members of groups.
namespace sluice::connectors::ldap {

struct Membership {
  Dn group;
  std::string member;
  /// What the member's entry must match.
  std::string filter;
};

/// How records become memberships. Thread-safe.
class MemberMapping {
 public:
  /// As for `Mapping`.
  MemberMapping(const Load& load, const Layout& layout, bool reads_references = true);

  [[nodiscard]] const Dn& base() const { return base_; }
  [[nodiscard]] const Attribute& attribute() const { return member_; }

  /// Throws, and quotes no value, if the record names no group or no member.
  [[nodiscard]] Membership membership(const Batch& records, size_t row) const;
  [[nodiscard]] std::optional<Membership> try_membership(const Batch& records, size_t row) const;

 private:
  MemberMapping(const Load& load, const Binding& binding);

  Dn base_;
  Field group_;
  Field member_;
  std::optional<RecordTemplate> filter_;
};

std::unique_ptr<Sink> open_member_sink(const Load& load, const LoadRequest& request);
std::shared_ptr<Contents> read_members_back(const Load& load, const LoadRequest& request);

}  // namespace sluice::connectors::ldap
