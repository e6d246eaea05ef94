#include "store/message_queues.h"

#include "store/statements.h"

namespace sluice::store {

uint64_t count_message_queue(sql::Connection& connection, const std::string& name) {
  return scalar(
             connection,
             "SELECT SUM(k.messages) FROM sluice_agents AS a JOIN sluice_spans AS p ON p.agent = a.name"
             " JOIN sluice_packs AS k ON k.stream = p.stream AND k.last_id > p.after_id AND k.last_id <= p.through_id"
             " WHERE a.name = ? AND k.last_id > a.events",
             {name}) +
         scalar(connection, "SELECT COUNT(*) FROM sluice_set_aside WHERE agent = ?", {name});
}

void erase_message_queue(sql::Connection& transaction, const std::string& name) {
  if (scalar(transaction, "SELECT 1 FROM sluice_agents WHERE name = ?", {name}) == 0) return;
  raise_counter(transaction, zone_counter);
  // So that a config that still has it opens its spans again.
  transaction.execute(
      "UPDATE sluice_streams SET routing = 0 WHERE name IN (SELECT stream FROM sluice_spans WHERE agent = ?)", {name});
  for (const char* rows :
       {"sluice_spans WHERE agent", "sluice_set_aside WHERE agent", "sluice_provisions WHERE agent",
        "sluice_missed_deletes WHERE agent", "sluice_open_requests WHERE requester", "sluice_agents WHERE name"})
    transaction.execute(fmt::format("DELETE FROM {} = ?", rows), {name});
}

}  // namespace sluice::store
