#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "api/arguments.h"
#include "api/polling.h"
#include "api/speakers.h"

namespace sluice::api {

/// What a subscriber does for itself, under `/v1/agents/NAME`. It has turns of its own, so that subscribers shut no
/// operator out. Thread-safe.
class AgentRoutes {
 public:
  struct Call {
    const net::Request& request;
    Arguments query;
    std::shared_ptr<const job::Catalog> catalog;
    const zone::Subscriber& agent;
  };

  struct Operation {
    std::string method;
    std::string pattern;
    std::vector<std::string> query;
    net::Response (AgentRoutes::*handle)(const Call&);
    size_t most_body_bytes = 0;
  };

  AgentRoutes(const Backend& backend, Speakers& speakers) : backend_(backend), speakers_(speakers) {}

  static std::vector<Operation> operations();

  /// Throws a Refusal unless the request may speak as the agent in its path.
  void admit(const net::Request& request);
  net::Response perform(const Operation& operation, const net::Request& request);

 private:
  net::Response poll(const Call& call);
  net::Response acknowledge(const Call& call);
  net::Response publish(const Call& call);
  net::Response change_state(const Call& call);

  void note_contact(const zone::Subscriber& agent);

  const Backend& backend_;
  Speakers& speakers_;
  Turns turns_{16, std::chrono::seconds(5)};
  Polling polling_{backend_, turns_};

  std::mutex mutex_;
  std::map<std::string, Stopwatch> since_contact_;
};

}  // namespace sluice::api
