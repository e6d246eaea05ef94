#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "store/lease.h"
#include "zone/message.h"
#include "zone/translation.h"

namespace sluice::zone {

/// What one job last heard of each object whose events may mention only what has changed. Going through the same events
/// again ends with the same values, so it is saved as they are read.
class KnownObjects {
 public:
  struct Completion {
    /// A partial event about an object that the job has never had whole is left as it is, and is not remembered.
    bool is_whole = false;
    /// A delete for each other key that the destinations may have its object under.
    std::vector<DecodedEvent> deletes;
  };

  /// Without a lease it remembers in memory, and writes nothing. `key` is the job's, and `consumed` how far its queue
  /// has been taken.
  KnownObjects(store::Database& store, store::Lease* lease, std::string job, std::vector<std::string> columns,
               std::vector<std::string> key = {}, MessageId consumed = 0);

  /// Gives each event, in order, the values that it does not mention.
  std::vector<Completion> complete(std::span<DecodedEvent> events);

 private:
  /// By the column's name. One that is NULL is left out.
  using Values = std::map<std::string, std::string>;

  struct Object {
    Values values;
    /// What it was before each change of its key since `consumed_`. A run that fails leaves them to the next.
    std::vector<Values> formers;
    bool is_known = false;
    bool is_deleted = false;
  };

  [[nodiscard]] bool have_one_key(const Values& one, const Values& other) const;
  [[nodiscard]] DecodedEvent event_of(Op op, const Values& values) const;
  std::vector<DecodedEvent> apply(DecodedEvent& event, Object& object) const;
  void read(std::span<const DecodedEvent> events);
  void save(sql::Connection& transaction) const;

  store::Database& store_;
  store::Lease* lease_;
  std::string job_;
  std::vector<std::string> columns_;
  std::vector<std::string> key_;
  MessageId consumed_;
  /// By the digest of the identity.
  std::map<std::string, Object> objects_;
};

}  // namespace sluice::zone
