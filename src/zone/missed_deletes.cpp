#include "zone/missed_deletes.h"

#include <algorithm>

#include "store/statements.h"
#include "zone/agent_log.h"
#include "zone/change_json.h"
#include "zone/config.h"
#include "zone/reader.h"

namespace sluice::zone {
namespace {

/// It spares the others a parse.
bool may_be_delete_of_job(const Message& message) {
  return !message.is_opaque && job_named_by(message.publisher) &&
         message.text.find(R"("op":"delete")") != std::string_view::npos;
}

}  // namespace

void note_missed_deletes(sql::Connection& transaction, const std::string& agent, std::span<const Message> messages) {
  store::Bulk rows(transaction, {.head = "REPLACE INTO sluice_missed_deletes (agent, record, topic, message) VALUES ",
                                 .item = "(?, ?, ?, ?)"});
  MessageParser parser;
  for (const Message& message : messages) {
    if (!may_be_delete_of_job(message)) continue;
    const JsonChange change = parser.change(message.text);
    if (change.op != Op::remove) continue;
    const std::string text = JsonChange{Op::remove, change.key, change.key}.json();
    rows.add({agent, identity_of(message.topic, change.key), message.topic, sql::Param::blob(text)});
  }
  rows.flush();
}

void note_doomed_deletes(store::Database& store, const Config& config, const std::string& agent, Position through) {
  if (!config.has_queue(agent)) return;
  Reader reader(store, config);
  try {
    for (Position position; position.events < through.events;) {
      Packet packet = reader.peek(agent, {5000}, position);
      if (packet.messages.empty()) return;
      position = packet.through;
      std::erase_if(packet.messages, [&](const Message& message) {
        return message.id > through.events || !may_be_delete_of_job(message);
      });
      if (packet.messages.empty()) continue;
      store.transact_repeatably(
          [&](sql::Connection& transaction) { note_missed_deletes(transaction, agent, packet.messages); });
    }
  } catch (const sql::SqlError&) {
    throw;
  } catch (const Error& error) {
    // A purge is the way out of a queue that cannot be read.
    store.transact([&](sql::Connection& transaction) {
      write_log(transaction, agent, log::Level::error,
                fmt::format("a resync will lack the deletes among the dropped messages: {}", error.what()));
    });
  }
}

std::vector<MissedDelete> list_missed_deletes(sql::Connection& connection, const std::string& agent) {
  return store::select(connection, "SELECT record, topic, message FROM sluice_missed_deletes WHERE agent = ?", {agent},
                       [](store::Cursor& row) { return MissedDelete{row.integer(), row.text(), row.text()}; });
}

void forget_missed_deletes(sql::Connection& transaction, const std::string& agent, std::span<const int64_t> records) {
  const std::vector<sql::Param> leading{agent};
  store::Bulk rows(
      transaction,
      {.head = "DELETE FROM sluice_missed_deletes WHERE agent = ? AND record IN (", .item = "?", .tail = ")"}, leading);
  for (const int64_t record : records) rows.add({record});
  rows.flush();
}

}  // namespace sluice::zone
