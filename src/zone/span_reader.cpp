#include "zone/span_reader.h"

#include <algorithm>

#include "store/statements.h"

namespace sluice::zone {

Subscription subscription_of(const Config& config, const std::string& agent, const Span& span) {
  const Subscriber* subscriber = config.find(agent);
  const Subscription* configured =
      subscriber != nullptr && is_topic_name(span.stream) ? subscriber->subscription_to(span.stream) : nullptr;
  return configured != nullptr ? *configured : decode_selection(span);
}

SpanReader::SpanReader(store::Database& store, PackCache& cache, const Span& span, Subscription subscription,
                       Position after)
    : store_(store),
      cache_(cache),
      span_(span),
      subscription_(std::move(subscription)),
      selection_(encode_selection(subscription_)),
      start_(span.start(after)),
      listed_(start_) {}

void SpanReader::list_packs() {
  constexpr int64_t largest_page = 256;
  constexpr std::string_view query =
      "SELECT last_id, topic, kind, opaque, publisher, publication, messages,"
      " CASE WHEN LENGTH(pack) <= 4096 THEN pack END, blob_id, part"
      " FROM sluice_packs WHERE stream = ? AND last_id > ? AND last_id <= ? ORDER BY last_id LIMIT ?";
  const auto read_row = [](store::Cursor& row) {
    return Row{row.integer(),
               {row.text(), "", static_cast<MessageKind>(row.integer()), row.integer() != 0, row.text(), row.integer()},
               {row.integer(), row.text(), row.integer(), static_cast<uint32_t>(row.integer())}};
  };
  std::vector<Row> rows = store_.get([&](sql::Connection& connection) {
    return store::select(connection, query, {span_.stream, listed_, span_.through, page_}, read_row);
  });
  listed_ = std::ssize(rows) < page_ ? span_.through : rows.back().last_id;
  page_ = std::min(4 * page_, largest_page);
  std::ranges::move(rows, std::back_inserter(rows_));
}

MessageId SpanReader::bound() {
  if (pack_ && next_ < pack_->entries().size()) return pack_->entries()[next_].id;
  pack_.reset();
  if (rows_.empty() && listed_ < span_.through) list_packs();
  return rows_.empty() ? no_end : rows_.front().last_id - rows_.front().pack.messages + 1;
}

PackCache::Shared SpanReader::open_whole(const Row& row) {
  std::string bytes = row.pack.bytes;
  if (row.pack.blob != 0) {
    store::read_blob(store_, row.pack.blob, row.pack.part, 1, [&](uint32_t, std::string_view part) { bytes = part; });
  } else if (bytes.empty()) {
    store_.use([&](sql::Connection& connection) {
      store::for_each_row(connection, "SELECT pack FROM sluice_packs WHERE stream = ? AND last_id = ?",
                          {span_.stream, row.last_id}, [&](store::Cursor& found) { bytes = found.text(); });
    });
    if (bytes.empty()) fail("the messages up to {} were removed while they were being read", row.last_id);
  }
  return std::make_shared<const OpenPack>(row.envelope, row.last_id, row.pack.messages, bytes);
}

const OpenPack::Entry* SpanReader::entry() {
  if (pack_) return &pack_->entries()[next_];
  const Row& row = rows_.front();
  const auto whole = [&] { return cache_.get(row.last_id, {}, [&] { return open_whole(row); }); };
  pack_ = selection_.empty() ? whole() : cache_.get(row.last_id, selection_, [&] {
    if (!selector_) selector_ = std::make_unique<Selector>(subscription_);
    return within("the subscription to " + span_.stream,
                  [&] { return std::make_shared<const OpenPack>(*whole(), *selector_); });
  });
  rows_.pop_front();
  next_ = std::ranges::upper_bound(pack_->entries(), start_, {}, &OpenPack::Entry::id) - pack_->entries().begin();
  return nullptr;
}

}  // namespace sluice::zone
