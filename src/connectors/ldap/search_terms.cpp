#include "connectors/ldap/search_terms.h"

#include "base/error.h"
#include "base/text.h"
#include "connectors/arguments.h"
#include "connectors/ldap/messages.h"
#include "expr/template.h"

namespace sluice::connectors::ldap {

SearchTerms::SearchTerms(const config::Section& section) : parameters_(template_values(section.context().arguments)) {}

void SearchTerms::check(config::Section& section, const config::Text& base_text,
                        const config::Text& filter_text) const {
  if (!base_text.empty() && !base_text.has_references())
    section.attempt("base", [&] { static_cast<void>(base(base_text)); });
  if (!filter_text.has_references()) section.attempt("filter", [&] { static_cast<void>(filter(filter_text)); });
}

Dn SearchTerms::base(const config::Text& text) const {
  return within("`base`", [&] { return Dn(expr::Template(text.resolve()).render(parameters_, expr::Escape::dn)); });
}

std::string SearchTerms::filter(const config::Text& text) const {
  if (text.empty()) return any_entry;
  return within("`filter`",
                [&] { return enclosed(expr::Template(text.resolve()).render(parameters_, escape_for_filter)); });
}

std::string enclosed(const std::string& filter) {
  std::string text(trim(filter));
  if (!text.starts_with('(')) text = '(' + text + ')';
  size_t end = 1;
  for (int depth = 1; depth > 0; ++end) {
    if (end == text.size()) fail("a parenthesis is not closed");
    if (text[end] == '(') ++depth;
    if (text[end] == ')') --depth;
  }
  if (end != text.size() || text.find('=') == std::string::npos)
    fail("it must be one LDAP filter, such as \"(&(objectClass=person)(mail=*))\"");
  return text;
}

}  // namespace sluice::connectors::ldap
