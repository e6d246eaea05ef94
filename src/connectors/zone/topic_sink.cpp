#include "connectors/zone/topic_sink.h"

#include <map>
#include <utility>

#include "base/sleep.h"
#include "base/text.h"
#include "formats/input_limits.h"
#include "zone/agent_log.h"
#include "zone/draft.h"
#include "zone/publish.h"
#include "zone/selector.h"

namespace sluice::connectors {
namespace {

/// Loads that share a topic take turns, from their look at each other's baselines to their commit. Otherwise one's
/// delete could overtake another's insert. Null for a load that appends.
std::shared_ptr<store::Lease> await_turn(const std::string& topic, const LoadRequest& request) {
  if (request.layout.key.empty()) return nullptr;
  while (true) {
    if (auto turn = store::Lease::try_take(*request.run.store, "topic " + topic, request.lease)) return turn;
    sleep_unless_stopped(Milliseconds(20), request.run.oversight.stop);
    request.check_lease();
  }
}

/// By subscriber. It does not stop their queues, as old messages may well lack a column that is new.
std::map<std::string, std::string> find_unknown_columns(const zone::Config& config, const std::string& topic,
                                                        const LoadRequest& request) {
  std::map<std::string, std::string> faults;
  const std::vector<std::string> published = request.layout.schema.names();
  for (const auto& [name, agent] : config.subscribers) {
    const zone::Subscription* subscription = agent.subscription_to(topic);
    if (subscription == nullptr || subscription->topic != topic) continue;
    for (const std::string& column : subscription->columns) {
      if (names_column(published, column)) continue;
      faults[name] = fmt::format("its `columns` names {}, which job \"{}\" does not publish to {}.{}",
                                 quoted_value(column), request.run.job, topic, suggest(column, published));
    }
  }
  return faults;
}

class TopicSink final : public Sink {
 public:
  TopicSink(const TopicLoad& load, const LoadRequest& request)
      : turn_(await_turn(load.topic, request)),
        packer_(load, request.layout, *request.run.zone, *request.run.store),
        draft_(*request.run.lease, *request.run.zone, packer_.envelope(request.run.job)),
        faults_(find_unknown_columns(*request.run.zone, load.topic, request)),
        join_store_(request.join_store) {}

  Delivery upsert(const Changes& changes) override {
    return [this, packed = std::make_shared<ChangePacker::Packed>(packer_.pack(changes))] {
      draft_.add(std::move(packed->packs));
      return std::move(packed->rejections);
    };
  }

  Delivery remove(const Changes& changes) override { return upsert(changes); }

  void commit() override {
    if (draft_.messages() == 0) faults_.clear();
    // The turn lasts as long as this action.
    join_store_([publish = draft_.finish(), turn = turn_, faults = faults_](sql::Connection& transaction) {
      publish(transaction);
      // The zone is locked by now, so whoever takes the turn over publishes later.
      if (turn && store::find_lease(transaction, turn->name()).value_or(store::LeaseHolder()).token != turn->token())
        fail("this process was silent for too long, and another load has taken its turn at {}", turn->name());
      for (const auto& [agent, fault] : faults) zone::write_log(transaction, agent, log::Level::error, fault);
    });
  }

 private:
  std::shared_ptr<store::Lease> turn_;
  ChangePacker packer_;
  zone::Draft draft_;
  std::map<std::string, std::string> faults_;
  decltype(LoadRequest::join_store) join_store_;
};

}  // namespace

ChangePacker::ChangePacker(TopicLoad load, Layout layout, const zone::Config& config, store::Database& store)
    : load_(std::move(load)),
      layout_(std::move(layout)),
      config_(config),
      encoder_(formats::jsonl_encoder(layout_, formats::Content::changes)),
      most_bytes_(store.get(zone::message_limit)) {}

ChangePacker::Packed ChangePacker::pack(const Changes& changes, const zone::Subscription& subscription) const {
  Packed packed;
  if (changes.size() == 0) return packed;
  zone::Packer packer;
  const auto add = [&](uint32_t row, std::string_view label, std::string_view text) {
    if (text.size() <= most_bytes_) return packer.add(label, text);
    packed.rejections.push_back({.row = row, .reason = formats::too_long("the message", most_bytes_)});
  };
  if (load_.outbound) {
    uint32_t row = 0;
    for (const zone::OpaqueEvent& event : load_.outbound->encode(config_, load_.topic, layout_, changes)) {
      event.fault.empty() ? add(row, event.label, event.text)
                          : packed.rejections.push_back({.row = row, .reason = event.fault});
      ++row;
    }
  } else {
    std::optional<zone::Selector> selector;
    if (!subscription.takes_all()) selector.emplace(subscription);
    const Buffer encoded = encoder_->encode(changes);
    std::string_view lines = encoded.view();
    for (uint32_t row = 0; row < changes.size(); ++row) {
      const std::string_view line = lines.substr(0, lines.find('\n'));
      lines.remove_prefix(line.size() + 1);
      if (!selector) {
        add(row, {}, line);
      } else if (const auto selected = selector->select(line, true)) {
        add(row, {}, *selected);
      }
    }
  }
  packed.packs = packer.take();
  return packed;
}

zone::Envelope ChangePacker::envelope(const std::string& job, const std::string& to) const {
  return {.topic = load_.topic, .to = to, .is_opaque = load_.outbound != nullptr, .publisher = zone::queue_of_job(job)};
}

std::unique_ptr<Sink> open_topic_sink(const TopicLoad& load, const LoadRequest& request) {
  if (request.run.lease == nullptr) fail("only a run can publish to a topic");
  return std::make_unique<TopicSink>(load, request);
}

}  // namespace sluice::connectors
