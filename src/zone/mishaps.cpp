#include "zone/mishaps.h"

#include "base/log.h"
#include "store/statements.h"

namespace sluice::zone {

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
