#pragma once

#include <optional>
#include <string>

#include "connectors/http/load_settings.h"

/// The keys of an HTTP load, as a config spells them.
namespace sluice::connectors::http {

struct WrittenRequest {
  std::string method;
  std::string path;
  config::Map<std::string> headers;
  Document body;
  std::optional<Format> format;
  std::optional<int> batch;
  Document wrapper;
  config::Map<config::Scalar> expect;

  static void describe(config::Fields<WrittenRequest>& fields);
};

struct WrittenFind : WrittenRequest {
  std::string id;
  config::Map<std::string> owner;
  std::string by_key;

  static void describe(config::Fields<WrittenFind>& fields);
};

/// A request's table, or the word "ignore".
struct RequestOrIgnore {
  std::optional<WrittenRequest> request;
  bool is_ignored = false;
};

struct WrittenLoad {
  std::optional<WrittenRequest> insert;
  RequestOrIgnore update;
  RequestOrIgnore remove;
  std::optional<WrittenFind> find;
  std::string id;
  std::optional<int> batch;
  Document wrapper;
  IfMissing if_missing = IfMissing::guess;
  IfExists if_exists = IfExists::reject;
  std::string idempotency_key = "Idempotency-Key";

  static void describe(config::Fields<WrittenLoad>& fields);
};

}  // namespace sluice::connectors::http
