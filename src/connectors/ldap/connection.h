#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "connectors/ldap/messages.h"
#include "connectors/ldap/server.h"
#include "connectors/ldap/watched_socket.h"

struct ldap;

namespace sluice::connectors::ldap {

/// A bound session with one server, which follows no referral. After it has thrown, it is of no use. One thread at a
/// time.
class Connection {
 public:
  Connection(const Server& server, const std::stop_token& stop);

  /// Keeps many requests under way at once, so the server may take them in any order. It throws if the connection
  /// fails, or the server will do nothing at all; any other refusal is a reply.
  std::vector<Reply> exchange(std::span<const Request> requests);

 private:
  using Send = std::function<int(int& number)>;

  void set_up(const Server& server);
  void secure(const Server& server);
  void bind(const Server& server);

  /// Returns the request's number.
  int send(const Send& sending);
  /// Reads one message, for one of the replies that are `awaited` by number. A whole one is taken off.
  void receive(std::map<int, Reply*>& awaited);
  Reply ask(const Send& sending);
  [[noreturn]] void fail_with(int code) const;

  const std::string label_;
  std::unique_ptr<WatchedSocket> socket_;
  std::shared_ptr<::ldap> session_;
};

}  // namespace sluice::connectors::ldap
