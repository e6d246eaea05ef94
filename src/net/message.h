#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/error.h"

namespace sluice::net {

using Fields = std::map<std::string, std::string>;

/// The field's value, or "".
inline std::string value_of(const Fields& fields, const std::string& name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

struct Request {
  std::string method;
  /// As it was sent, without the query.
  std::string path;
  /// What the route's `{names}` matched. These and the query are decoded.
  Fields parameters;
  Fields query;
  /// Names are in lower case. The values of a repeated one are joined by commas.
  Fields headers;
  bool is_http_1_0 = false;
  /// Unchunked and inflated.
  std::string body;

  /// The other end of the socket, whatever the headers say.
  std::string remote_address;
  /// The client has shown a certificate that the server's `client_ca` signed.
  bool has_certificate = false;
  /// Who sent it, if the route's `admit` has said.
  std::string caller;
  /// For long polls: sleeps, but returns false as soon as the client has gone or the server is stopping.
  std::function<bool(Milliseconds)> pause;
};

using Write = std::function<void(std::string_view)>;

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;
  Fields headers;
  /// Sends the body in pieces instead, one call at a time. `Write` throws once the client has gone. If this throws,
  /// the connection is cut before the last chunk, which tells the client that the reply is not whole.
  std::function<void(const Write&)> stream;
};

/// Ends a request with this status and message. The text of no other exception reaches the client.
class Refusal : public Error {
 public:
  Refusal(int status, const std::string& message, Fields headers = {})
      : Error(message), status_(status), headers_(std::move(headers)) {}

  /// 503, for a request that may well succeed in a moment.
  static Refusal for_now(const std::string& message) { return {503, message, {{"Retry-After", "1"}}}; }

  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] const Fields& headers() const { return headers_; }

 private:
  int status_;
  Fields headers_;
};

template <class... Args>
[[noreturn]] void refuse(int status, fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(status, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace sluice::net
