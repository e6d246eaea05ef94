#include "connectors/tables/utf8.h"

#include <simdjson.h>

#include <algorithm>

namespace sluice::connectors::tables {

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

size_t count_characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace sluice::connectors::tables
