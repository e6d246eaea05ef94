#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "store/database.h"
#include "zone/config.h"
#include "zone/message.h"

/// Requests that have not had their last packet. `publish` opens, advances and closes them.
namespace sluice::zone {

struct Request {
  /// What a response names it by: an opaque request's `Incoming::id`, or else the number of its message.
  std::string reference;
  /// `Incoming::id`.
  std::string id;
  std::string requester;
  std::string responder;
  std::string topic;
  bool is_opaque = false;
  int64_t next_packet = 1;
  /// Each packet puts it off by `Settings::request_timeout`.
  Instant expires;
  std::string notes;
};

std::optional<Request> find_request(sql::Connection& connection, const std::string& reference);
/// Those that the agent has made or must answer, or all for "". The soonest to expire come first.
std::vector<Request> list_requests(sql::Connection& connection, const std::string& agent);

/// These two are for `publish`. The second makes the request's next packet from a JSON object.
void save_request(sql::Connection& transaction, const Request& request);
std::string response_json(const Request& request, std::string_view from, bool more_packets, std::string_view object);

/// Takes no more responses to it. False if it was not open.
bool close_request(sql::Connection& transaction, const std::string& reference);

/// Whether `expire_requests` has anything to do. Cheap.
bool has_expired_requests(sql::Connection& connection);

/// Closes some of those that have expired, logs an error for each responder, and returns how many. A requester gets a
/// last packet with the member `error`. For an opaque request that is left to `tell`, in the same transaction.
size_t expire_requests(sql::Connection& transaction, const Config& config,
                       const std::function<void(const Request&)>& tell);

}  // namespace sluice::zone
