#pragma once

#include <mutex>

#include "base/text.h"
#include "connectors/http/fixture.h"
#include "support/rest/rest_server.h"

namespace sluice::connectors {

/// A service with the people 0 to 24, of which each test says how it gives them.
class HttpExtract : public HttpLoad {
 protected:
  HttpExtract() {
    for (int id = 0; id < 25; ++id) all.push_back(fmt::format(R"({{"id":{}}})", id));
  }

  /// One request at a time.
  void serve(test::WebService::Handler handler) {
    service.answer([this, handler = std::move(handler)](const net::Request& got) {
      const std::lock_guard lock(mutex);
      return handler(got);
    });
  }

  static int number(const net::Request& got, const char* name) {
    return static_cast<int>(parse_integer(net::value_of(got.query, name)).value_or(0));
  }

  [[nodiscard]] std::string slice(int offset, int limit = 10) const {
    return test::page_of(all, {{"offset", std::to_string(offset)}, {"limit", std::to_string(limit)}});
  }

  /// `members` go after the records, each with a comma before it.
  static net::Response wrapped(const std::string& records, const std::string& members = "", net::Fields headers = {}) {
    return reply(200, fmt::format(R"({{"data":{}{}}})", records, members), std::move(headers));
  }

  [[nodiscard]] net::Response with_total(const std::string& records) const {
    return wrapped(records, fmt::format(R"(,"total":{})", all.size()));
  }

  [[nodiscard]] std::unique_ptr<Origin> origin(const std::string& keys) const {
    return test::read_settings(keys, ".", [&](config::Section& section) { return agent()->read_extract(section); });
  }

  test::Table read(const std::string& keys) {
    const auto source = origin(keys)->open(extract);
    test::Table rows = test::drain(*source);
    extract.checkpoint = source->checkpoint();
    return rows;
  }

  test::Table read_paged(const std::string& paging, const std::string& keys = "path = '/people'") {
    return read(fmt::format("{}\nrecords = '/data'\npaging = {{ {} }}", keys, paging));
  }

  static test::Table everyone() {
    test::Table rows;
    for (int id = 0; id < 25; ++id) rows.push_back({std::to_string(id)});
    return rows;
  }

  std::mutex mutex;
  Lines all;
  ExtractRequest extract{.run = {.job = "people", .id = "1-a", .started = now()}, .expected_columns = {"id"}};
};

}  // namespace sluice::connectors
