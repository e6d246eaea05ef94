#include "connectors/ldap/dn.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "connectors/ldap/libldap.h"
#include "connectors/ldap/messages.h"
#include "expr/escape.h"
#include "formats/unicode.h"

namespace sluice::connectors::ldap {
namespace {

size_t find_comma(std::string_view text) {
  size_t at = 0;
  while (at < text.size() && text[at] != ',') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

std::vector<Dn::Part> parts_of(LDAPRDN rdn) {
  std::vector<Dn::Part> parts;
  for (; *rdn != nullptr; ++rdn) {
    const LDAPAVA& part = **rdn;
    parts.emplace_back(fold_attribute({part.la_attr.bv_val, part.la_attr.bv_len}),
                       std::string_view(part.la_value.bv_val, part.la_value.bv_len));
  }
  std::ranges::sort(parts);
  return parts;
}

}  // namespace

std::string fold_value(std::string_view value) {
  if (formats::find_invalid_utf8(value)) return std::string(value);
  std::string folded = fold_name(value);
  const auto repeats = std::ranges::unique(folded, [](char left, char right) { return left == ' ' && right == ' '; });
  folded.erase(repeats.begin(), repeats.end());
  return folded;
}

std::string after_comma(std::string_view text) {
  return std::string(text.substr(std::min(find_comma(text) + 1, text.size())));
}

Dn::Dn(std::string text) {
  std::optional<Dn> parsed = parse(std::move(text));
  if (!parsed) fail("it is not a distinguished name, such as \"ou=people,dc=example,dc=org\"");
  *this = std::move(*parsed);
}

std::optional<Dn> Dn::parse(std::string text) {
  LDAPDN rdns = nullptr;
  if (text.find('\0') != std::string::npos || libldap().str2dn(text.c_str(), &rdns, LDAP_DN_FORMAT_LDAPV3) != 0)
    return {};
  const std::unique_ptr<LDAPRDN, void (*)(LDAPDN)> owner(rdns, libldap().dnfree);
  Dn dn;
  for (LDAPDN rdn = rdns; rdn != nullptr && *rdn != nullptr; ++rdn) {
    std::vector<Part> parts = parts_of(*rdn);
    for (const Part& part : parts) {
      if (!dn.folded_.empty()) dn.folded_ += &part == parts.data() ? ',' : '+';
      dn.folded_.append(part.first).append("=");
      append_escaped(dn.folded_, fold_value(part.second), expr::Escape::dn);
    }
    if (rdn == rdns) dn.naming_ = std::move(parts);
  }
  dn.text_ = std::move(text);
  return dn;
}

std::string Dn::folded_parent() const { return after_comma(folded_); }
std::string Dn::rdn() const { return text_.substr(0, find_comma(text_)); }
std::string Dn::parent() const { return after_comma(text_); }

bool Dn::is_named_by(std::string_view attribute) const {
  return std::ranges::count(naming_, fold_attribute(attribute), &Part::first) != 0;
}

bool Dn::is_within(const Dn& base) const {
  std::string rest = folded_;
  while (rest.size() > base.folded_.size()) rest = after_comma(rest);
  return rest == base.folded_;
}

}  // namespace sluice::connectors::ldap
