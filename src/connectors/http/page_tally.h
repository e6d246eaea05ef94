#pragma once

#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

#include "connectors/http/extract_settings.h"
#include "connectors/http/json_page.h"

namespace sluice::connectors::http {

/// Adds up the pages of an extract, and throws when they show that one has repeated or gone missing.
class PageTally {
 public:
  /// `settings` have paging, and must outlive it.
  explicit PageTally(const ExtractSettings& settings) : settings_(settings), paging_(*settings.paging) {}

  void add(const JsonPage& page);
  /// After the last page.
  void finish();

  [[nodiscard]] bool has_seen(const JsonPage& page) const;
  [[nodiscard]] bool has_total() const { return total_.has_value(); }
  [[nodiscard]] bool is_at_total() const { return total_ == records_; }
  [[nodiscard]] bool is_at_likely_total() const { return likely_total_ == records_; }
  [[nodiscard]] int64_t pages() const { return pages_; }
  [[nodiscard]] int64_t records() const { return records_; }
  [[nodiscard]] int64_t longest_page() const { return longest_; }
  /// The last page with records had fewer than an earlier one.
  [[nodiscard]] bool has_tailed_off() const { return latest_ < longest_; }

 private:
  void take_total(const JsonPage& page);
  void check_length(int64_t length);

  const ExtractSettings& settings_;
  const Paging& paging_;
  int64_t pages_ = 0;
  int64_t records_ = 0;
  int64_t longest_ = 0;
  int64_t latest_ = 0;
  int empty_in_a_row_ = 0;
  std::optional<int64_t> total_;
  std::optional<int64_t> likely_total_;
  std::unordered_set<uint64_t> page_hashes_;
  /// Of each record, with its page.
  std::vector<std::pair<uint64_t, int64_t>> record_hashes_;
};

}  // namespace sluice::connectors::http
