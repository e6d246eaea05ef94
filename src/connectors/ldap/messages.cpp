#include "connectors/ldap/messages.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"

namespace sluice::connectors::ldap {

std::string fold_attribute(std::string_view name) {
  std::string folded = ascii_lower(name);
  replace_all(folded, ";binary", "");
  return folded;
}

const Values& Entry::values(std::string_view name) const {
  static const Values none;
  const auto found = attributes.find(fold_attribute(name));
  return found == attributes.end() ? none : found->second;
}

std::string Entry::first(std::string_view name) const {
  const Values& all = values(name);
  return all.empty() ? "" : all.front();
}

bool touches(const std::vector<Edit>& edits, std::string_view attribute) {
  return std::ranges::any_of(
      edits, [&](const Edit& edit) { return fold_attribute(edit.attribute) == fold_attribute(attribute); });
}

std::string escape_for_filter(std::string_view value) {
  std::string text;
  for (const unsigned char byte : value) {
    if (byte < ' ' || byte > '~' || byte == '*' || byte == '(' || byte == ')' || byte == '\\') {
      text += fmt::format("\\{:02x}", byte);
    } else {
      text += static_cast<char>(byte);
    }
  }
  return text;
}

}  // namespace sluice::connectors::ldap
