#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

/// Drops ASCII white space at both ends.
std::string_view trim(std::string_view text);

/// The form in which column names are compared: trimmed, case-folded, accents composed.
std::string fold_name(std::string_view name);

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");
std::vector<std::string> split(std::string_view text, char separator);
void replace_all(std::string& text, std::string_view from, std::string_view to);

/// The whole of `text` as a base-10 integer, or nothing.
std::optional<int64_t> parse_integer(std::string_view text);

/// ` Did you mean "x"?` for the nearest candidate, or "" if none is near.
std::string suggest(std::string_view word, std::span<const std::string> candidates);

/// "1,234".
std::string with_commas(uint64_t number);

/// "1 record", "1,234 records".
std::string counted(uint64_t number, std::string_view noun);

/// Users' text as one safe line of a terminal or log: control characters escaped, cut after `most` bytes.
std::string printable(std::string_view text, size_t most = std::string_view::npos);

/// How many columns of a terminal the text takes.
size_t display_width(std::string_view text);

/// `printable`, cut to a length that suits a message, in double quotes.
std::string quoted_value(std::string_view text);

}  // namespace sluice
