#include "support/rest/rest_server.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace sluice::test {

RestServer::RestServer() {
  service_.answer([this](const net::Request& request) { return handle(request); });
}

int RestServer::port() const {
  const std::string url = service_.url();
  return std::stoi(url.substr(url.rfind(':') + 1));
}

std::string RestServer::agent_keys(int port) {
  return fmt::format(
      "type = 'http'\nurl = 'http://127.0.0.1:{}'\nauth = {{ type = 'bearer', token = '{}' }}\nbackoff = '10ms'\n"
      "check_path = '/people?limit=1'\n",
      port, password());
}

std::string RestServer::extract_keys() {
  return "path = '/people'\nrecords = '/people'\ncolumns = ['id', 'name']\n"
         "paging = { style = 'offset', offset = 'offset', limit = 'limit', size = 100, total = '/total' }\n";
}

std::string RestServer::load_keys() {
  return "update = { path = '/people/{{id}}' }\ndelete = { path = '/people/{{id}}' }\n";
}

net::Response RestServer::handle(const net::Request& request) {
  if (net::value_of(request.headers, "authorization") != "Bearer " + password()) return {.status = 401};
  const std::lock_guard lock(mutex_);
  if (request.method == "GET" && request.path == "/people") return page(request.query);
  if (!request.path.starts_with("/people/")) return {.status = 404};
  if (request.method == "DELETE") return {.status = people_.erase(request.path) > 0 ? 200 : 404};
  if (request.method != "PUT") return {.status = 405};
  people_[request.path] = request.body;
  return {};
}

net::Response RestServer::page(const net::Fields& query) const {
  std::vector<std::string> records;
  records.reserve(people_.size());
  for (const auto& entry : people_) records.push_back(entry.second);
  return {.body = fmt::format(R"({{"total":{},"people":{}}})", records.size(), page_of(records, query))};
}

std::string page_of(const std::vector<std::string>& records, const net::Fields& query, size_t most) {
  const size_t offset = std::min<size_t>(parse_integer(net::value_of(query, "offset")).value_or(0), records.size());
  const size_t limit = parse_integer(net::value_of(query, "limit")).value_or(100);
  return "[" + join(std::span(records).subspan(offset, std::min({limit, most, records.size() - offset})), ",") + "]";
}

}  // namespace sluice::test
