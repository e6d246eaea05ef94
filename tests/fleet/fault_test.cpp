#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "base/text.h"
#include "own_server.h"
#include "proxied_fleet.h"

namespace sluice::test {
namespace {

using Fault = Proxy::Fault;

uint32_t chosen_seed() {
  const char* text = std::getenv("SLUICE_TEST_SEED");
  return text == nullptr ? 1 : std::stoul(text);
}

/// Three workers take tasks from "first" through "second" to a table and to files, and tick "pulse", while faults
/// strike. The seed decides their order, victims and lengths.
class Faults : protected OwnServer, public ProxiedFleet {
 protected:
  Faults() : ProxiedFleet(server_url()) {
    const std::string policy = "attempts = 1000, batch = 5, max_backoff = '200ms'";
    deploy(pulse_job() + queue_job("first", policy) + "loads = [{ agent = 'queue', queue = 'second' }]\n" +
           queue_job("second", policy) + lms_load("second") + file_load("second"));
  }

  void TearDown() override {
    ProxiedFleet::TearDown();
    if (HasFailure()) fmt::print("SLUICE_TEST_SEED={} gave these faults: {}\n", seed_, join(struck_));
  }

  void start_at(size_t route) {
    on_route_.at(route) = start_worker(
        short_lease, {{"SLUICE_STORE", proxy.url(route, store.name())}, {"LMS", proxy.url(route, destination.name())}});
  }

  /// Strikes with each of the faults `times` times, and with a restart of the server once.
  void strike(int times) {
    std::vector<std::pair<std::string, std::function<void()>>> faults{{"restart", [&] { restart_server(); }}};
    for (int count = 0; count < times; ++count) {
      faults.insert(faults.end(), {{"kill", [&] { kill_worker(); }},
                                   {"freeze", [&] { freeze_worker(); }},
                                   {"cut", [&] { cut_connections(); }},
                                   {"lost replies", [&] { lose_replies(); }},
                                   {"stalled claim", [&, count] { stall_claim(count % 2 == 0 ? "first" : "second"); }},
                                   {"stalled leader", [&] { stall_leader(); }}});
    }
    std::ranges::shuffle(faults, random_);
    for (const auto& [name, fault] : faults) {
      struck_.push_back(name);
      fault();
      collect_acknowledgements();
    }
  }

  void expect_each_task_once(std::string_view place, const Texts& arrivals) const {
    std::map<std::string, int> counts;
    for (const std::string& id : arrivals) ++counts[id];
    Texts lost = accepted_;
    std::erase_if(lost, [&](const std::string& id) { return counts.contains(id); });
    EXPECT_EQ(lost, Texts()) << "never reached " << place;
    std::erase_if(counts, [](const auto& entry) { return entry.second == 1; });
    EXPECT_EQ(counts, decltype(counts)()) << "reached " << place << " more than once";
  }

  std::array<Worker, routes> on_route_;
  Texts accepted_;

 private:
  int below(int end) { return static_cast<int>(random_() % end); }

  /// For the length or moment of a fault. Nothing depends on what happens meanwhile.
  void let_pass(int least_ms, int spread_ms) { std::this_thread::sleep_for(Milliseconds(least_ms + below(spread_ms))); }

  /// Starts an `enqueue`, which goes on beside the fault.
  void produce() {
    const int first = std::exchange(next_id_, next_id_ + 20 + below(30));
    producers_.emplace_back(launch_enqueue("first", ids(first, next_id_)), ids(first, next_id_));
  }

  void collect_acknowledgements() {
    for (const auto& [process, sent] : std::exchange(producers_, {})) {
      if (finish(process).exit == 0) accepted_.insert(accepted_.end(), sent.begin(), sent.end());
    }
  }

  /// Returns at some moment while tasks are on their way.
  void get_busy() {
    produce();
    collect_acknowledgements();
    produce();
    let_pass(0, 150);
  }

  void kill_worker() {
    const size_t route = below(routes);
    get_busy();
    crash(on_route_.at(route));
    start_at(route);
  }

  void freeze_worker() {
    const pid_t victim = on_route_.at(below(routes)).pid;
    get_busy();
    kill(victim, SIGSTOP);
    let_pass(2500, 1000);
    kill(victim, SIGCONT);
  }

  void cut_connections() {
    for (int count = 0; count < 4; ++count) {
      get_busy();
      proxy.cut(below(routes));
    }
  }

  void restart_server() {
    get_busy();
    kill_server();
    let_pass(0, 2500);
    revive_server();
  }

  void lose_replies() {
    const std::array<Texts, 6> moments{{{statements::claim},
                                        {statements::progress},
                                        {statements::finish},
                                        {"INSERT INTO sluice_tasks", "'second'"},
                                        {"INSERT INTO", "sluice_ledger"},
                                        {statements::tick}}};
    for (const Texts& moment : moments) {
      proxy.set_trap(moment, Fault::lose_commit_reply);
      produce();
      proxy.await_trap();
    }
  }

  /// A worker that has just claimed is held back until the others have done its tasks, and then tries to do them too.
  void stall_claim(const std::string& queue) {
    proxy.set_trap({statements::claim, "'" + queue + "'"}, Fault::stall);
    produce();
    const size_t route = proxy.await_trap();
    collect_acknowledgements();
    await_tasks("first", "0/0/0");
    await_tasks("second", "0/0/0");
    proxy.mend(route);
  }

  void stall_leader() {
    produce();
    stall_leader_until_replaced();
  }

  const uint32_t seed_ = chosen_seed();
  std::mt19937 random_{seed_};
  Texts struck_;
  int next_id_ = 0;
  std::vector<std::pair<pid_t, Texts>> producers_;
};

TEST_F(Faults, NoTaskIsLostOrDoneTwiceAndNoTwoLeadersAct) {
  for (size_t route = 0; route < routes; ++route) start_at(route);
  strike(2);

  await_tasks("first", "0/0/0");
  await_tasks("second", "0/0/0");
  const size_t so_far = ticks().size();
  await("the schedule to go on", [&] { return ticks().size() > so_far; });
  for (const Worker& worker : on_route_) stop(worker);
  // A worker that woke late may have queued something.
  EXPECT_EQ(tasks("first"), "0/0/0");
  EXPECT_EQ(tasks("second"), "0/0/0");

  EXPECT_GT(accepted_.size(), 500);
  expect_each_task_once("the table", destination.arrivals());
  expect_each_task_once("the files", ids_in_files());
  expect_one_leader_at_a_time();
  // Ticks merge while their job waits, so there may be fewer runs.
  EXPECT_LE(destination.column("SELECT beat FROM pulses").size(), seen_elsewhere(statements::tick, routes));
}

}  // namespace
}  // namespace sluice::test
