#include "zone/set_aside.h"

#include <algorithm>

#include "base/secret.h"
#include "base/text.h"
#include "store/statements.h"
#include "zone/agent_log.h"
#include "zone/missed_deletes.h"
#include "zone/spans.h"

namespace sluice::zone {
namespace {

/// `is_selected` says that the subscription's filter and columns have been applied to it.
void copy_aside(sql::Connection& transaction, const std::string& agent, const Message& message,
                const std::string& reason, bool is_selected) {
  // Another process may be reading the same message.
  update_agent(transaction, agent, "epoch = epoch");
  if (store::scalar(transaction, "SELECT 1 FROM sluice_set_aside WHERE agent = ? AND id = ?", {agent, message.id}) != 0)
    return;
  transaction.execute(
      fmt::format("INSERT INTO sluice_set_aside (at, agent, id, topic, reason, message, kind, opaque, publisher, label,"
                  " selected) VALUES ({}, {})",
                  store::clock_sql(transaction), store::marks(10)),
      {agent, message.id, message.topic, printable(scrub(reason), most_log_bytes), sql::Param::blob(message.text),
       static_cast<int>(message.kind), message.is_opaque, message.publisher, sql::Param::blob(message.label),
       is_selected});
  write_log(transaction, agent, log::Level::error,
            fmt::format("message {} of {} was set aside: {}", message.id, message.topic, reason));
}

}  // namespace

void keep_aside(sql::Connection& transaction, const std::string& agent, const Message& message,
                const std::string& reason) {
  copy_aside(transaction, agent, message, reason, false);
}

void set_aside(sql::Connection& transaction, const std::string& agent, const Message& message,
               const std::string& reason) {
  copy_aside(transaction, agent, message, reason, true);
  note_missed_deletes(transaction, agent, {&message, 1});
  acknowledge_one(transaction, agent, message.position);
}

std::vector<SetAside> list_set_aside(sql::Connection& connection, const std::string& agent, size_t most) {
  std::vector<SetAside> messages = store::select(
      connection,
      "SELECT id, at, topic, reason, message FROM sluice_set_aside WHERE agent = ? ORDER BY id DESC LIMIT ?",
      {agent, most},
      [](store::Cursor& row) { return SetAside{row.integer(), row.instant(), row.text(), row.text(), row.text()}; });
  std::ranges::reverse(messages);
  return messages;
}

std::optional<WholeSetAside> find_set_aside(sql::Connection& connection, const std::string& agent, MessageId id) {
  const auto read_row = [](store::Cursor& row) {
    return WholeSetAside{SetAside{row.integer(), row.instant(), row.text(), row.text(), row.text()},
                         static_cast<MessageKind>(row.integer()),
                         row.integer() != 0,
                         row.text(),
                         row.text(),
                         row.integer() != 0};
  };
  return store::first_of(store::select(connection,
                                       "SELECT id, at, topic, reason, message, kind, opaque, publisher, label, selected"
                                       " FROM sluice_set_aside WHERE agent = ? AND id = ?",
                                       {agent, id}, read_row));
}

}  // namespace sluice::zone
