#include "run/resync_agent.h"

#include <algorithm>
#include <memory>
#include <unordered_map>

#include "base/text.h"
#include "connectors/zone/topic_sink.h"
#include "diff/change_reader.h"
#include "run/correction.h"
#include "run/latest_run.h"
#include "run/session.h"
#include "store/dropped.h"
#include "zone/agent_log.h"
#include "zone/change_json.h"
#include "zone/draft.h"
#include "zone/missed_deletes.h"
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
  for (const std::string& topic : environment.store.get(zone::provisions_of, *agent).subscribes)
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

std::vector<int64_t> identities_in(const std::string& topic, std::span<const zone::Pack> packs) {
  std::vector<int64_t> records;
  zone::MessageParser parser;
  for (const zone::Pack& pack : packs) {
    const zone::OpenPack open({.topic = topic}, pack.messages, pack.messages, pack.bytes);
    for (const zone::OpenPack::Entry& entry : open.entries())
      records.push_back(zone::identity_of(topic, parser.change(entry.text).key));
  }
  return records;
}

class AgentResyncer {
 public:
  AgentResyncer(const Environment& environment, const std::string& agent, const std::string& by)
      : environment_(environment),
        agent_(current_subscriptions(environment, agent)),
        by_(by),
        missed_(environment.store.get(zone::list_missed_deletes, agent)) {
    for (const zone::MissedDelete& missed : missed_) is_back_[missed.record] = false;
  }

  AgentResync run() {
    for (const auto& [name, job] : environment_.catalog.jobs) {
      if (!job.parent.empty()) continue;
      for (const job::Job* member : environment_.catalog.family_of(job)) send_job(*member);
    }
    for (; !sent_.empty(); sent_.pop_back()) send_deletes(sent_.back());
    for (const zone::Subscription& subscription : agent_.subscribe) {
      const auto covers = [&](const AgentResync::Part& part) {
        return zone::topic_matches(subscription.topic, part.topic);
      };
      if (std::ranges::none_of(result_.parts, covers)) result_.without_baseline.push_back(subscription.topic);
    }
    return std::move(result_);
  }

 private:
  struct HeldJob {
    HeldJob(const Environment& environment, const std::string& job) : turn(environment, job), session(turn) {}

    Turn turn;
    Session session;
  };

  struct SentLoad {
    std::shared_ptr<HeldJob> job;
    const job::Load* load;
    /// Among `AgentResync::parts`.
    size_t part;
  };

  void send_job(const job::Job& job) {
    std::vector<const job::Load*> loads = job.enabled_loads();
    std::erase_if(loads, [&](const job::Load* load) {
      const connectors::TopicLoad* target = connectors::topic_of(load->destination.get());
      return target == nullptr || agent_.subscription_to(target->topic) == nullptr;
    });
    if (job.key.empty() || loads.empty()) return;
    const auto held = std::make_shared<HeldJob>(environment_, job.name);
    for (const job::Load* load : loads) {
      const store::BaselineRecord* baseline = store::find_load(held->session.baselines(), load->name);
      if (starts_afresh(baseline, load->known_place(), load->key)) continue;
      const connectors::TopicLoad& target = *connectors::topic_of(load->destination.get());
      const bool has_missed =
          !target.outbound && std::ranges::count(missed_, target.topic, &zone::MissedDelete::topic) != 0;
      // The job stays held, or a record could come back just before its delete.
      if (has_missed) sent_.push_back({held, load, result_.parts.size()});
      send_load(held->session, job, *load, *baseline, has_missed);
    }
  }

  void send_load(Session& session, const job::Job& job, const job::Load& load, const store::BaselineRecord& stored,
                 bool has_missed) {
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
      return [&, packed, sent = has_missed ? identities_in(target.topic, packed->packs) : std::vector<int64_t>()] {
        draft.add(std::move(packed->packs));
        for (const int64_t record : sent) {
          if (const auto missed = is_back_.find(record); missed != is_back_.end()) missed->second = true;
        }
      };
    });
    publish(session, draft, "record", target.topic);
    result_.parts.push_back({job.name, load.name, target.topic, draft.messages()});
  }

  void send_deletes(const SentLoad& sent) {
    AgentResync::Part& part = result_.parts[sent.part];
    const std::vector<std::string> key = diff::key_signature(sent.load->key);
    zone::MessageParser parser;
    zone::Packer packer;
    std::vector<int64_t> settled;
    std::erase_if(missed_, [&](const zone::MissedDelete& missed) {
      if (missed.topic != part.topic) return false;
      std::vector<std::string> names;
      for (const zone::Member& member : parser.change(missed.text).key) names.push_back(member.name);
      // Under another key, nothing tells whether its record is back.
      if (diff::key_signature(names) != key) return false;
      if (!is_back_.at(missed.record)) packer.add({}, missed.text);
      settled.push_back(missed.record);
      return true;
    });
    if (settled.empty()) return;
    Session& session = sent.job->session;
    zone::Draft draft(session.lease(), *environment_.catalog.zone,
                      {.topic = part.topic, .to = agent_.name, .publisher = zone::queue_of_job(part.job)});
    draft.add(packer.take());
    publish(session, draft, "missed delete", part.topic, settled);
    part.messages += draft.messages();
  }

  void publish(Session& session, zone::Draft& draft, std::string_view noun, const std::string& topic,
               std::span<const int64_t> settled_deletes = {}) const {
    const store::Action append = draft.finish();
    session.commit([&](const store::Fenced& fenced) {
      sql::Connection& transaction = fenced.connection();
      zone::forget_missed_deletes(transaction, agent_.name, settled_deletes);
      append(transaction);
      zone::write_log(transaction, agent_.name, log::Level::info,
                      fmt::format("resync by {}: queued {} of {}", by_, counted(draft.messages(), noun), topic));
    });
  }

  const Environment& environment_;
  const zone::Subscriber agent_;
  const std::string& by_;
  std::vector<zone::MissedDelete> missed_;
  /// For each of those, whether its record is among the current ones.
  std::unordered_map<int64_t, bool> is_back_;
  /// Those whose topics have any.
  std::vector<SentLoad> sent_;
  AgentResync result_;
};

}  // namespace

AgentResync resync_agent(const Environment& environment, const std::string& agent, const std::string& by) {
  return AgentResyncer(environment, agent, by).run();
}

}  // namespace sluice::run
