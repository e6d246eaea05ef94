#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/agent.h"
#include "connectors/ldap/finder.h"

namespace sluice::connectors::ldap {

/// One change to a record, in the directory's terms.
struct EntryChange {
  uint32_t row = 0;
  Op op = Op::insert;
  bool is_in_doubt = false;
  std::string id;
  /// The new record, or the one that is deleted.
  Image image;
  /// Of an update, unless its old values make no entry.
  std::optional<Image> before;
  std::vector<Edit> first_values;
};

/// The requests that make one change, in order.
struct Plan {
  std::optional<Request> rename;
  std::optional<Request> write;
  /// Takes `rename` back, if `write` is refused.
  Request rename_back;
};

/// Decides what a change asks of the entry that was found for it.
class Planner {
 public:
  Planner(const Directory& directory, const Load& load, const Mapping& mapping, const Switch& accounts,
          const LoadRequest& request)
      : directory_(directory), settings_(load.settings), mapping_(mapping), accounts_(accounts), request_(request) {}

  /// Throws the reason if the change must be rejected.
  [[nodiscard]] Plan plan(const EntryChange& change, const Finder::Found& found) const;

 private:
  [[nodiscard]] bool has_wanted_key(const Entry& entry, const Values& own) const;
  [[nodiscard]] bool is_own(const EntryChange& change, const Entry& entry) const;
  [[nodiscard]] bool holds_all(const Entry& entry, const Image& image) const;

  [[nodiscard]] Plan create(const EntryChange& change) const;
  [[nodiscard]] Plan update(const EntryChange& change, const Entry& entry) const;
  [[nodiscard]] Plan retire(const EntryChange& change, const Entry& entry) const;
  [[nodiscard]] std::vector<Edit> edits_for(const EntryChange& change, const Entry& entry) const;
  [[nodiscard]] Request renaming(const Dn& from, const Dn& to) const;

  const Directory& directory_;
  const LoadSettings& settings_;
  const Mapping& mapping_;
  const Switch& accounts_;
  const LoadRequest& request_;
};

}  // namespace sluice::connectors::ldap
