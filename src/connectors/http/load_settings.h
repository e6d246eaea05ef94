#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/http/body.h"
#include "connectors/http/reply_values.h"
#include "expr/template.h"
#include "net/client_settings.h"

namespace sluice::connectors::http {

/// The requests that a load may make. The first three are in the order of Op.
enum class Verb : uint8_t { insert, update, remove, find, find_by_key };

constexpr std::array verb_names{"insert", "update", "delete", "find", "find.by_key"};

constexpr bool is_search(Verb verb) { return verb == Verb::find || verb == Verb::find_by_key; }

/// What a 404 to a delete means.
enum class IfMissing { guess, accept, reject };

/// What a 409 to an insert means.
enum class IfExists { reject, update };

/// One of a load's requests, with its defaults filled in as far as they can be without columns.
struct RequestSettings {
  std::string method;
  expr::Template path;
  config::Map<expr::Template> headers;
  /// Absent unless the config or the agent's headers tell it.
  std::optional<Format> format;
  /// Its own headers or the agent's have a `Content-Type`.
  bool has_content_type = false;
  std::optional<expr::Template> body;
  /// 0 unless it has one of its own.
  int batch = 0;
  std::optional<expr::Template> wrapper;
  std::vector<std::pair<ReplyPlace, std::string>> expect;
  /// Of the id, in a reply to `insert` or `find`.
  std::optional<ReplyPlace> id;
  /// What a reply to `find` must have, where it has anything, if what it found is the record's own.
  std::vector<std::pair<ReplyPlace, expr::Template>> owner;
};

struct LoadSettings {
  static config::Shape shape();
  static LoadSettings read(config::Section& section, const net::ClientSettings& client);

  /// Null if the load has none.
  [[nodiscard]] const RequestSettings* request(Verb verb) const {
    const auto found = requests.find(verb);
    return found == requests.end() ? nullptr : &found->second;
  }

  std::map<Verb, RequestSettings> requests;
  bool ignores_updates = false;
  bool ignores_deletes = false;
  int batch = 0;
  IfMissing if_missing = IfMissing::guess;
  IfExists if_exists = IfExists::reject;
  /// "" for none.
  std::string idempotency_header;
  /// The job's parameters.
  std::map<std::string, std::string> arguments;
  std::string folder;
};

}  // namespace sluice::connectors::http
