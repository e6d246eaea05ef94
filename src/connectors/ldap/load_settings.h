#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "connectors/ldap/forms.h"
#include "connectors/ldap/search_terms.h"
#include "connectors/ldap/server.h"

namespace sluice::connectors::ldap {

enum class OnDelete { disable, remove, ignore };
enum class Existing { verify, update };

inline std::vector<std::string> choices_of(OnDelete /*unused*/) { return {"disable", "delete", "ignore"}; }
inline std::vector<std::string> choices_of(Existing /*unused*/) { return {"verify", "update"}; }

struct LoadSettings {
  config::Text dn;
  config::Text base;
  config::Text filter;
  std::vector<std::string> object_classes;
  std::optional<config::Map<config::Text>> attributes;
  config::Map<config::Text> create_only;
  OnDelete on_delete = OnDelete::disable;
  config::Map<std::string> disable;
  std::string note_in;
  Existing existing = Existing::verify;
  config::Text member;
  std::string member_attribute = "member";
  config::Text member_filter;

  static void describe(config::Fields<LoadSettings>& fields);
};

/// All that the config says of a load.
struct Load {
  /// Takes the keys, and reports what is wrong with them.
  Load(ServerSettings agent, config::Section& section);

  /// Whether a record is one member of a group, and not an entry.
  [[nodiscard]] bool is_of_members() const { return !settings.member.empty(); }
  /// What holds all its entries.
  [[nodiscard]] Dn base() const;

  ServerSettings server;
  LoadSettings settings;
  FormSettings forms;
  SearchTerms terms;
};

}  // namespace sluice::connectors::ldap
