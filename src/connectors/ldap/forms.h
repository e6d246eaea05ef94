#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"
#include "connectors/ldap/messages.h"
#include "record/batch.h"

/// How the values of attributes appear in records.
namespace sluice::connectors::ldap {

enum class Form {
  text,
  dn,
  binary,  ///< In base64, where it must be text.
  guid,    ///< "8a5c6bd2-0f3e-4c11-9d0a-3b7e2f6a1c44", as Windows shows it.
  sid,     ///< "S-1-5-21-…".
};

/// These two throw, without quoting it, if the value is not of that form.
std::string to_text(const std::string& stored, Form form);
std::string from_text(std::string_view text, Form form);

/// Equal for values that name the same member.
std::string fold_member(const std::string& value, Form form);

/// What is known of an attribute without asking the server.
struct Attribute {
  std::string name;
  Form form = Form::text;
  /// It is a JSON array even with one value or none.
  bool is_list = false;
  /// Its values are the members of a group.
  bool holds_members = false;
  bool is_password = false;

  /// NULL, one value, or a sorted JSON array. Its bytes are in `arena`.
  [[nodiscard]] Value to_cell(const Values& stored, Arena& arena) const;

  /// The items of a cell that is an array, as text. Empty ones are left out.
  [[nodiscard]] std::optional<Values> items_of(Value cell) const;
};

/// The keys that extracts and loads share.
struct FormSettings {
  std::vector<std::string> lists;
  std::vector<std::string> binary;

  static void describe(config::Fields<FormSettings>& fields);

  /// Throws unless `name` could be an attribute's.
  [[nodiscard]] Attribute attribute(const std::string& name) const;
};

/// Whether `names` has this attribute.
bool names_attribute(const Values& names, std::string_view attribute);

}  // namespace sluice::connectors::ldap
