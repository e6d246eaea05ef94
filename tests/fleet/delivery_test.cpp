#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <random>

#include "base/text.h"
#include "fleet.h"
#include "support/http/http_client.h"
#include "support/http/web_service.h"

namespace sluice::test {
namespace {

/// What one subscriber has had. Each of two publishers numbers its messages from 0.
struct Inbox {
  /// A message that is not new must be of the packet before, which is all that can be unacknowledged.
  void take(const nlohmann::json& messages) {
    for (const nlohmann::json& message : messages) {
      const int64_t id = message.at("id");
      if (id <= newest) {
        EXPECT_GE(id, last_packet_start) << "an acknowledged message came again";
        continue;
      }
      newest = id;
      EXPECT_EQ(message.at("key").at("number"), counts[message.at("key").at("from")]++);
    }
    repeats += messages.front().at("id") == last_packet_start ? 1 : 0;
    last_packet_start = messages.front().at("id");
  }
  [[nodiscard]] int total() { return counts["a"] + counts["b"]; }

  std::map<std::string, int> counts;
  int64_t newest = 0;
  int64_t last_packet_start = 0;
  int repeats = 0;
};

class ZoneFleet : public Fleet {
 protected:
  ZoneFleet() {
    service.answer([this](const net::Request& request) {
      take(request.path.substr(1), request.body);
      return net::Response();
    });
    std::string config;
    const auto add = [&](const std::string& name, const std::string& keys) {
      config += fmt::format("[agents.{}]\ntype = 'subscriber'\nallow_from = ['127.0.0.1']\n{}\n", name, keys);
    };
    for (const auto& [name, most] : {std::pair("single", 1), std::pair("few", 4), std::pair("many", 100)})
      add(name, fmt::format("subscribe = ['t']\nurl = '{}/{}'\nmax_messages = {}", service.url(), name, most));
    add("puller", "subscribe = ['t']");
    add("a", "publish = ['t']");
    add("b", "publish = ['t']");
    deploy(config);
  }

  void take(const std::string& agent, const std::string& packet) {
    const nlohmann::json messages = nlohmann::json::parse(packet).at("messages");
    const std::lock_guard lock(mutex);
    inboxes[agent].take(messages);
  }

  int least_had() {
    const std::lock_guard lock(mutex);
    return std::min(
        {inboxes["single"].total(), inboxes["few"].total(), inboxes["many"].total(), inboxes["puller"].total()});
  }

  /// It keeps a little ahead of the slowest subscriber, so that the leader is always at work.
  void publish(const std::string& url, const std::string& agent, const std::stop_token& stop) {
    HttpClient client(url);
    for (int number = 0; !stop.stop_requested();) {
      if (published > least_had() + 15) {
        std::this_thread::sleep_for(Milliseconds(5));
        continue;
      }
      const std::string body = fmt::format(
          R"({{"messages":[{{"id":{1},"topic":"t","op":"insert","key":{{"from":"{0}","number":{1}}},"after":{{"n":1}}}}]}})",
          agent, number);
      if (client.post("/v1/agents/" + agent + "/messages", body).status != 200) continue;
      ++number;
      ++published;
    }
  }

  /// It is handed its messages by one worker, and acknowledges them to the other.
  void pull(const std::string& url, const std::string& other_url, const std::stop_token& stop) {
    HttpClient client(url);
    HttpClient other(other_url);
    while (!stop.stop_requested()) {
      const HttpReply reply = client.get("/v1/agents/puller/messages?wait=200ms");
      if (reply.status != 200) continue;
      take("puller", reply.body);
      const nlohmann::json last = nlohmann::json::parse(reply.body).at("messages").back().at("id");
      other.post("/v1/agents/puller/ack", fmt::format(R"({{"id":{}}})", last.dump()));
    }
  }

  std::string start_listener() {
    return split(await_line(start_worker("--no-lead --listen 0"), "listening on").message, ' ').back();
  }

  void await_more(int count) {
    const int wanted = least_had() + count;
    await("the subscribers to get more", [&] {
      end_silent_transactions();
      return least_had() >= wanted;
    });
  }

  /// The server would do this itself, but only after the default lease.
  void end_silent_transactions() {
    constexpr const char* silent =
        "SELECT id FROM information_schema.processlist JOIN information_schema.innodb_trx ON trx_mysql_thread_id = id"
        " WHERE db = DATABASE() AND command = 'Sleep' AND time >= 2";
    // InnoDB refreshes that table only if it has not been read for a while.
    if (since_look.elapsed() < Milliseconds(300)) return;
    for (const auto& row : query(*connection, silent))
      error_of([&] { connection->execute("KILL " + row[0].value_or("")); });
    since_look = {};
  }

  const std::unique_ptr<sql::Connection> connection = store.connect();
  Stopwatch since_look;
  std::mutex mutex;
  std::map<std::string, Inbox> inboxes;
  std::atomic<int> published = 0;
  WebService service;
};

TEST_F(ZoneFleet, EachSubscriberGetsAllInOrderWhileLeadersAreKilledAndFrozen) {
  const char* seed = std::getenv("SLUICE_TEST_SEED");
  std::mt19937 random(parse_integer(seed == nullptr ? "" : seed).value_or(1));
  const std::string one = start_listener();
  const std::string other = start_listener();
  const std::jthread puller([&](const std::stop_token& stop) { pull(one, other, stop); });
  std::jthread first([&](const std::stop_token& stop) { publish(one, "a", stop); });
  std::jthread second([&](const std::stop_token& stop) { publish(other, "b", stop); });

  constexpr int blows = 6;
  Worker leader = start_worker("--lead-only " + short_lease);
  for (int blow = 0; blow < blows; ++blow) {
    await_more(20 + static_cast<int>(random() % 20));
    const bool freezes = blow % 3 == 1;
    freezes ? (void)kill(leader.pid, SIGSTOP) : crash(leader);
    const Worker former = std::exchange(leader, start_worker("--lead-only " + short_lease));
    if (!freezes) continue;
    await_more(20);
    kill(former.pid, SIGCONT);
    await_line(former, "as leader");
    stop(former);
  }
  first = {};
  second = {};
  await("the subscribers to get everything", [&] { return least_had() == published; });

  size_t terms = 0;
  for (const Worker& worker : workers) terms += lines(worker, "this worker leads").size();
  const std::lock_guard lock(mutex);
  for (const char* agent : {"single", "few", "many"}) EXPECT_LT(inboxes[agent].repeats, terms) << agent;
}

}  // namespace
}  // namespace sluice::test
