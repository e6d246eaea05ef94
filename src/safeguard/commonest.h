#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "safeguard/finding.h"

namespace sluice::safeguard {

/// Equal for equal values. The hashes of a pair are joined by `join_hashes`.
uint64_t hash_of(Value value);
uint64_t join_hashes(uint64_t first, uint64_t second);

/// Finds the commonest values of a stream, in bounded memory. Rare ones are forgotten, so a count may be too low, and
/// then says so.
class Commonest {
 public:
  /// The commonest of one batch. It points into that batch.
  class Part {
   public:
    void add(uint64_t hash, const Value& value, const Value* becomes = nullptr) {
      items_.push_back({hash, 1, &value, becomes});
    }
    /// Does most of the work, on any thread. Call it after the last `add`.
    void count();

   private:
    friend class Commonest;

    struct Item {
      uint64_t hash;
      uint64_t count;
      const Value* value;
      const Value* becomes;
    };

    std::vector<Item> items_;
    /// The highest count that was forgotten.
    uint64_t forgotten_ = 0;
  };

  struct Counted {
    Example example;
    uint64_t hash = 0;
    bool is_exact = true;
  };

  void merge(const Part& part);

  /// Those that were met at least so often, the commonest first.
  [[nodiscard]] std::vector<Counted> top(uint64_t least) const;

 private:
  /// Enough of a value to quote it. Most are forgotten again, so that work is left until one is asked for.
  class Start {
   public:
    explicit Start(Value value);
    [[nodiscard]] Quote quote() const;

   private:
    std::string bytes_;
    uint32_t size_;
    Kind kind_;
  };

  struct Kept {
    Start value;
    std::optional<Start> becomes;
    uint64_t count = 0;
    /// The part of `forgotten_` that cannot have been this value.
    uint64_t unaffected = 0;
  };

  void forget_rarest();

  std::unordered_map<uint64_t, Kept> kept_;
  uint64_t forgotten_ = 0;
};

}  // namespace sluice::safeguard
