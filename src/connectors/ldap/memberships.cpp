#include "connectors/ldap/memberships.h"

#include <utility>
#include <vector>

#include "connectors/ldap/directory.h"
#include "connectors/ldap/expected_contents.h"
#include "connectors/ldap/member_list.h"

namespace sluice::connectors::ldap {
namespace {

/// The expected records whose members are in their groups.
class MemberContents final : public ExpectedContents {
 public:
  MemberContents(const Load& load, const LoadRequest& request)
      : ExpectedContents(request.layout.schema),
        mapping_(load, request.layout),
        directory_(load.server.resolve(), request.run.oversight.stop) {}

 private:
  struct Expected {
    const Batch* records;
    size_t row;
    std::string member;
  };

  void begin(const std::vector<Batch>& expected) override {
    for (const Batch& records : expected) {
      for (size_t row = 0; row < records.rows(); ++row) {
        if (const auto one = mapping_.try_membership(records, row))
          by_group_[one->group.text()].push_back({&records, row, one->member});
      }
    }
  }

  bool read_more() override {
    if (by_group_.empty()) return false;
    const auto next = by_group_.extract(by_group_.begin());
    const MemberList members(mapping_.attribute(),
                             directory_.read(next.key(), {mapping_.attribute().name}).value_or(Entry()));
    for (const Expected& one : next.mapped()) {
      if (members.has(one.member)) add(cells_of(*one.records, one.row));
    }
    return true;
  }

  const MemberMapping mapping_;
  Directory directory_;
  std::map<std::string, std::vector<Expected>> by_group_;
};

Attribute member_attribute(const Load& load) {
  Attribute attribute = load.forms.attribute(load.settings.member_attribute);
  attribute.is_list = false;
  return attribute;
}

}  // namespace

MemberMapping::MemberMapping(const Load& load, const Layout& layout, bool reads_references)
    : MemberMapping(load, Binding{layout.schema, load.terms.parameters(), reads_references}) {}

MemberMapping::MemberMapping(const Load& load, const Binding& binding)
    : base_(binding.reads_references ? load.base() : Dn()),
      group_(within("`dn`", [&] { return Field({.name = "`dn`", .form = Form::dn}, load.settings.dn, binding); })),
      member_(within("`member`", [&] { return Field(member_attribute(load), load.settings.member, binding); })) {
  const config::Text& filter = load.settings.member_filter;
  if (filter.empty()) return;
  if (member_.form != Form::dn)
    fail("`member_filter` needs members that are DNs, which those of {} are not.", member_.name);
  within("`member_filter`", [&] {
    filter_.emplace(expr::Template(enclosed(binding.reads_references ? filter.resolve() : filter.written())),
                    binding.schema, binding.parameters);
  });
}

Membership MemberMapping::membership(const Batch& records, size_t row) const {
  return {.group = dn_of(group_, base_, records, row),
          .member = member_.only_value(records, row),
          .filter = filter_ ? filter_->render(records, row, escape_for_filter) : any_entry};
}

std::optional<Membership> MemberMapping::try_membership(const Batch& records, size_t row) const {
  try {
    return membership(records, row);
  } catch (const Error&) {
    return {};
  }
}

std::shared_ptr<Contents> read_members_back(const Load& load, const LoadRequest& request) {
  return std::make_shared<MemberContents>(load, request);
}

}  // namespace sluice::connectors::ldap
