#pragma once

#include <cstddef>
#include <string_view>

namespace sluice::connectors::tables {

bool is_utf8(std::string_view bytes);

size_t count_characters(std::string_view utf8);

}  // namespace sluice::connectors::tables
