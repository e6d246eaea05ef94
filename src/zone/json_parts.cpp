#include "zone/json_parts.h"

#include "base/text.h"
#include "zone/message.h"

namespace sluice::zone {

std::vector<JsonParts::Part> JsonParts::of(std::string_view json, size_t most) {
  arena_ = {};
  padded_.clear();
  padded_.append(json);
  padded_.push_back('\n');
  const std::string_view text = padded_.view().substr(0, json.size());
  const auto members = text.starts_with('[') ? parser_.parse_items(text) : parser_.parse(text);
  if (members.size() > most)
    throw Refused(Refused::Why::too_large, fmt::format("it has more than {}.", counted(most, "item")));
  std::vector<Part> parts;
  parts.reserve(members.size());
  for (const auto& [name, value] : members) parts.push_back({std::string(name), value.kind, std::string(value.view())});
  return parts;
}

}  // namespace sluice::zone
