#include "zone/known_objects.h"

#include <utility>

#include "store/encoding.h"
#include "store/statements.h"

namespace sluice::zone {

KnownObjects::KnownObjects(store::Database& store, store::Lease* lease, std::string job,
                           std::vector<std::string> columns)
    : store_(store), lease_(lease), job_(std::move(job)), columns_(std::move(columns)) {}

void KnownObjects::read(std::span<const DecodedEvent> events) {
  const auto remember = [&](store::Cursor& row) {
    Object& object = objects_[row.text()];
    object.is_known = true;
    const std::string record = row.text();
    for (store::Decoder decoder(record, "an object of a topic"); !decoder.at_end();) {
      const std::string name(decoder.text());
      object.values[name] = decoder.text();
    }
  };
  store_.use([&](sql::Connection& connection) {
    store::Bulk lookup(
        connection,
        {.head = "SELECT hash, record FROM sluice_known_objects WHERE job = ? AND hash IN (", .item = "?", .tail = ")"},
        {job_}, remember);
    for (const DecodedEvent& event : events) {
      const std::string hash = store::digest(event.identity);
      if (!event.identity.empty() && objects_.try_emplace(hash).second && event.op != Op::insert)
        lookup.add({sql::Param::blob(hash)});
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
    for (const auto& [name, value] : object.values) {
      if (value) encoder.text(name).text(*value);
    }
    const std::string record = encoder.take();
    // A deleted one stays for a while, as its delete may be read again.
    rows.add({job_, sql::Param::blob(hash), object.is_deleted ? store::stored(now()) : 0, sql::Param::blob(record)});
  }
  rows.flush();
}

std::vector<bool> KnownObjects::complete(std::span<DecodedEvent> events) {
  read(events);
  std::vector<bool> is_whole;
  for (DecodedEvent& event : events) {
    is_whole.push_back(event.op == Op::insert || event.values.size() == columns_.size());
    if (event.identity.empty()) continue;
    Object& object = objects_[store::digest(event.identity)];
    if (!is_whole.back() && !object.is_known) continue;
    is_whole.back() = true;
    if (event.op == Op::insert) object = {};
    object.is_known = true;
    object.is_deleted = event.op == Op::remove;
    for (auto& [column, value] : std::exchange(event.values, {})) object.values[columns_.at(column)] = std::move(value);
    for (size_t column = 0; column < columns_.size(); ++column)
      event.values.emplace_back(column, object.values[columns_[column]]);
  }
  if (lease_ == nullptr || objects_.empty()) return is_whole;
  lease_->write([&](const store::Fenced& transaction) { save(transaction.connection()); });
  objects_.clear();
  return is_whole;
}

}  // namespace sluice::zone
