#pragma once

#include <span>
#include <string>
#include <vector>

#include "record/change.h"
#include "steps/key_hasher.h"
#include "steps/settings.h"

namespace sluice::steps {

/// Matches the records of a step's first input with those of one of its tables.
class Join {
 public:
  /// The record has an empty value where it is matched, so it refers to nothing.
  static constexpr uint32_t blank = KeyTable::absent - 1;

  /// `name` is the table's, as messages show it.
  Join(const NamePairs& on, std::span<const Schema> inputs, size_t table, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Their keys are the columns that are matched.
  [[nodiscard]] const Layout& own() const { return own_; }
  [[nodiscard]] const Layout& theirs() const { return theirs_; }

  struct Entries {
    /// Those records of the table that are not marked, and have no empty value where they are matched.
    Batch records;
    std::vector<Digest> keys;
    /// The keys of those that a step has rejected.
    std::vector<Digest> rejected;
  };

  /// Thread-safe.
  [[nodiscard]] Entries prepare(const Batch& table) const;
  /// As `KeyTable::add`.
  std::vector<uint32_t> add(std::span<const Digest> keys) { return keys_.add(keys); }
  void add_rejected(std::span<const Digest> keys);
  /// Throws if nothing was added.
  void end_table() const;

  /// For each record, the number of its match, `KeyTable::absent` or `blank`. Thread-safe.
  [[nodiscard]] std::vector<uint32_t> find(const Batch& batch) const;
  /// The records that may match one that a step has rejected. Thread-safe.
  [[nodiscard]] Selection find_rejected(const Batch& batch) const;

 private:
  std::string name_;
  Layout own_;
  Layout theirs_;
  KeyHasher own_hasher_;
  KeyHasher their_hasher_;
  KeyTable keys_;
  KeyTable rejected_;
  /// A rejected record has an empty value where it is matched, which may stand for one that could not be worked out.
  bool any_may_be_rejected_ = false;
};

}  // namespace sluice::steps
