#include "api/metrics.h"

#include <prometheus/text_serializer.h>

#include <algorithm>

#include "base/log.h"
#include "ops/fleet_status.h"
#include "ops/queues.h"
#include "store/triggers.h"
#include "zone/agent_log.h"

namespace sluice::api {
namespace {

using prometheus::MetricType;

constexpr std::chrono::seconds reuse_time{1};
constexpr std::chrono::seconds longest_scrape{3};

class Page {
 public:
  /// Begins the metric that `add` adds to.
  void begin(const std::string& name, const std::string& help) {
    families_.push_back({"sluice_" + name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
  }

  template <class Number>
  void add(Number value, std::vector<prometheus::ClientMetric::Label> labels = {}) {
    const auto real = static_cast<double>(value);
    families_.back().metric.push_back({.label = std::move(labels), .counter = {real}, .gauge = {real}});
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

double seconds(Milliseconds time) { return std::chrono::duration<double>(time).count(); }

/// Prometheus keeps the label `job` for the scrape's own name.
prometheus::ClientMetric::Label job_label(const std::string& name) { return {"sluice_job", name}; }

struct JobFacts {
  store::JobTotals totals;
  bool held = false;
  uint64_t waiting_triggers = 0;
};

struct Facts {
  store::FleetState fleet;
  std::vector<ops::WorkerStatus> workers;
  std::vector<store::QueueStatus> queues;
  std::map<std::string, JobFacts> jobs;
  std::vector<ops::AgentStatus> agents;
  std::map<std::string, uint64_t> agent_errors;
};

/// The number of queries does not grow with the number of jobs.
Facts read_facts(store::Database& store, const job::Catalog& catalog) {
  const ops::Status status = ops::read_workers(store);
  const std::vector<store::QueueStatus> queues = store.get(store::list_queues);
  Facts facts{status.fleet, status.workers, ops::named_queues(queues, &catalog)};
  for (const auto& [name, job] : catalog.jobs) facts.jobs[name];
  for (const store::JobState& job : store.get(store::list_jobs)) {
    if (job.held_run != 0) facts.jobs[job.name].held = true;
  }
  for (const store::JobTotals& totals : store.get(store::list_job_totals)) {
    if (facts.jobs.contains(totals.job)) facts.jobs[totals.job].totals = totals;
  }
  std::map<std::string, uint64_t> waiting;
  for (const store::QueueStatus& queue : queues) waiting[queue.name] = queue.waiting;
  for (auto& [name, job] : facts.jobs) job.waiting_triggers = waiting[store::trigger_queue(name)];
  facts.agents = store.get(ops::queue_statuses, catalog, facts.fleet);
  for (const ops::AgentStatus& agent : facts.agents)
    facts.agent_errors[agent.name] = store.get(zone::count_errors, agent.name);
  return facts;
}

void add_fleet(Page& page, const Facts& facts) {
  page.begin("fleet_has_leader", "1 if some worker leads the fleet.");
  page.add(!facts.fleet.leader.empty());
  page.begin("leader_term", "Rises with each new leader.");
  page.add(facts.fleet.term);
  page.begin("workers", "Workers by light: green leads, yellow follows, red is silent or failing.");
  for (const std::string light : {"green", "yellow", "red"})
    page.add(std::ranges::count(facts.workers, light, &ops::WorkerStatus::light), {{"light", light}});
}

void add_queues(Page& page, const std::vector<store::QueueStatus>& queues) {
  page.begin("queue_tasks", "Tasks by queue and state. The waiting include those that are not yet available.");
  for (const store::QueueStatus& queue : queues) {
    page.add(queue.waiting, {{"queue", queue.name}, {"state", "waiting"}});
    page.add(queue.running, {{"queue", queue.name}, {"state", "running"}});
    page.add(queue.dead, {{"queue", queue.name}, {"state", "dead"}});
  }
  page.begin("queue_oldest_age_seconds", "How long the queue's oldest available task has waited.");
  for (const store::QueueStatus& queue : queues) page.add(seconds(queue.age), {{"queue", queue.name}});
}

void add_agents(Page& page, const Facts& facts) {
  page.begin("agent_messages", "Messages by subscriber and state. The queued are counted before any filter.");
  for (const ops::AgentStatus& agent : facts.agents) {
    page.add(agent.backlog.queued, {{"agent", agent.name}, {"state", "queued"}});
    page.add(agent.backlog.set_aside, {{"agent", agent.name}, {"state", "set_aside"}});
  }
  page.begin("agent_oldest_age_seconds", "How long the subscriber's oldest message has waited.");
  for (const ops::AgentStatus& agent : facts.agents) page.add(seconds(agent.age), {{"agent", agent.name}});
  page.begin("agent_failing", "1 while the subscriber's light is red.");
  for (const ops::AgentStatus& agent : facts.agents) page.add(agent.light.is_red(), {{"agent", agent.name}});
  page.begin("agent_errors", "The subscriber's errors that the store still keeps.");
  for (const auto& [name, errors] : facts.agent_errors) page.add(errors, {{"agent", name}});
}

void add_history(Page& page, const Facts& facts) {
  using store::Status;
  page.begin("runs_total", "Runs by job and the status that they reached.");
  for (const auto& [name, job] : facts.jobs) {
    // `increase` misses a counter's first step unless it has seen the zero.
    std::map<Status, uint64_t> runs = job.totals.runs;
    runs.insert({{Status::loaded, 0}, {Status::partial, 0}, {Status::failed, 0}, {Status::held, 0}});
    for (const auto& [status, count] : runs)
      page.add(count, {job_label(name), {"status", std::string(name_of(status))}});
  }
  page.begin("changes_total", "Changes that destinations accepted, by job and operation.");
  for (const auto& [name, job] : facts.jobs) {
    page.add(job.totals.inserted, {job_label(name), {"op", "insert"}});
    page.add(job.totals.updated, {job_label(name), {"op", "update"}});
    page.add(job.totals.deleted, {job_label(name), {"op", "delete"}});
  }
  page.begin("rejected_total", "Records that destinations refused.");
  for (const auto& [name, job] : facts.jobs) page.add(job.totals.rejected, {job_label(name)});
  page.begin("job_last_success_age_seconds", "Time since the job's newest loaded run finished.");
  for (const auto& [name, job] : facts.jobs) {
    if (job.totals.last_success == Instant{}) continue;
    page.add(seconds(std::max(facts.fleet.now - job.totals.last_success, Milliseconds(0))), {job_label(name)});
  }
}

void add_jobs(Page& page, const Facts& facts) {
  page.begin("job_held", "1 while the job awaits approve or rollback.");
  for (const auto& [name, job] : facts.jobs) page.add(job.held, {job_label(name)});
  page.begin("job_waiting_triggers", "Triggers whose run has not begun.");
  for (const auto& [name, job] : facts.jobs) page.add(job.waiting_triggers, {job_label(name)});
}

std::optional<std::string> read_store(const Backend& backend) {
  try {
    const Facts facts = read_facts(backend.store, *backend.catalog());
    Page page;
    add_fleet(page, facts);
    add_queues(page, facts.queues);
    add_agents(page, facts);
    add_jobs(page, facts);
    add_history(page, facts);
    return page.text();
  } catch (const Error& error) {
    log::write(log::Level::warning, fmt::format("the metrics are incomplete: {}", error.what()));
    return std::nullopt;
  }
}

}  // namespace

std::string Metrics::text() {
  std::unique_lock lock(mutex_);
  const auto time = std::chrono::steady_clock::now();
  if (!reading_.valid() || (time - began_ > reuse_time && reading_.wait_until(time) == std::future_status::ready)) {
    began_ = time;
    reading_ = std::async(std::launch::async, read_store, std::cref(backend_));
  }
  const auto reading = reading_;
  const auto deadline = began_ + longest_scrape;
  lock.unlock();

  const bool is_up = reading.wait_until(deadline) == std::future_status::ready && reading.get().has_value();
  Page page;
  page.begin("store_up", "1 if this worker could read the store. While it is 0, the store's metrics are left out.");
  page.add(is_up);
  page.begin("leader", "1 if this worker leads the fleet.");
  page.add(backend_.is_leader());
  return page.text() + (is_up ? *reading.get() : "");
}

}  // namespace sluice::api
