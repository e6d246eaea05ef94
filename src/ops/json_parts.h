#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>

#include "store/baselines.h"
#include "store/logs.h"
#include "store/runs.h"

/// What the files that write JSON reports share.
namespace sluice::ops {

using Json = nlohmann::ordered_json;

inline std::string compact(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }
inline std::string line(const Json& json) { return compact(json) + "\n"; }

/// An object that has members, less its end, so that more can follow as text. Parsing those would round their numbers.
inline std::string unclosed(const Json& object) {
  std::string text = compact(object);
  text.back() = ',';
  return text;
}

/// JSON as someone else wrote it, fit for a report of one line.
inline std::string on_one_line(std::string json) {
  std::ranges::replace_if(json, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  return json;
}

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
inline Json or_null(int64_t number) { return number == 0 ? Json() : Json(number); }
inline Json or_null(Instant instant) { return instant == Instant() ? Json() : Json(iso_time(instant)); }

struct AgentStatus;
struct HandlerStatus;

Json agent_json(const AgentStatus& agent);
Json entry_json(const store::LogEntry& entry);
Json handler_json(const HandlerStatus& handler);
Json record_json(const store::RunRecord& run);
Json baseline_json(const store::BaselineRecord& baseline);

}  // namespace sluice::ops
