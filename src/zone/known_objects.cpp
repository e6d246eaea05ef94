#include "zone/known_objects.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "record/schema.h"
#include "store/encoding.h"
#include "store/statements.h"

namespace sluice::zone {

KnownObjects::KnownObjects(store::Database& store, store::Lease* lease, std::string job,
                           std::vector<std::string> columns, std::vector<std::string> key, MessageId consumed)
    : store_(store),
      lease_(lease),
      job_(std::move(job)),
      columns_(std::move(columns)),
      key_(std::move(key)),
      consumed_(consumed) {}

void KnownObjects::read(std::span<const DecodedEvent> events) {
  const auto remember = [&](store::Cursor& row) {
    Object& object = objects_[row.text()];
    object.is_known = true;
    object.is_deleted = row.integer() != 0;
    const std::string record = row.text();
    store::Decoder decoder(record, "an object of a topic");
    object.values = store::decode_parameters(decoder.text(), "an object of a topic");
    if (decoder.number() != static_cast<uint64_t>(consumed_)) return;
    while (!decoder.at_end())
      object.formers.push_back(store::decode_parameters(decoder.text(), "an object of a topic"));
  };
  store_.use([&](sql::Connection& connection) {
    store::Bulk lookup(connection,
                       {.head = "SELECT hash, deleted_at, record FROM sluice_known_objects WHERE job = ? AND hash IN (",
                        .item = "?",
                        .tail = ")"},
                       {job_}, remember);
    for (const DecodedEvent& event : events) {
      const std::string hash = store::digest(event.identity);
      if (!event.identity.empty() && objects_.try_emplace(hash).second) lookup.add({sql::Param::blob(hash)});
    }
    lookup.flush();
  });
}

void KnownObjects::save(sql::Connection& transaction) const {
  store::Bulk rows(transaction, {.head = "REPLACE INTO sluice_known_objects (job, hash, deleted_at, record) VALUES ",
                                 .item = "(?, ?, ?, ?)"});
  for (const auto& [hash, object] : objects_) {
    if (!object.is_known) continue;
    store::Encoder encoder;
    encoder.text(store::encode_parameters(object.values)).number(consumed_);
    for (const Values& former : object.formers) encoder.text(store::encode_parameters(former));
    const std::string record = encoder.take();
    // A deleted one stays for a while, as its delete may be read again.
    rows.add({job_, sql::Param::blob(hash), object.is_deleted ? store::stored(now()) : 0, sql::Param::blob(record)});
  }
  rows.flush();
}

bool KnownObjects::have_one_key(const Values& one, const Values& other) const {
  const auto value_in = [](const Values& values, const std::string& column) {
    return values.contains(column) ? values.at(column) : "";
  };
  return std::ranges::all_of(columns_, [&](const std::string& column) {
    return !names_column(key_, column) || value_in(one, column) == value_in(other, column);
  });
}

DecodedEvent KnownObjects::event_of(Op op, const Values& values) const {
  DecodedEvent event{op};
  for (const std::string& column : columns_)
    event.values.emplace_back(event.values.size(),
                              values.contains(column) ? std::optional(values.at(column)) : std::nullopt);
  return event;
}

/// Gives `Completion::deletes`.
std::vector<DecodedEvent> KnownObjects::apply(DecodedEvent& event, Object& object) const {
  const Values before = object.values;
  if (event.op == Op::insert) object.values.clear();
  for (auto& [column, value] : event.values) {
    object.values.erase(columns_.at(column));
    if (value) object.values.emplace(columns_.at(column), std::move(*value));
  }
  event.values = event_of(event.op, object.values).values;

  const auto is_listed = [&](const Values& former) { return have_one_key(former, before); };
  if (object.is_known && !object.is_deleted && !have_one_key(before, object.values) &&
      std::ranges::none_of(object.formers, is_listed))
    object.formers.push_back(before);
  object.is_known = true;
  object.is_deleted = event.op == Op::remove;
  std::vector<DecodedEvent> deletes;
  for (const Values& former : object.formers) {
    if (!have_one_key(former, object.values)) deletes.push_back(event_of(Op::remove, former));
  }
  return deletes;
}

std::vector<KnownObjects::Completion> KnownObjects::complete(std::span<DecodedEvent> events) {
  read(events);
  std::vector<Completion> completions;
  for (DecodedEvent& event : events) {
    Completion& completion = completions.emplace_back();
    completion.is_whole = event.op == Op::insert || event.values.size() == columns_.size();
    if (event.identity.empty()) continue;
    Object& object = objects_[store::digest(event.identity)];
    if (completion.is_whole || object.is_known) completion = {true, apply(event, object)};
  }
  if (lease_ == nullptr || objects_.empty()) return completions;
  lease_->write([&](const store::Fenced& transaction) { save(transaction.connection()); });
  objects_.clear();
  return completions;
}

}  // namespace sluice::zone
