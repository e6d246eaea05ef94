#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/message.h"

/// What Sluice sends to a server, and what it gets back.
namespace sluice::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// Null if there is none. Names match in any letter case.
const std::string* find_header(const Headers& headers, std::string_view name);

/// Throws unless a config may set a header of this name.
void check_header_name(std::string_view name);

struct ClientRequest {
  std::string method = "GET";
  std::string url;
  /// Of two with one name, the first is sent.
  Headers headers;
  std::string body;
  /// It only fetches data. So it follows any redirect within its server, may get a longer reply, and takes a body that
  /// is cut for no reply.
  bool is_read = false;
  /// Gets the body of a 2xx reply in place of `ClientReply::body`, however long, from offset 0 on each attempt. The
  /// timeout then applies to each 64 KiB.
  std::function<void(uint64_t offset, std::string_view bytes)> stream;
};

struct ClientReply {
  /// 0 if there was no reply.
  int status = 0;
  /// Names are in lower case.
  Fields headers;
  std::string body;
  /// Why there was no reply, or why its body is not whole. It holds no secret.
  std::string failure;
  /// Trying again will not mend the failure, as when the server's certificate is not trusted.
  bool is_hopeless = false;
  /// The server may have acted on the request in a way that `status` does not tell: it was sent, this time or an
  /// earlier one, and got no reply or a server error.
  bool is_in_doubt = false;
  /// The end of the body was marked by more than the closing of the connection.
  bool is_framed = false;
  uint64_t streamed_bytes = 0;
  /// Where it came from, after any redirects. It may hold secrets.
  std::string url;

  [[nodiscard]] bool is_success() const { return status / 100 == 2; }
  /// "HTTP 404", or the failure. It holds nothing of the body.
  [[nodiscard]] std::string summary() const;
  /// The start of the body as one line, without secrets, cut between words.
  [[nodiscard]] std::string excerpt() const;
};

}  // namespace sluice::net
