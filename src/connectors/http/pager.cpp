#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>

#include "base/hash.h"
#include "base/text.h"
#include "connectors/http/fetch.h"
#include "connectors/http/links.h"
#include "connectors/http/page_tally.h"
#include "connectors/http/stranger.h"
#include "formats/growing_file.h"
#include "formats/readers.h"
#include "net/http_client.h"

namespace sluice::connectors::http {
namespace {

std::optional<int64_t> number_in(const std::string& url, std::string_view name) {
  return parse_integer(parameter_of(url, name).value_or(""));
}

/// Whether a link counts records or pages, rather than hold the server's own bookmark.
bool goes_by_position(const std::string& url) {
  constexpr std::array names{"offset", "page", "skip", "$skip", "%24skip", "start", "startIndex"};
  return std::ranges::any_of(names, [&](const char* name) { return number_in(url, name).has_value(); });
}

/// Writes the records of all the pages as one JSON array, which it closes only once they are known to be whole.
class Pager {
 public:
  Pager(const Fetch& fetch, const std::stop_token& stop)
      : fetch_(fetch),
        paging_(*fetch.settings.paging),
        home_(fetch.remote->url()),
        first_{fetch.request.url, fetch.request.body},
        client_(fetch.remote, stop, [] {}),
        strangers_(fetch.remote->settings, stop),
        tally_(fetch.settings) {
    if (!paging_.limit.empty()) first_ = first_.with(paging_.limit, paging_.size);
  }

  void write_to(formats::ByteWriter& output) {
    output.write("[");
    for (std::optional<PageAddress> next = paging_.counts() ? address_after(0, 0) : first_; next;)
      next = within(fmt::format("page {}", tally_.pages() + 1), [&] { return read_page(*next, output); });
    tally_.finish();
    recheck();
    output.write("]");
  }

 private:
  /// Where a page ended. If an earlier record goes before the next page is read, one slips back over that line unseen.
  struct Seam {
    int64_t page;
    PageAddress address;
    /// Of the page's last record.
    size_t index;
    uint64_t identity;
    /// With offsets, that record alone can be asked for.
    std::optional<PageAddress> record;
    bool holds = false;
  };

  [[nodiscard]] bool is_home(const PageAddress& address) const {
    return net::ServerUrl::parse(address.url).origin() == home_.origin();
  }

  [[nodiscard]] net::ClientRequest request_for(const PageAddress& address) const {
    net::ClientRequest request = fetch_.request;
    request.url = address.url;
    request.body = address.body;
    return request;
  }

  net::ClientReply ask(const PageAddress& address) {
    return is_home(address) ? client_.send(request_for(address)) : strangers_.get(net::ServerUrl::parse(address.url));
  }

  [[nodiscard]] JsonPage page_of(net::ClientReply reply) const {
    if (reply.status != 200 && reply.status != 206) throw Error(reply.summary());
    if (!reply.failure.empty()) throw Error(reply.failure);
    return {std::move(reply), fetch_.options};
  }

  [[nodiscard]] PageAddress address_after(int64_t pages, int64_t records) const {
    const bool is_offset = paging_.style == Paging::Style::offset;
    return first_.with(is_offset ? paging_.offset : paging_.page, *paging_.start + (is_offset ? records : pages));
  }

  /// Returns the next, if there is one.
  std::optional<PageAddress> read_page(const PageAddress& address, formats::ByteWriter& output) {
    net::ClientReply reply = ask(address);
    if (is_past_the_end(reply)) {
      look_beyond(tally_.pages() + 1);
      return {};
    }
    const JsonPage page = page_of(std::move(reply));
    if (page.records().empty() && !tally_.has_total() && !is_home(address))
      fail("it is empty, perhaps because it is on another host, port or scheme, which gets no credentials");
    if (paging_.counts()) bare_reply_ = page.without_list(fetch_.options.records);
    if (tally_.records() > 0 && !page.records().empty()) output.write(",");
    tally_.add(page);
    output.write(page.text());
    std::optional<PageAddress> next = paging_.counts() ? count_on(page) : follow(page, address);
    const bool has_seam = next && !page.records().empty() && (paging_.counts() || goes_by_position(next->url));
    if (has_seam && paging_.recheck) note_seam(page, address);
    return next;
  }

  /// Some servers have no empty page. They leave out the list, or refuse, which is believed only where an end is due.
  [[nodiscard]] bool is_past_the_end(const net::ClientReply& reply) const {
    if (!paging_.counts() || tally_.records() == 0 || tally_.has_total() || !reply.failure.empty()) return false;
    if (reply.status == 200) return is_same_json(reply.body, bare_reply_);
    if (reply.status == 404 && paging_.style == Paging::Style::page && tally_.records() < paging_.size) return true;
    return std::ranges::count(std::array{204, 400, 404, 416}, reply.status) > 0 &&
           (tally_.has_tailed_off() || tally_.is_at_likely_total());
  }

  /// A short page proves nothing, since the server may have a smaller limit than ours.
  std::optional<PageAddress> count_on(const JsonPage& page) {
    if (page.records().empty() || tally_.is_at_total()) {
      if (!tally_.has_tailed_off() && tally_.has_total() == tally_.is_at_total()) look_beyond(tally_.pages());
      return {};
    }
    // With that limit as the size, the second page starts where the first ended, however the server counts.
    if (paging_.style == Paging::Style::page && !paging_.limit.empty() && !tally_.has_total() && tally_.pages() == 1 &&
        tally_.records() < paging_.size)
      first_ = first_.with(paging_.limit, tally_.records());
    return address_after(tally_.pages(), tally_.records());
  }

  /// An empty page may be a gap, and a total may be that of one page.
  void look_beyond(int64_t pages) {
    const int64_t gap = tally_.has_total() ? 0 : std::max<int64_t>({tally_.longest_page(), paging_.size, 1});
    if (!has_new_records(address_after(pages, tally_.records() + gap))) return;
    if (tally_.has_total()) fail("more records follow than the total of {}", with_commas(tally_.records()));
    fail("it is empty, but records follow it, so some are missing");
  }

  /// Servers answer in many ways when asked for what lies past the end.
  bool has_new_records(const PageAddress& address) {
    net::ClientReply reply = ask(address);
    if (net::is_transient(reply) && !tally_.has_total()) throw Error(reply.summary());
    try {
      const JsonPage page = page_of(std::move(reply));
      return !page.records().empty() && !tally_.has_seen(page);
    } catch (const Error&) {
      return false;
    }
  }

  std::optional<PageAddress> follow(const JsonPage& page, const PageAddress& address) {
    const std::string more = paging_.more.empty() ? "" : page.at(paging_.more);
    if (more == "false" || (tally_.is_at_total() && page.records().empty())) return {};
    const bool is_link = paging_.style == Paging::Style::link;
    const std::string mark = is_link ? next_link(page.reply()) : page.at(paging_.next);
    if (mark.empty() || mark == "false") {
      const bool is_trusted = fetch_.settings.trust_reply || tally_.has_total();
      const std::string sign = more == "true" ? paging_.more : is_trusted ? "" : page.sign_of_more();
      if (sign.empty()) return {};
      fail("the reply's {} says that there are more records, but {} names no next page. Check `paging`.", sign,
           is_link ? "its `Link` header" : paging_.next);
    }
    const bool is_url = is_link || mark.starts_with("http://") || mark.starts_with("https://") ||
                        (paging_.cursor.empty() && (mark.starts_with('/') || mark.find('?') != std::string::npos));
    PageAddress next = is_url ? PageAddress{follow_link(mark, page.reply().url, home_), first_.body}
                              : first_.with(paging_.cursor.empty() ? "cursor" : paging_.cursor, mark);
    visited_.insert(hash64(address.url + address.body));
    if (visited_.contains(hash64(next.url + next.body)))
      fail("it leads back to a page that has been read, so the pages would repeat");
    const auto number = number_in(address.url, "page");
    if (const auto following = number_in(next.url, "page"); number && following > number && *following - 1 != *number)
      fail("it leads past a page, which is missing");
    return next;
  }

  void note_seam(const JsonPage& page, const PageAddress& address) {
    Seam seam{tally_.pages(), address, page.records().size() - 1,
              identity_of(page.records().back(), fetch_.options.expected_columns)};
    if (paging_.style == Paging::Style::offset) {
      seam.record = address_after(0, tally_.records() - 1);
      if (!paging_.limit.empty()) seam.record = seam.record->with(paging_.limit, 1);
    }
    seams_.push_back(std::move(seam));
  }

  [[nodiscard]] bool has_record_at(const net::ClientReply& reply, size_t index, const Seam& seam) const {
    const JsonPage page = page_of(reply);
    return index < page.records().size() &&
           identity_of(page.records()[index], fetch_.options.expected_columns) == seam.identity;
  }

  /// Side by side and with the least bytes, until one is in doubt.
  void recheck_quickly() {
    bool has_doubt = false;
    auto seam = seams_.begin();
    client_.run([&]() -> std::optional<net::Call> {
      if (has_doubt || seam == seams_.end() || !is_home(seam->address)) return std::nullopt;
      Seam& one = *seam++;
      return net::Call{request_for(one.record.value_or(one.address)),
                       [this, &one, &has_doubt](const net::ClientReply& reply) {
                         try {
                           one.holds = has_record_at(reply, one.record ? 0 : one.index, one);
                         } catch (const Error&) {
                           one.holds = false;
                         }
                         has_doubt |= !one.holds;
                       }};
    });
  }

  /// A server may take only offsets at which a page starts, so the page itself has the last word.
  void recheck() {
    recheck_quickly();
    for (const Seam& seam : seams_) {
      within(fmt::format("page {}, asked for again", seam.page), [&] {
        if (seam.holds || has_record_at(ask(seam.address), seam.index, seam)) return;
        fail(
            "records moved while the pages were read, so some may have been missed. If that is so on every run, ask "
            "for a fixed order in `path`.");
      });
    }
  }

  const Fetch& fetch_;
  const Paging& paging_;
  const net::ServerUrl home_;
  PageAddress first_;
  /// The latest page without its list.
  std::string bare_reply_;
  net::HttpClient client_;
  Strangers strangers_;
  PageTally tally_;
  std::unordered_set<uint64_t> visited_;
  std::vector<Seam> seams_;
};

}  // namespace

std::unique_ptr<Source> read_pages(const Fetch& fetch) {
  const auto produce = [fetch](formats::ByteWriter& output, const std::stop_token& stop) {
    within(fetch.name, [&] { Pager(fetch, stop).write_to(output); });
  };
  auto pages = std::make_shared<formats::GrowingFile>(fetch.name, fetch.stop, produce);
  return formats::read_json(std::make_unique<formats::GrowingFileReader>(std::move(pages)),
                            {.columns = fetch.options.columns});
}

}  // namespace sluice::connectors::http
