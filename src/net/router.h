#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "net/message.h"

namespace sluice::net {

struct Route {
  /// A GET route also answers HEAD.
  std::string method;
  /// `{name}` matches one segment. One `{name+}` may match several, with their slashes.
  std::string pattern;
  /// Optional. Runs before any of the body is read, and throws a Refusal to turn the request away.
  std::function<void(Request&)> admit;
  std::function<Response(const Request&)> handle;
  /// Both as it is sent and once it is inflated.
  size_t most_body_bytes = 0;
  /// It is answered however many requests are in progress, so `handle` must never wait.
  bool is_probe = false;
  /// Optional. Puts a Refusal in the route's own protocol, or gives nothing for the usual form.
  std::function<std::optional<Response>(const Refusal&)> answer_refusal;
};

class Router {
 public:
  explicit Router(std::vector<Route> routes);

  /// The first route that suits. Fills in the request's parameters, or throws a Refusal with 404 or 405.
  const Route& find(Request& request) const;

 private:
  struct Entry {
    std::vector<std::string> segments;
    Route route;
  };

  std::vector<Entry> entries_;
};

}  // namespace sluice::net
