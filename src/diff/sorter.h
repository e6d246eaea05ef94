#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/file.h"

namespace sluice::diff {

/// Sorts any number of records by the bytes of their keys, in bounded memory, spilling to a scratch file.
/// Add them all, call `finish`, then read them in order.
class Sorter {
 public:
  explicit Sorter(size_t memory = size_t{24} << 20) : memory_(memory) {}

  /// The payload is the given parts, joined.
  void add(std::string_view key, std::initializer_list<std::string_view> payload);
  void finish();

  [[nodiscard]] bool done() const { return current_ == nullptr; }
  /// These last until `advance`.
  [[nodiscard]] std::string_view key() const;
  [[nodiscard]] std::string_view payload() const;
  void advance();

 private:
  /// A record with the start of its key as a number, which settles most comparisons without touching it.
  struct Ref {
    uint64_t high;
    uint64_t low;
    const char* record;

    explicit Ref(const char* start);
    bool operator<(const Ref& other) const;
  };

  /// One sorted run in the scratch file.
  struct Run {
    uint64_t freed;
    uint64_t offset;
    uint64_t end;
    Buffer window;
    size_t used = 0;
  };

  using Head = std::pair<Ref, size_t>;

  void sort_memory();
  void spill();
  /// The run's next record, or null.
  const char* take(Run& run) const;
  void refill(Run& run, size_t needed) const;
  void push_head(size_t run);

  size_t memory_;
  Buffer records_;
  std::vector<Ref> sorted_;
  size_t next_ = 0;

  std::optional<File> file_;
  std::vector<Run> runs_;
  /// A heap of each run's least record, but for the run that `current_` is from.
  std::vector<Head> heads_;
  const char* current_ = nullptr;
};

}  // namespace sluice::diff
