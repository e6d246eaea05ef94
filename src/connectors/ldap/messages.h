#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

/// What passes between a client and a directory.
namespace sluice::connectors::ldap {

using Values = std::vector<std::string>;

/// The form in which names of attributes are compared.
std::string fold_attribute(std::string_view name);

struct Entry {
  std::string dn;
  /// By folded name.
  std::map<std::string, Values> attributes;

  /// None if it lacks the attribute.
  [[nodiscard]] const Values& values(std::string_view name) const;
  /// "" if it lacks the attribute.
  [[nodiscard]] std::string first(std::string_view name) const;
};

struct Edit {
  /// In the protocol's order.
  enum class Kind { add, remove, replace };

  Kind kind = Kind::add;
  std::string attribute;
  Values values;
};

bool touches(const std::vector<Edit>& edits, std::string_view attribute);

/// In the protocol's order.
enum class Scope { base, one, sub };

constexpr const char* any_entry = "(objectClass=*)";

struct Request {
  enum class Kind { search, add, modify, rename, remove };

  Kind kind = Kind::search;
  std::string dn;

  /// For `add` and `modify`.
  std::vector<Edit> edits;
  /// For `modify`: a filter that the entry must match, or "".
  std::string condition;

  /// For `rename`.
  std::string new_rdn;
  std::string new_parent;
  bool drops_old_rdn = true;

  /// For `search`. With a page size of 0 it is not paged.
  Scope scope = Scope::base;
  std::string filter = any_entry;
  Values attributes;
  int page_size = 0;
  std::string cookie;
};

/// The result codes that are told apart.
enum class Code {
  success = 0,
  size_limit = 4,
  needs_stronger_bind = 8,
  referral = 10,
  administrative_limit = 11,
  needs_tls = 13,
  no_such_entry = 32,
  invalid_dn = 34,
  busy = 51,
  unavailable = 52,
  class_violation = 65,
  already_exists = 68,
  condition_failed = 122,
};

struct Reply {
  Code code = Code::success;
  /// "the directory answered: …", unless it succeeded.
  std::string complaint;
  std::vector<Entry> entries;
  /// The DNs of the branches that a search has left to other servers.
  Values referred;
  /// For the next page; "" after the last.
  std::string cookie;
  /// The entryUUID of an added entry, if the server told it.
  std::string id;

  [[nodiscard]] bool succeeded() const { return code == Code::success; }
};

/// A value as it stands in a filter.
std::string escape_for_filter(std::string_view value);

}  // namespace sluice::connectors::ldap
