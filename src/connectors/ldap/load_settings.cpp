#include "connectors/ldap/load_settings.h"

#include <utility>

#include "base/error.h"
#include "expr/template.h"

namespace sluice::connectors::ldap {
namespace {

void check_attributes(const Load& load, config::Section& section) {
  Values seen;
  const auto check = [&](const char* key, const config::Map<config::Text>& attributes) {
    for (const auto& attribute : attributes) {
      section.attempt(key, [&] {
        const std::string name = load.forms.attribute(attribute.first).name;
        if (names_attribute(seen, name)) fail("the attribute {} is given twice.", name);
        seen.push_back(name);
        within(name, [&] { static_cast<void>(expr::Template(attribute.second.written())); });
      });
    }
  };
  if (load.settings.attributes) check("attributes", *load.settings.attributes);
  check("create_only", load.settings.create_only);
  if (!load.settings.note_in.empty())
    section.attempt("note_in", [&] { static_cast<void>(load.forms.attribute(load.settings.note_in)); });
  for (const auto& mark : load.settings.disable) {
    section.attempt("disable", [&] {
      if (names_attribute(seen, load.forms.attribute(mark.first).name))
        fail("{} cannot both disable an entry and be loaded.", mark.first);
    });
  }
}

void check_kind(const Load& load, config::Section& section) {
  const auto refuse = [&](std::initializer_list<const char*> keys, std::string_view reason) {
    for (const char* key : keys) {
      if (section.has(key)) section.report(key, fmt::format("`{}` is of no use {}.", key, reason));
    }
  };
  if (load.is_of_members()) {
    refuse({"object_classes", "attributes", "create_only", "disable", "note_in", "existing", "filter"},
           "with `member`, which only joins entries that exist");
    section.attempt("member_attribute",
                    [&] { static_cast<void>(load.forms.attribute(load.settings.member_attribute)); });
    return;
  }
  refuse({"member_attribute", "member_filter"}, "without `member`");
  if (load.settings.on_delete != OnDelete::disable) refuse({"disable", "note_in"}, "unless `on_delete` is \"disable\"");
  if (load.settings.object_classes.empty())
    section.report("object_classes",
                   R"(`object_classes` is missing: ["inetOrgPerson"], say, or ["user"] on Active Directory.)");
}

}  // namespace

void LoadSettings::describe(config::Fields<LoadSettings>& fields) {
  fields.required("dn", &LoadSettings::dn,
                  "A template for each entry's name, such as `uid={{login}},ou=people,dc=example,dc=org`. With "
                  "`member`, for the group's.");
  fields.optional("object_classes", &LoadSettings::object_classes,
                  "The classes of a new entry. Required without `member`.");
  fields.optional(
      "attributes", &LoadSettings::attributes,
      "Attributes to keep in step, and their templates. By default, each column is the attribute of its name.");
  fields.optional("create_only", &LoadSettings::create_only,
                  "Attributes that only a new entry is given, such as a first password, and their templates.");
  fields.optional("on_delete", &LoadSettings::on_delete, "What becomes of the entry of a record that has gone.");
  fields.optional("disable", &LoadSettings::disable,
                  "Attributes and the values that disable an account, in place of locking its password or setting the "
                  "bit in userAccountControl.");
  fields.optional("note_in", &LoadSettings::note_in,
                  "The attribute that notes that Sluice, and not an administrator, disabled an account. By default "
                  "`description`, or `extensionName` on Active Directory.");
  fields.optional("base", &LoadSettings::base,
                  "Where an entry is looked for by its key. By default, the fixed end of `dn`.");
  fields.optional("filter", &LoadSettings::filter, "Narrows which entries under `base` may be this load's.");
  fields.optional(
      "existing", &LoadSettings::existing,
      R"(When the key is only a login name, and an active entry with other values has it: "verify" rejects )"
      R"(the new record, and "update" takes the entry for its own.)");
  fields.optional("member", &LoadSettings::member,
                  "Makes each record one member of the group `dn`: a template for the member's DN.");
  fields.optional("member_attribute", &LoadSettings::member_attribute, "The group's attribute that lists its members.");
  fields.optional("member_filter", &LoadSettings::member_filter,
                  "A template for a filter that the member's entry must match, such as `(employeeNumber={{id}})`.");
}

Load::Load(ServerSettings agent, config::Section& section)
    : server(std::move(agent)),
      settings(config::read<LoadSettings>(section)),
      forms(config::read<FormSettings>(section)),
      terms(section) {
  check_kind(*this, section);
  check_attributes(*this, section);
  terms.check(section, settings.base, settings.filter);
  if (settings.dn.empty() || settings.dn.has_references() || !settings.base.empty()) return;
  section.attempt("dn", [&] { static_cast<void>(base()); });
}

Dn Load::base() const {
  if (!settings.base.empty()) return terms.base(settings.base);
  const std::string pattern = settings.dn.resolve();
  const size_t last_tag = pattern.rfind("}}");
  const std::string fixed = after_comma(pattern.substr(last_tag == std::string::npos ? 0 : last_tag));
  if (fixed.empty()) fail("`dn` has no fixed end, so `base` must say where the entries are.");
  return within("the end of `dn`", [&] { return Dn(fixed); });
}

}  // namespace sluice::connectors::ldap
