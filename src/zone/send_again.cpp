#include "zone/send_again.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "store/statements.h"
#include "zone/agent_log.h"
#include "zone/appender.h"
#include "zone/later_changes.h"
#include "zone/selector.h"

namespace sluice::zone {
namespace {

/// Rising, and each once.
std::vector<MessageId> ids_aside(sql::Connection& connection, const std::string& agent,
                                 std::span<const MessageId> ids) {
  std::vector<MessageId> all =
      store::select_numbers(connection, "SELECT id FROM sluice_set_aside WHERE agent = ? ORDER BY id", {agent});
  if (ids.empty()) return all;
  const std::set<MessageId> chosen(ids.begin(), ids.end());
  for (const MessageId id : chosen) {
    if (!std::ranges::binary_search(all, id))
      fail("{0} has no message {1} set aside. See `sluice agent queue {0} --aside`.", agent, id);
  }
  return {chosen.begin(), chosen.end()};
}

uint64_t remove_aside(sql::Connection& transaction, const std::string& agent, MessageId id) {
  return transaction.execute("DELETE FROM sluice_set_aside WHERE agent = ? AND id = ?", {agent, id});
}

class Resender {
 public:
  Resender(store::Database& store, const Config& config, const std::string& agent, const SendAgain& wanted,
           MessageId first)
      : config_(config), agent_(agent), wanted_(wanted) {
    if (wanted.even_if_stale) return;
    // The long read comes before the zone is locked.
    later_.emplace(store, config, agent, first).catch_up();
  }

  SentAgain send(sql::Connection& transaction, std::span<const MessageId> ids) {
    Appender appender(transaction, config_);
    if (later_) later_->catch_up();
    SentAgain outcome;
    for (const MessageId id : ids) {
      if (const auto message = find_set_aside(transaction, agent_, id))
        send_one(transaction, appender, *message, outcome);
    }
    appender.finish();
    if (outcome.queued != 0) {
      write_log(transaction, agent_, log::Level::info,
                fmt::format("{} queued again by {}", counted(outcome.queued, "set-aside message"), wanted_.by));
    }
    return outcome;
  }

 private:
  /// What is to be stored, or nothing. A message for one agent passes no filter later, so it must do so here.
  std::optional<std::string> text_of(const WholeSetAside& message) {
    if (message.kind != MessageKind::event) fail("it is a request or a response, so the requester has to ask again");
    const Subscriber* subscriber = config_.find(agent_);
    if (subscriber != nullptr && !message.is_selected) {
      const Subscription* subscription = subscriber->subscription_to(message.topic);
      if (subscription == nullptr) fail("the agent no longer subscribes to {}", message.topic);
      if (!subscription->takes_all()) {
        if (message.is_opaque) fail("it is not JSON, so `where` and `columns` cannot be applied to it");
        return Selector(*subscription).select(message.text, job_named_by(message.publisher).has_value());
      }
    }
    return message.is_opaque ? message.text : json_object(parser_.object(message.text));
  }

  void send_one(sql::Connection& transaction, Appender& appender, const WholeSetAside& message, SentAgain& outcome) {
    std::optional<std::string> text;
    try {
      text = text_of(message);
    } catch (const Error& error) {
      return outcome.left.push_back({message.id, error.what()});
    }
    if (text) {
      const std::string why_stale = later_ ? later_->why_stale(transaction, message) : "";
      if (!why_stale.empty()) return outcome.left.push_back({message.id, why_stale, true});
      Packer packer;
      packer.add(message.label, *text);
      appender.append({message.topic, agent_, message.kind, message.is_opaque, message.publisher, random_id()},
                      packer.take());
    }
    (text ? outcome.queued : outcome.filtered) += remove_aside(transaction, agent_, message.id);
  }

  const Config& config_;
  const std::string& agent_;
  const SendAgain& wanted_;
  std::optional<LaterChanges> later_;
  MessageParser parser_;
};

}  // namespace

SentAgain send_again(store::Database& store, const Config& config, const std::string& agent, const SendAgain& wanted) {
  // Publishers wait for each transaction.
  constexpr size_t at_once = 100;
  const std::vector<MessageId> ids = store.get(ids_aside, agent, wanted.ids);
  SentAgain all;
  if (ids.empty()) return all;
  Resender resender(store, config, agent, wanted, ids.front());
  for (size_t start = 0; start < ids.size(); start += at_once) {
    SentAgain some;
    store.transact([&](sql::Connection& transaction) {
      some = resender.send(transaction, std::span(ids).subspan(start, std::min(at_once, ids.size() - start)));
    });
    all.queued += some.queued;
    all.filtered += some.filtered;
    std::ranges::move(some.left, std::back_inserter(all.left));
  }
  return all;
}

uint64_t drop_set_aside(sql::Connection& transaction, const std::string& agent, std::span<const MessageId> ids,
                        const std::string& by) {
  uint64_t dropped = 0;
  if (ids.empty()) {
    dropped = transaction.execute("DELETE FROM sluice_set_aside WHERE agent = ?", {agent});
  } else {
    for (const MessageId id : ids_aside(transaction, agent, ids)) dropped += remove_aside(transaction, agent, id);
  }
  if (dropped != 0) {
    write_log(transaction, agent, log::Level::error,
              fmt::format("{} purged by {}", counted(dropped, "set-aside message"), by));
  }
  return dropped;
}

}  // namespace sluice::zone
