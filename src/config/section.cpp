#include "config/section.h"

#include <algorithm>

#include "base/text.h"

namespace sluice::config {

const Node* Section::claim(const std::string& key) {
  if (std::ranges::find(claimed_, key) == claimed_.end()) claimed_.push_back(key);
  return table_.find(key);
}

void Section::excuse(const Shape& table) {
  for (const Shape& field : table.parts) claim(field.name);
}

void Section::finish() {
  for (const Node& entry : table_.children) {
    if (std::ranges::find(claimed_, entry.key) != claimed_.end()) continue;
    const std::string suggestion = suggest(entry.key, claimed_);
    report(entry.key, fmt::format("unknown key {}.{}", quoted_value(entry.key),
                                  suggestion.empty() ? " The keys here are: " + join(claimed_) : suggestion));
  }
}

const Location& Section::location(std::string_view key) const {
  const Node* entry = key.empty() ? nullptr : table_.find(key);
  return entry == nullptr ? table_.location : entry->location;
}

}  // namespace sluice::config
