#include "zone/sweep.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "store/message_queues.h"
#include "store/trim.h"
#include "zone/appender.h"
#include "zone/queue.h"
#include "zone/spans.h"

namespace sluice::zone {
namespace {

using store::Fenced;

/// For each stream, the id up to which no queue needs it.
std::map<std::string, MessageId> delivered_parts(sql::Connection& connection) {
  // The streams are read first: a span that opens later starts after all this.
  std::map<std::string, MessageId> delivered;
  store::for_each_row(connection, "SELECT name, last_id FROM sluice_streams", {}, [&](store::Cursor& row) {
    const std::string name = row.text();
    delivered[name] = name.starts_with(kept_back_stream("")) ? 0 : row.integer();
  });
  for (const Queue& queue : read_queues(connection)) {
    for (const Span& span : queue.spans) {
      const MessageId start = span.start(queue.state.acknowledged);
      if (start < span.through) delivered[span.stream] = std::min(delivered[span.stream], start);
    }
  }
  return delivered;
}

struct StoredPack {
  MessageId last_id = 0;
  uint64_t messages = 0;
  store::BlobId blob = 0;
};

void trim_stream(store::Sweeper& sweeper, const std::string& stream, MessageId through) {
  // A pack may have 256 KiB.
  constexpr size_t page = 100;
  const auto first_packs = [&](sql::Connection& connection) {
    return store::select(
        connection, "SELECT last_id, messages, blob_id FROM sluice_packs WHERE stream = ? ORDER BY last_id LIMIT ?",
        {stream, page + 1}, [](store::Cursor& row) { return StoredPack{row.integer(), row.count(), row.integer()}; });
  };
  while (true) {
    const std::vector<StoredPack> packs = sweeper.database().get(first_packs);
    const size_t count =
        std::min<size_t>(page, std::ranges::upper_bound(packs, through, {}, &StoredPack::last_id) - packs.begin());
    if (count == 0) return;
    std::set<store::BlobId> blobs;
    uint64_t messages = 0;
    for (const StoredPack& pack : std::span(packs).first(count)) {
      blobs.insert(pack.blob);
      messages += pack.messages;
    }
    blobs.erase(0);
    // The packs of one blob follow each other.
    if (count < packs.size()) blobs.erase(packs[count].blob);
    sweeper.write([&](const Fenced& transaction) {
      transaction.connection().execute("DELETE FROM sluice_packs WHERE stream = ? AND last_id <= ?",
                                       {stream, packs[count - 1].last_id});
      sweeper.release(transaction, pack_holder, std::vector(blobs.begin(), blobs.end()));
    });
    sweeper.delete_released();
    sweeper.count("message", messages);
  }
}

/// One that a person has disabled or put to sleep keeps that, in case the config that lacks it is only an older one.
bool is_forgotten(sql::Connection& connection, const std::string& agent, Instant through) {
  const AgentState state = find_agent(connection, agent);
  const Backlog backlog = backlog_of(connection, agent);
  return state.enabled && !state.sleeping && state.last_contact <= through && backlog.queued + backlog.set_aside == 0;
}

void trim_queues(store::Sweeper& sweeper, const Config& config, Instant through) {
  for (const Queue& queue : sweeper.database().get(read_queues)) {
    const std::string& agent = queue.state.name;
    if (!config.has_queue(agent) && sweeper.database().get(is_forgotten, agent, through)) {
      sweeper.write([&](const Fenced& fenced) {
        lock_zone(fenced.connection());
        if (is_forgotten(fenced.connection(), agent, through)) store::erase_message_queue(fenced.connection(), agent);
      });
      continue;
    }
    for (const Span& span : queue.spans) {
      if (span.is_open || span.start(queue.state.acknowledged) < span.through) continue;
      sweeper.write([&](const Fenced& fenced) {
        fenced.connection().execute(
            "DELETE FROM sluice_spans WHERE agent = ? AND stream = ? AND after_id = ? AND through_id <> ?",
            {agent, span.stream, span.after, no_end});
      });
    }
  }
}

void trim_empty_streams(store::Sweeper& sweeper) {
  constexpr std::string_view empty_streams =
      "FROM sluice_streams WHERE NOT EXISTS (SELECT 1 FROM sluice_packs WHERE stream = sluice_streams.name)"
      " AND NOT EXISTS (SELECT 1 FROM sluice_spans WHERE stream = sluice_streams.name)";
  if (sweeper.numbers(fmt::format("SELECT 1 {} LIMIT 1", empty_streams)).empty()) return;
  sweeper.write([&](const Fenced& transaction) {
    lock_zone(transaction.connection());
    transaction.connection().execute(fmt::format("DELETE {}", empty_streams));
  });
}

/// Errors are counted apart, so that no flood of other lines pushes them out.
void trim_agent_log(store::Sweeper& sweeper, const std::string& agent, const Horizon& horizon) {
  for (const char* comparison : {"=", "<>"}) {
    const std::string lines = fmt::format("SELECT id FROM sluice_agent_log WHERE agent = ? AND level {} {}", comparison,
                                          static_cast<int>(log::Level::error));
    const std::vector<int64_t> excess =
        horizon.most_log_lines == 0
            ? std::vector<int64_t>()
            : sweeper.numbers(lines + " ORDER BY id DESC LIMIT 1 OFFSET ?", {agent, horizon.most_log_lines});
    while (true) {
      const std::vector<int64_t> ids = sweeper.numbers(
          lines + " AND (at <= ? OR id <= ?) ORDER BY id LIMIT ?",
          {agent, store::stored(horizon.log), excess.empty() ? 0 : excess.front(), store::rows_per_transaction});
      if (ids.empty()) break;
      sweeper.write([&](const Fenced& transaction) { store::delete_by_id(transaction, "sluice_agent_log", ids); });
      sweeper.count("log line", ids.size());
    }
  }
}

}  // namespace

void sweep_zone(store::Sweeper& sweeper, const Config& config, const Horizon& horizon) {
  store::Database& database = sweeper.database();
  for (const auto& [stream, through] : database.get(delivered_parts)) trim_stream(sweeper, stream, through);
  trim_queues(sweeper, config, horizon.abandoned);
  trim_empty_streams(sweeper);
  store::trim_hashes(sweeper, "sluice_message_ids", "agent", "at", horizon.ids, "message id");
  store::trim_hashes(sweeper, "sluice_known_objects", "job", "deleted_at", horizon.abandoned, "deleted object");
  for (const std::string& agent :
       database.get(store::names_in, std::string_view("sluice_agent_log"), std::string_view("agent")))
    trim_agent_log(sweeper, agent, horizon);
}

}  // namespace sluice::zone
