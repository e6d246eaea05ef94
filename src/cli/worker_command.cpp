#include <algorithm>

#include "api/server.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/command_line.h"
#include "cli/fleet_tables.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "ops/drain_workers.h"
#include "ops/json_parts.h"
#include "ops/json_reports.h"
#include "store/fleet.h"
#include "store/open.h"
#include "worker/pinger.h"
#include "worker/worker.h"

namespace sluice::cli {
namespace {

constexpr int64_t most_threads = 256;
constexpr std::chrono::seconds shortest_lease{1};

std::vector<std::string> read_pools(const Invocation& invocation) {
  std::vector<std::string> pools;
  for (const std::string& part : split(join(invocation.texts("pool"), ","), ',')) {
    const std::string pool(trim(part));
    try {
      job::check_name(pool);
    } catch (const Error& error) {
      fail<UsageError>("--pool: {}", error.what());
    }
    if (std::ranges::count(pools, pool) == 0) pools.push_back(pool);
  }
  return pools;
}

worker::Options read_options(const Invocation& invocation) {
  invocation.forbid_both("no-lead", "lead-only");
  worker::Options options{.release = release()};
  options.read_config = [folder = invocation.config_folder(), environment = invocation.text("env")] {
    return job::Catalog::read(folder, environment);
  };
  if (invocation.has("pool")) options.pools = read_pools(invocation);
  if (invocation.has("no-lead")) options.role = worker::Role::follower;
  if (invocation.has("lead-only")) options.role = worker::Role::leader;

  const int64_t threads = invocation.number("threads", options.threads);
  if (threads > most_threads) fail<UsageError>("--threads is at most {}. Start more workers instead.", most_threads);
  options.threads = static_cast<int>(threads);
  options.drain = invocation.duration("drain", options.drain);
  options.lease = invocation.duration("lease", options.lease);
  if (options.lease < shortest_lease || options.lease > store::lease_time)
    fail<UsageError>("--lease is from {} to {}.", duration_text(shortest_lease), duration_text(store::lease_time));
  return options;
}

api::Backend backend_of(const worker::Worker& worker, store::Database& store) {
  return {.store = store,
          .worker_id = worker.id(),
          .catalog = [&worker] { return worker.catalog(); },
          .why_unhealthy = [&worker] { return worker.why_unhealthy(); },
          .why_unready = [&worker] { return worker.why_unready(); },
          .is_leader = [&worker] { return worker.is_leader(); },
          .stop = worker.last_call()};
}

void start_pinging(std::optional<worker::Pinger>& pinger, const Invocation& invocation, const worker::Worker& worker) {
  const Milliseconds interval = invocation.duration("heartbeat-every", std::chrono::minutes(1));
  if (interval < std::chrono::seconds(1)) fail<UsageError>("--heartbeat-every is at least 1s.");
  try {
    pinger.emplace(Secret(invocation.text("heartbeat-url")), interval,
                   [&worker] { return worker.is_leader() && worker.why_unready().empty(); });
  } catch (const Error& error) {
    fail<UsageError>("--heartbeat-url: {}", error.what());
  }
}

Exit work(Invocation& invocation) {
  SignalThread::block();
  worker::Options options = read_options(invocation);
  // A bad config should create no store.
  (void)options.read_config();
  options.store_url = invocation.store_url();
  store::Database api_store(store::connector(options.store_url));

  worker::Worker worker(std::move(options));
  const SignalThread signals([&worker](int number) { number == SIGHUP ? worker.reload() : worker.stop(); });
  std::optional<api::Server> server;
  if (invocation.has("listen")) {
    server.emplace(invocation.text("listen"), backend_of(worker, api_store));
    log::write(log::Level::info, "listening on " + server->url());
  }
  std::optional<worker::Pinger> pinger;
  if (invocation.has("heartbeat-url")) start_pinging(pinger, invocation, worker);
  worker.run();
  return Exit::done;
}

Exit list_workers(Invocation& invocation) {
  const ops::Status status = ops::read_workers(invocation.store());
  if (invocation.json()) return print(ops::workers_json(status.workers));
  return print(status.workers.empty() ? "There are no workers.\n" : describe_workers(status));
}

std::vector<ops::WorkerStatus> tell(Invocation& invocation, bool drain) {
  const std::string name = invocation.argument(0);
  if (invocation.has("all") != name.empty()) fail<UsageError>("name one worker, or give --all.");
  auto workers = ops::drain_workers(invocation.store(), name.empty() ? std::nullopt : std::optional(name), drain);
  if (invocation.json()) return workers;
  if (workers.empty()) print("No worker is live.\n");
  for (const ops::WorkerStatus& each : workers)
    print(fmt::format("Told {} to {}.\n", printable(each.worker.id), drain ? "drain" : "resume"));
  flush_output();
  return workers;
}

Exit drain(Invocation& invocation) {
  std::vector<ops::WorkerStatus> workers = tell(invocation, true);
  if (invocation.has("wait")) workers = ops::await_drain(invocation.store(), workers);
  if (invocation.json()) return print(ops::workers_json(workers));
  if (!invocation.has("wait")) return Exit::done;
  for (const ops::WorkerStatus& each : workers)
    print(fmt::format("{} has {}.\n", printable(each.worker.id), each.worker.is_live() ? "drained" : "gone silent"));
  return Exit::done;
}

Exit resume(Invocation& invocation) {
  const std::vector<ops::WorkerStatus> workers = tell(invocation, false);
  return invocation.json() ? print(ops::workers_json(workers)) : Exit::done;
}

Exit forget_fleet(Invocation& invocation) {
  std::vector<store::WorkerRecord> workers;
  // `Invocation::store` would advise running this very command.
  store::open(invocation.store_url())->transact([&](sql::Connection& transaction) {
    workers = store::disband_fleet(transaction);
  });
  const auto id_of = [](const store::WorkerRecord& worker) { return worker.id; };
  if (invocation.json()) return print(ops::line({{"forgotten", ops::array_of(workers, id_of)}}));
  return print(fmt::format("Forgot {}. No fleet is expected until a worker starts again.\n",
                           counted(workers.size(), "silent worker")));
}

Option all_option() { return {"all", "", "Every live worker"}; }

}  // namespace

std::vector<Command> worker_commands() {
  return {{"worker",
           {},
           "Claim and run work until stopped",
           {{"listen", "ADDR", "Serve HTTP on PORT, at loopback, or on HOST:PORT", "SLUICE_LISTEN"},
            {"pool", "NAME", "A pool to serve; may be repeated, or have commas (default: default)", "SLUICE_POOL"},
            {"threads", "N", "The most runs in progress at once (default 4)", "SLUICE_THREADS"},
            {"no-lead", "", "Never become the leader, which ticks schedules and delivers messages"},
            {"lead-only", "", "Lead, and run nothing"},
            {"heartbeat-url", "URL", "A monitor's URL, which it calls while it leads", "SLUICE_HEARTBEAT_URL"},
            {"heartbeat-every", "DURATION", "How often it calls that URL (default 1m)", "SLUICE_HEARTBEAT_EVERY"},
            {"drain", "DURATION", "How long work may go on after SIGTERM, before it is handed back (default 20s)"},
            {"lease", "DURATION", "How long it may be silent before others take its work: 1s to 15s (default 15s)"}},
           work,
           "info"},
          {"worker list", {}, "List the workers and their lights", {}, list_workers},
          {"worker drain",
           {"[ID]"},
           "Tell a worker, or those on a host, to take no more work",
           {all_option(), {"wait", "", "Wait until it has no work in progress, or has gone silent"}},
           drain},
          {"worker resume", {"[ID]"}, "Let a drained worker take work again", {all_option()}, resume},
          {"worker forget", {}, "Say that the fleet is gone for good, which ends the warnings", {}, forget_fleet}};
}

}  // namespace sluice::cli
