#include "connectors/tables/mysql_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "connectors/tables/table.h"

namespace sluice::connectors::tables {
namespace {

struct BaseType {
  Family family;
  /// The bits of an integer, or of the length of a text or blob.
  unsigned bits = 0;
};

BaseType find_base(std::string_view name) {
  using enum Family;
  static const std::map<std::string_view, BaseType> known{{"tinyint", {integer, 8}},
                                                          {"smallint", {integer, 16}},
                                                          {"mediumint", {integer, 24}},
                                                          {"int", {integer, 32}},
                                                          {"bigint", {integer, 64}},
                                                          {"bit", {integer}},
                                                          {"year", {year}},
                                                          {"decimal", {decimal}},
                                                          {"float", {single_float}},
                                                          {"double", {double_float}},
                                                          {"date", {date}},
                                                          {"datetime", {datetime}},
                                                          {"timestamp", {datetime}},
                                                          {"time", {time}},
                                                          {"char", {text}},
                                                          {"varchar", {text}},
                                                          {"tinytext", {text, 8}},
                                                          {"text", {text, 16}},
                                                          {"mediumtext", {text, 24}},
                                                          {"longtext", {text, 32}},
                                                          {"binary", {binary}},
                                                          {"varbinary", {binary}},
                                                          {"tinyblob", {binary, 8}},
                                                          {"blob", {binary, 16}},
                                                          {"mediumblob", {binary, 24}},
                                                          {"longblob", {binary, 32}},
                                                          {"enum", {choice}},
                                                          {"set", {choices}},
                                                          {"json", {json}},
                                                          {"uuid", {parsed}},
                                                          {"inet4", {parsed}},
                                                          {"inet6", {parsed}}};
  // The rest, such as the geometries and VECTOR, travel in the server's own binary form.
  const auto found = known.find(name);
  return found == known.end() ? BaseType{binary, 32} : found->second;
}

uint64_t all_ones(uint64_t bits) { return TableColumn::unlimited >> (64 - bits); }

/// The numbers in a type's brackets.
std::vector<uint64_t> sizes_in(std::string_view type) {
  const size_t open = type.find('(');
  if (open == std::string_view::npos) return {};
  std::vector<uint64_t> sizes;
  for (const std::string& size : split(type.substr(open + 1, type.find(')') - open - 1), ',')) {
    sizes.push_back(parse_integer(size).value_or(0));
  }
  return sizes;
}

std::vector<std::string> members_in(std::string_view type) {
  std::vector<std::string> members;
  for (size_t at = type.find('\''); at < type.size(); at = type.find('\'', at + 1)) {
    std::string& member = members.emplace_back();
    for (++at; at + 1 < type.size() && (type[at] != '\'' || type[at + 1] == '\''); ++at) {
      const bool is_escape = type[at] == '\\';
      if (is_escape || type[at] == '\'') ++at;
      const size_t control = is_escape ? std::string_view("0nr").find(type[at]) : std::string_view::npos;
      member += control == std::string_view::npos ? type[at] : "\0\n\r"[control];
    }
  }
  return members;
}

void set_range(TableColumn& column, unsigned bits) {
  const bool is_unsigned = column.type.find("unsigned") != std::string::npos;
  const auto sizes = sizes_in(column.type);
  if (is_unsigned) column.lowest = 0;
  if (column.family == Family::year) {
    column.lowest = 1901;
    column.highest = 2155;
  } else if (base_type(column.type) == "bit") {
    column.lowest = 0;
    column.highest = all_ones(sizes.at(0));
  } else if (column.family == Family::integer) {
    column.highest = all_ones(is_unsigned ? bits : bits - 1);
    if (!is_unsigned) column.lowest = -static_cast<int64_t>(column.highest) - 1;
  } else if (sizes.size() == 2) {
    column.whole_digits = sizes[0] - sizes[1];
    column.places = sizes[1];
  }
}

void set_length(TableColumn& column, unsigned bits) {
  const std::string_view base = base_type(column.type);
  column.padded = base == "char" || base == "binary";
  if (bits > 0) {
    column.most_bytes = all_ones(bits);
  } else {
    (column.family == Family::text ? column.most_characters : column.most_bytes) = sizes_in(column.type).at(0);
  }
  const std::string_view charset = charset_of(column.collation);
  if (!charset.empty() && !charset.starts_with("utf8")) {
    column.foreign_width = charset == "ascii" || charset.starts_with("latin") || charset.starts_with("cp125") ? 1 : 4;
  }
}

}  // namespace

std::string_view base_type(std::string_view type) { return type.substr(0, type.find_first_of("( ")); }

std::string_view charset_of(std::string_view collation) { return collation.substr(0, collation.find('_')); }

TableColumn mysql_column(std::string name, std::string type, std::string collation) {
  const BaseType base = find_base(base_type(type));
  TableColumn column{
      .name = std::move(name), .type = std::move(type), .family = base.family, .collation = std::move(collation)};
  switch (base.family) {
    case Family::text:
    case Family::binary: set_length(column, base.bits); break;
    case Family::choice:
    case Family::choices: column.members = members_in(column.type); break;
    case Family::datetime:
    case Family::time: {
      const auto sizes = sizes_in(column.type);
      column.places = sizes.empty() ? 0 : sizes[0];
      column.in_utc = base_type(column.type) == "timestamp";
      if (column.in_utc) column.first_real_time = "1970-01-01 00:00:01";
      break;
    }
    default: set_range(column, base.bits);
  }
  return column;
}

Column mysql_source_column(const TableColumn& column) {
  Column source{.name = column.name, .type = type_of(column.family)};
  // A question mark among an ENUM's members may stand for an emoji, so that is no type to copy.
  if (column.type.find('?') != std::string::npos) return source;
  source.native_type = std::string(mysql_prefix) + column.type;
  if (const std::string_view charset = charset_of(column.collation); !charset.empty() && charset != "utf8mb4") {
    source.native_type += fmt::format(" character set {}", charset);
  }
  return source;
}

}  // namespace sluice::connectors::tables
