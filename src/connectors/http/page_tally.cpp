#include "connectors/http/page_tally.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"

namespace sluice::connectors::http {

void PageTally::add(const JsonPage& page) {
  ++pages_;
  if (!settings_.trust_reply) page.refuse_errors();
  take_total(page);
  check_length(std::ssize(page.records()));
  if (page.records().empty()) return;
  if (!page_hashes_.insert(hash64(page.text())).second)
    fail("it repeats an earlier page. Check that the server knows the names in `paging`.");
  records_ += std::ssize(page.records());
  if (total_ && records_ > *total_)
    fail("the total is {}, but {} have come", with_commas(*total_), counted(records_, "record"));
  if (settings_.trust_reply) return;
  for (const std::string_view record : page.records()) record_hashes_.emplace_back(hash64(record), pages_);
}

bool PageTally::has_seen(const JsonPage& page) const { return page_hashes_.contains(hash64(page.text())); }

void PageTally::take_total(const JsonPage& page) {
  if (paging_.total.empty()) {
    if (!settings_.trust_reply) likely_total_ = std::max(likely_total_, page.likely_total());
    return;
  }
  const std::string text = page.at(paging_.total);
  // Counting is costly, so some servers do it only once.
  if (text.empty() && total_) return;
  // As in "Content-Range: 0-99/250".
  const int64_t total = parse_integer(text.substr(text.rfind('/') + 1)).value_or(-1);
  if (total < 0) fail("the reply has no count at {}, where `paging.total` looks for one", paging_.total);
  if (total_ && total != *total_) {
    fail("the total went from {} to {} while the pages were read, so some records may have been missed",
         with_commas(*total_), with_commas(total));
  }
  total_ = total;
}

void PageTally::check_length(int64_t length) {
  constexpr int most_empty_in_a_row = 1000;
  empty_in_a_row_ = length == 0 ? empty_in_a_row_ + 1 : 0;
  if (empty_in_a_row_ > most_empty_in_a_row)
    fail("{} pages in a row are empty, which is the limit", with_commas(most_empty_in_a_row));
  if (length == 0) return;
  // An offset goes on from where a short page ended. A page's number cannot, so only a total can vouch for the gap.
  if (paging_.style == Paging::Style::page && !total_ && latest_ != 0 &&
      latest_ < std::max({int64_t{paging_.limit.empty() ? paging_.size : 0}, longest_, length})) {
    fail("the page before it was short, with {}, so some may be missing. Set `paging.total` if the server gives one.",
         counted(latest_, "record"));
  }
  latest_ = length;
  longest_ = std::max(longest_, length);
}

void PageTally::finish() {
  if (const auto total = total_ ? total_ : likely_total_; total > records_) {
    fail("the extract is incomplete: the total is {}, but the pages ended after {}.{}", with_commas(*total),
         counted(records_, "record"), total_ ? "" : " If that total counts something else, set `trust_reply = true`.");
  }
  std::ranges::sort(record_hashes_);
  const auto twin = std::ranges::adjacent_find(record_hashes_, [](const auto& left, const auto& right) {
    return left.first == right.first && left.second != right.second;
  });
  if (twin == record_hashes_.end()) return;
  fail(
      "page {} repeats a record of page {}, so another may have been missed. Ask for a fixed order in `path` or, if "
      "the source has equal records, set `trust_reply = true`.",
      std::next(twin)->second, twin->second);
}

}  // namespace sluice::connectors::http
