#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/lease.h"
#include "zone/translation.h"

namespace sluice::zone {

/// What one job last heard of each object whose events may mention only what has changed. Going through the same events
/// again ends with the same values, so it is saved as they are read.
class KnownObjects {
 public:
  /// Without a lease it remembers in memory, and writes nothing.
  KnownObjects(store::Database& store, store::Lease* lease, std::string job, std::vector<std::string> columns);

  /// Gives each event, in order, the values that it does not mention. Says of each whether it is now whole: a partial
  /// one about an object that the job has never had whole is left as it is, and is not remembered.
  std::vector<bool> complete(std::span<DecodedEvent> events);

 private:
  struct Object {
    /// By the column's name.
    std::map<std::string, std::optional<std::string>> values;
    bool is_known = false;
    bool is_deleted = false;
  };

  void read(std::span<const DecodedEvent> events);
  void save(sql::Connection& transaction) const;

  store::Database& store_;
  store::Lease* lease_;
  std::string job_;
  std::vector<std::string> columns_;
  /// By the digest of the identity.
  std::map<std::string, Object> objects_;
};

}  // namespace sluice::zone
