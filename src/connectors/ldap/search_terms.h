#pragma once

#include <map>
#include <string>

#include "config/reference.h"
#include "config/section.h"
#include "connectors/ldap/dn.h"

namespace sluice::connectors::ldap {

/// Fills a job's parameters into a `base` and a `filter`.
class SearchTerms {
 public:
  explicit SearchTerms(const config::Section& section);

  [[nodiscard]] const std::map<std::string, std::string>& parameters() const { return parameters_; }

  /// Reports what is wrong with those that hold no reference.
  void check(config::Section& section, const config::Text& base_text, const config::Text& filter_text) const;

  [[nodiscard]] Dn base(const config::Text& text) const;
  /// In parentheses. With no text, it matches any entry.
  [[nodiscard]] std::string filter(const config::Text& text) const;

 private:
  std::map<std::string, std::string> parameters_;
};

/// `filter` in parentheses. Throws if they do not pair up.
std::string enclosed(const std::string& filter);

}  // namespace sluice::connectors::ldap
