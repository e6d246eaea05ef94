#include "connectors/ldap/mapping.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace sluice::connectors::ldap {
namespace {

bool has_field(const std::vector<Field>& fields, std::string_view name) {
  return std::ranges::any_of(fields,
                             [&](const Field& field) { return fold_attribute(field.name) == fold_attribute(name); });
}

Field bind_field(const Load& load, const std::string& name, const config::Text& text, const Binding& binding) {
  if (binding.schema.find(text.written()) && !load.forms.attribute(name).is_password)
    fail("{0} would be the word \"{1}\" in every entry. For the column, write \"{{{{{1}}}}}\".", name, text.written());
  return within(name, [&] { return Field(load.forms.attribute(name), text, binding); });
}

}  // namespace

std::string fold_key(const Values& key) {
  std::string folded;
  for (const std::string& part : key) folded.append(fold_value(part)).push_back('\0');
  return folded;
}

std::string naming_attribute(const LoadSettings& settings) {
  const std::string& pattern = settings.dn.written();
  const size_t end = pattern.find_first_of("={$");
  return end != std::string::npos && pattern[end] == '=' ? fold_attribute(trim(pattern.substr(0, end))) : "";
}

Mapping::Mapping(const Load& load, const Layout& layout, bool reads_references)
    : base_(reads_references ? load.base() : Dn()), dn_(within("`dn`", [&] {
        return Field({.name = "`dn`", .form = Form::dn}, load.settings.dn,
                     {layout.schema, load.terms.parameters(), reads_references});
      })) {
  const Binding binding{layout.schema, load.terms.parameters(), reads_references};
  add_fields(load, binding);
  add_naming_field(load, binding);
  if (has_field(fields_, "objectClass") || has_field(first_fields_, "objectClass"))
    fail("objectClass cannot be loaded as an attribute. It comes from `object_classes`.");
  if (has_field(fields_, "userAccountControl"))
    fail("userAccountControl can only be in `create_only`: `on_delete` and administrators change its bits.");
  choose_key_attributes(load, layout);
  check_passwords(layout.schema);
}

void Mapping::add_fields(const Load& load, const Binding& binding) {
  for (const auto& [name, text] : load.settings.create_only)
    first_fields_.push_back(bind_field(load, name, text, binding));
  if (load.settings.attributes) {
    for (const auto& [name, text] : *load.settings.attributes) fields_.push_back(bind_field(load, name, text, binding));
    return;
  }
  for (size_t column = 0; column < binding.schema.size(); ++column) {
    const std::string& name = binding.schema[column].name;
    const bool is_first_password = std::ranges::any_of(
        first_fields_, [&](const Field& field) { return field.is_password && field.plain_column() == column; });
    if (is_first_password || has_field(first_fields_, name) || dn_.plain_column() == column) continue;
    fields_.emplace_back(within("without `attributes`, each column is one", [&] { return load.forms.attribute(name); }),
                         column);
  }
}

/// `uid={{login}},…` says that `uid` is that column.
void Mapping::add_naming_field(const Load& load, const Binding& binding) {
  const std::string name = naming_attribute(load.settings);
  if (name.empty() || has_field(fields_, name) || has_field(first_fields_, name)) return;
  const std::string& pattern = load.settings.dn.written();
  const size_t start = pattern.find('=') + 1;
  const std::string value = pattern.substr(start, pattern.find(',') - start);
  if (!value.starts_with("{{") || value.find("}}") != value.size() - 2) return;
  if (const auto column = binding.schema.find(value.substr(2, value.size() - 4)))
    fields_.emplace_back(load.forms.attribute(name), *column);
}

void Mapping::choose_key_attributes(const Load& load, const Layout& layout) {
  const Values names{naming_attribute(load.settings),
                     "uid",
                     "cn",
                     "sn",
                     "ou",
                     "mail",
                     "givenName",
                     "displayName",
                     "sAMAccountName",
                     "userPrincipalName"};
  for (const size_t column : layout.key) {
    std::optional<size_t> chosen;
    for (size_t index = 0; index < fields_.size(); ++index) {
      if (fields_[index].plain_column() != column || fields_[index].is_password) continue;
      const bool is_name = names_attribute(names, fields_[index].name);
      if (!chosen || !is_name) chosen = index;
      if (is_name) continue;
      has_only_a_name_ = false;
      break;
    }
    if (!chosen) {
      fail(
          "an entry is known by its key, so one of `attributes` must be just that column: employeeNumber = "
          "\"{{{{{}}}}}\", say.",
          layout.schema[column].name);
    }
    key_fields_.push_back(*chosen);
    key_attributes_.push_back(fields_[*chosen].name);
  }
}

/// A column that is in plain view in another attribute is no secret.
void Mapping::check_passwords(const Schema& schema) const {
  const auto is_shown = [&](size_t column) {
    const auto shows = [&](const Field& field) {
      return !field.is_password && std::ranges::count(field.columns(), column) != 0;
    };
    return shows(dn_) || std::ranges::any_of(fields_, shows);
  };
  for (const std::vector<Field>* list : {&fields_, &first_fields_}) {
    for (const Field& field : *list) {
      for (const size_t column : field.columns()) {
        if (!field.is_password || schema[column].sensitive || is_shown(column)) continue;
        fail(
            "the column \"{0}\" goes into {1}, and would show in reports. Add it to the job's `sensitive`, and give "
            "the load `columns = [\"*\", \"{0}\"]`.",
            schema[column].name, field.name);
      }
    }
  }
}

Values Mapping::attribute_names() const {
  Values names;
  for (const std::vector<Field>* list : {&fields_, &first_fields_}) {
    for (const Field& field : *list) names.push_back(field.name);
  }
  return names;
}

Image Mapping::image(const Batch& records, size_t row) const {
  for (size_t column = 0; column < records.width(); ++column) {
    const Value cell = records.at(row, column);
    if (cell.kind == Kind::json && cell.view().starts_with(held_mark))
      fail("it was adopted from an entry that no record would give");
  }
  Image image{.dn = dn_of(dn_, base_, records, row), .key = key_of(records, row)};
  for (const Field& field : fields_) image.values.push_back(field.values(records, row));
  // An entry must hold the values that name it.
  for (const Dn::Part& part : image.dn.naming()) {
    for (size_t index = 0; index < fields_.size(); ++index) {
      Values& values = image.values[index];
      if (fold_attribute(fields_[index].name) != part.first) continue;
      if (std::ranges::count(values, fold_value(part.second), fold_value) == 0) values.push_back(part.second);
    }
  }
  return image;
}

std::optional<Image> Mapping::try_image(const Batch& records, size_t row) const {
  try {
    return image(records, row);
  } catch (const Error&) {
    return {};
  }
}

Values Mapping::key_of(const Batch& records, size_t row) const {
  Values key;
  for (const size_t index : key_fields_) key.push_back(fields_[index].only_value(records, row));
  return key;
}

std::vector<Edit> Mapping::first_values(const Batch& records, size_t row) const {
  std::vector<Edit> edits;
  edits.reserve(first_fields_.size());
  for (const Field& field : first_fields_) edits.push_back({Edit::Kind::add, field.name, field.values(records, row)});
  return edits;
}

std::vector<Values> Mapping::keys_of(const Entry& entry) const {
  std::vector<Values> keys(1);
  for (const std::string& attribute : key_attributes_) {
    for (const Values& start : std::exchange(keys, {})) {
      for (const std::string& value : entry.values(attribute)) keys.emplace_back(start).push_back(value);
    }
  }
  return keys;
}

}  // namespace sluice::connectors::ldap
