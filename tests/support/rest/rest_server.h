#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "support/http/web_service.h"

namespace sluice::test {

/// A web service with one collection, /people, whose records have an `id`. It needs a bearer token.
class RestServer {
 public:
  RestServer();

  [[nodiscard]] int port() const;
  [[nodiscard]] static std::string password() { return "rest-token-5f1c09"; }

  /// The TOML keys of an agent for it, of an extract of all its records, and of a load into it.
  [[nodiscard]] static std::string agent_keys(int port);
  [[nodiscard]] static std::string extract_keys();
  [[nodiscard]] static std::string load_keys();

 private:
  net::Response handle(const net::Request& request);
  [[nodiscard]] net::Response page(const net::Fields& query) const;

  std::mutex mutex_;
  /// As JSON, by path.
  std::map<std::string, std::string> people_;
  WebService service_;
};

/// The records that the query's `offset` and `limit` ask for, of at most `most` a page, as a JSON array.
std::string page_of(const std::vector<std::string>& records, const net::Fields& query, size_t most = 1000);

}  // namespace sluice::test
