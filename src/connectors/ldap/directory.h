#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/ldap/connection.h"
#include "connectors/ldap/dn.h"

namespace sluice::connectors::ldap {

/// A search was cut short by one of the server's limits.
class LimitExceeded : public Error {
 public:
  using Error::Error;
};

/// A server, with what it says of itself. Entries come with all their values, however it ranges them.
class Directory {
 public:
  Directory(const Server& server, const std::stop_token& stop);

  [[nodiscard]] const Server& server() const { return server_; }
  [[nodiscard]] bool is_active_directory() const { return is_active_directory_; }

  /// Throws if the schema lacks one, or has it by another name: a search would say nothing, and give no values.
  void check_attributes(std::span<const std::string> names);

  /// As `Connection::exchange`.
  std::vector<Reply> exchange(std::span<const Request> requests);

  /// The entries that each search finds: none if its DN names nothing. Throws on any other refusal.
  std::vector<std::vector<Entry>> search(std::span<const Request> requests);
  std::optional<Entry> read(const std::string& dn, const Values& attributes, const std::string& filter = any_entry);
  /// Throws unless the entry exists.
  void require(const Dn& dn);

  /// The attribute whose value an entry keeps for life, wherever it is moved.
  [[nodiscard]] std::string id_attribute() const { return is_active_directory_ ? "objectGUID" : "entryUUID"; }
  /// As text, or "" if the server gave none.
  [[nodiscard]] std::string id_of(const Entry& entry) const;
  /// Searches all of the naming context that holds `near`.
  std::optional<Entry> find_by_id(const std::string& id, const Dn& near, const Values& attributes);

  /// Whether a referral to `dn` hides nothing: Active Directory gives one for each of its own partitions.
  [[nodiscard]] bool is_partition(const std::string& dn) const;

 private:
  void read_ranges(Entry& entry);
  Values read_rest(const std::string& dn, const std::string& name, Values values);

  const Server server_;
  Connection connection_;
  Entry root_;
  bool is_active_directory_ = false;
};

/// A search of any size, a page at a time. A directory serves only one at once.
class PagedSearch {
 public:
  PagedSearch(Directory& directory, Request request, bool ignores_referrals);

  /// Nothing once the server has said that there is no more. Throws if any entry may have been left out.
  std::optional<std::vector<Entry>> next();

 private:
  Directory& directory_;
  Request request_;
  bool ignores_referrals_;
  bool has_ended_ = false;
};

}  // namespace sluice::connectors::ldap
