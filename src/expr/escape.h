#pragma once

#include <string>
#include <string_view>

namespace sluice::expr {

/// Where a template's text lands. Every value is escaped for it, even in triple braces.
enum class Escape {
  none,
  path,    ///< A value stays within one name: it can neither add a folder nor leave one.
  url,     ///< Percent-encoded, for a query, a form or one segment of a path. It does not stop "..".
  html,    ///< For text or a quoted attribute, in XML too. Control characters that XML forbids become U+FFFD.
  header,  ///< One line of a mail's or request's head: each run of control characters becomes a space.
  json,    ///< For the inside of a JSON string.
  dn,      ///< For a value in an LDAP distinguished name: it can add no part to the name.
};

/// Appends `value` to `text`, escaped.
void append_escaped(std::string& text, std::string_view value, Escape escape);

}  // namespace sluice::expr
