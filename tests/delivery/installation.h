#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "support/http/http_client.h"
#include "support/http/web_service.h"
#include "support/program/project.h"

namespace sluice::test {

using Texts = std::vector<std::string>;

std::string token_of(const std::string& agent);
/// A subscriber with its token. More of its keys can follow.
std::string subscriber(const std::string& name);

/// An insert of the record `number`, whose message has that as its id too.
std::string insertion(int number, const std::string& topic = "people");
/// Of those from `first` up to `end`.
std::string insertions(int first, int end);
Texts numbers(int first, int end);

/// The value at a JSON pointer in each message of a packet: a string's content, or else its JSON.
Texts each_in(const std::string& packet, const std::string& pointer = "/key/id");

/// A project on a SQLite store, with one worker that listens. Its agent "sis" may publish to "people".
class Installation : public Project {
 public:
  Installation() = default;
  Installation(const Installation&) = delete;
  Installation& operator=(const Installation&) = delete;
  ~Installation();

  /// Stops the worker, if there is one, and starts another on the same port.
  void serve(const std::string& toml);
  /// Returns its exit code.
  int stop(int signal);

  [[nodiscard]] std::string url_of(const std::string& agent) const { return url_ + "/v1/agents/" + agent; }
  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] std::string log() const { return log_so_far(last_worker_); }

  /// As `agent`, at `/v1/agents/AGENT/target`.
  HttpReply get(const std::string& agent, const std::string& target, const std::string& headers = {}) const;
  HttpReply post(const std::string& agent, const std::string& target, const std::string& body = {},
                 const std::string& headers = {}) const;
  void publish(int first, int end) const;

  /// What the store has of an agent.
  [[nodiscard]] Texts set_aside(const std::string& agent) const;
  [[nodiscard]] uint64_t queued(const std::string& agent) const;
  [[nodiscard]] std::string failure(const std::string& agent) const;

 private:
  pid_t worker_ = 0;
  std::atomic<pid_t> last_worker_ = 0;
  std::string url_;
};

/// A push subscriber's server.
class Endpoint {
 public:
  /// Gets the keys in a packet.
  using Judge = std::function<net::Response(const Texts&)>;

  Endpoint();

  /// Until this is called, it accepts everything.
  void judge(Judge judge);
  /// The keys that it has accepted, with any repeats.
  [[nodiscard]] Texts accepted() const;
  [[nodiscard]] bool comes_to(const Texts& keys) const;
  /// A subscriber to "people". More of its keys can follow.
  [[nodiscard]] std::string agent(const std::string& name) const;
  [[nodiscard]] std::vector<net::Request> requests() const { return service_.requests(); }

 private:
  mutable std::mutex mutex_;
  Judge judge_ = [](const Texts&) { return net::Response(); };
  Texts accepted_;
  WebService service_;
};

}  // namespace sluice::test
