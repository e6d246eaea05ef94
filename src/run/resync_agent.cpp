#include "run/resync_agent.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/zone/topic_sink.h"
#include "diff/change_reader.h"
#include "run/correction.h"
#include "run/latest_run.h"
#include "run/session.h"
#include "store/dropped.h"
#include "zone/agent_log.h"
#include "zone/draft.h"
#include "zone/provisions.h"

namespace sluice::run {
namespace {

/// What the queue has now, as if it were a subscriber's `subscribe`.
zone::Subscriber current_subscriptions(const Environment& environment, const std::string& name) {
  const zone::Config& config = *environment.catalog.zone;
  if (const auto consumer = config.consumers.find(name); consumer != config.consumers.end())
    return {.name = name, .subscribe = {{consumer->second}}};
  const zone::Subscriber* agent = config.find(name);
  if (agent == nullptr) fail<UsageError>("the config has no subscriber {}.", quoted_value(name));
  if (!agent->speaks_sif()) return *agent;
  zone::Subscriber asked{.name = name};
  for (const std::string& topic : environment.store.get(zone::provisions_of, config, *agent).subscribes)
    asked.subscribe.push_back({topic});
  return asked;
}

Layout published_layout(Session& session, const job::Job& job, const job::Load& load) {
  const auto run = find_latest_run(session.turn().environment().store, job.name, [&](const store::RunRecord& past) {
    const store::LoadRecord* record = find_load_record(past, load.name);
    return record != nullptr && !store::has_dropped_changes(past) && record->change_set != 0 &&
           (record->status == store::Status::loaded || record->arrived != 0);
  });
  if (!run)
    fail("no run of job \"{}\" that is still kept has published, so its columns are not known. Run it first.",
         job.name);
  Layout stored = diff::ChangeSet::load(session.blobs(), find_load_record(*run, load.name)->change_set).layout;
  // Since that run, the config may have withdrawn a column, or made it sensitive.
  const std::vector<size_t> columns = writable_columns(job, load, stored);
  return project_layout(stored, columns);
}

class AgentResyncer {
 public:
  AgentResyncer(const Environment& environment, const std::string& agent, const std::string& by)
      : environment_(environment), agent_(current_subscriptions(environment, agent)), by_(by) {}

  AgentResync run() {
    for (const auto& [name, job] : environment_.catalog.jobs) {
      if (!job.parent.empty()) continue;
      for (const job::Job* member : environment_.catalog.family_of(job)) send_job(*member);
    }
    for (const zone::Subscription& subscription : agent_.subscribe) {
      const auto covers = [&](const AgentResync::Part& part) {
        return zone::topic_matches(subscription.topic, part.topic);
      };
      if (std::ranges::none_of(result_.parts, covers)) result_.without_baseline.push_back(subscription.topic);
    }
    return std::move(result_);
  }

 private:
  void send_job(const job::Job& job) {
    std::vector<const job::Load*> loads = job.enabled_loads();
    std::erase_if(loads, [&](const job::Load* load) {
      const connectors::TopicLoad* target = connectors::topic_of(load->destination.get());
      return target == nullptr || agent_.subscription_to(target->topic) == nullptr;
    });
    if (job.key.empty() || loads.empty()) return;
    Turn turn(environment_, job.name);
    Session session(turn);
    for (const job::Load* load : loads) {
      const store::BaselineRecord* baseline = store::find_load(session.baselines(), load->name);
      if (!starts_afresh(baseline, load->known_place(), load->key)) send_load(session, job, *load, *baseline);
    }
  }

  void send_load(Session& session, const job::Job& job, const job::Load& load, const store::BaselineRecord& stored) {
    const zone::Config& config = *environment_.catalog.zone;
    const connectors::TopicLoad& target = *connectors::topic_of(load.destination.get());
    const zone::Subscription& subscription = *agent_.subscription_to(target.topic);
    const Layout layout = published_layout(session, job, load);
    const diff::Baseline baseline = diff::Baseline::load(session.blobs(), stored.manifest);

    const connectors::ChangePacker packer(target, layout, config, environment_.store);
    zone::Draft draft(session.lease(), config, packer.envelope(job.name, agent_.name));
    diff::ChangeReader records(session.blobs(), layout, baseline.segments, diff::live_positions(baseline.segments),
                               diff::Order::stored, environment_.threads);
    records.read([&](const diff::NumberedChanges& batch) -> Finish {
      auto packed = std::make_shared<connectors::ChangePacker::Packed>(packer.pack(batch.changes, subscription));
      if (!packed->rejections.empty()) fail("a record of {} can no longer be a message", target.topic);
      return [&draft, packed] { draft.add(std::move(packed->packs)); };
    });
    const store::Action publish = draft.finish();
    session.commit([&](const store::Fenced& transaction) {
      publish(transaction.connection());
      zone::write_log(
          transaction.connection(), agent_.name, log::Level::info,
          fmt::format("resync by {}: queued {} of {}", by_, counted(draft.messages(), "record"), target.topic));
    });
    result_.parts.push_back({job.name, load.name, target.topic, draft.messages()});
  }

  const Environment& environment_;
  const zone::Subscriber agent_;
  const std::string& by_;
  AgentResync result_;
};

}  // namespace

AgentResync resync_agent(const Environment& environment, const std::string& agent, const std::string& by) {
  return AgentResyncer(environment, agent, by).run();
}

}  // namespace sluice::run
