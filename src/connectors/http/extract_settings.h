#pragma once

#include <optional>
#include <string>

#include "config/settings.h"
#include "connectors/http/body.h"
#include "connectors/tables/overlap.h"

namespace sluice::connectors::http {

struct Paging {
  enum class Style { offset, page, cursor, link };

  Style style = Style::offset;
  /// Each is the name of a query parameter, or a JSON pointer into the request's body.
  std::string offset = "offset";
  std::string page = "page";
  std::string cursor;
  std::string limit;
  /// 0 if the server chooses.
  int size = 0;
  std::optional<int> start;
  /// These three are each a JSON pointer, the name of a header, or "".
  std::string next;
  std::string more;
  std::string total;
  bool recheck = true;

  static void describe(config::Fields<Paging>& fields);

  /// Sluice works out where the next page is, and is not told.
  [[nodiscard]] bool counts() const { return style == Style::offset || style == Style::page; }
};

/// The keys of an extract, but for those of its format.
struct ExtractSettings {
  std::string method;
  std::string path;
  Document body;
  config::Map<std::string> headers;
  std::string format;
  std::optional<Paging> paging;
  std::string cursor;
  tables::Overlap overlap;
  bool trust_reply = false;

  static config::Shape shape();
  /// Also reports what is wrong between the keys, and fills in the defaults that depend on others.
  static ExtractSettings read(config::Section& section);
  static void describe(config::Fields<ExtractSettings>& fields);
};

}  // namespace sluice::connectors::http
