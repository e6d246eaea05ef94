#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/ldap/accounts.h"
#include "connectors/ldap/directory.h"
#include "connectors/ldap/mapping.h"

namespace sluice::connectors::ldap {

/// Finds the entries of records, wherever they have been moved: by id if they have one, and otherwise by key.
class Finder {
 public:
  struct Sought {
    /// What it should be now.
    const Image* image;
    std::string id;
  };

  struct Found {
    std::optional<Entry> entry;
    bool has_id = false;
    /// Several have the key, and none has the DN too.
    bool is_ambiguous = false;
  };

  Finder(Directory& directory, const Load& load, const Mapping& mapping, const Switch& accounts);

  /// For all entries that could be the load's, with all that it needs to know of them.
  [[nodiscard]] const Request& whole_search() const { return whole_search_; }

  std::vector<Found> find(std::span<const Sought> sought);

  /// Tells it of an entry that was added or moved.
  void note(const Image& image);

 private:
  void find_by_id(std::span<const Sought> sought, std::vector<Found>& found);
  void find_by_key(std::span<const Sought> sought, std::vector<Found>& found);
  [[nodiscard]] std::vector<Request> searches_for(const Values& key) const;
  void list_keys();

  Directory& directory_;
  const Mapping& mapping_;
  Request whole_search_;
  size_t keys_sought_ = 0;
  /// The DNs that have had each folded key, once so many are sought that one pass over all is cheaper.
  std::optional<std::multimap<std::string, std::string>> listed_;
};

}  // namespace sluice::connectors::ldap
