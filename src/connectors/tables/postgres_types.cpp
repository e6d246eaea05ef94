#include "connectors/tables/postgres_types.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

namespace sluice::connectors::tables {
namespace {

Family postgres_family(std::string_view name, bool is_text) {
  using enum Family;
  static const std::map<std::string_view, Family> known{{"bool", boolean},
                                                        {"bytea", binary},
                                                        {"int2", integer},
                                                        {"int4", integer},
                                                        {"int8", integer},
                                                        {"oid", integer},
                                                        {"numeric", decimal},
                                                        {"money", decimal},
                                                        {"float4", single_float},
                                                        {"float8", double_float},
                                                        {"date", date},
                                                        {"timestamp", datetime},
                                                        {"timestamptz", datetime},
                                                        {"time", time},
                                                        {"json", json},
                                                        {"jsonb", json},
                                                        // These have a value that is spelt as empty text.
                                                        {"char", text},
                                                        {"varbit", text},
                                                        {"xml", text},
                                                        {"tsvector", text},
                                                        {"tsquery", text},
                                                        {"hstore", text},
                                                        {"ltree", text}};
  const auto found = known.find(name);
  return found != known.end() ? found->second : is_text ? text : parsed;
}

template <class Integer>
void hold(TableColumn& column) {
  column.lowest = std::numeric_limits<Integer>::min();
  column.highest = std::numeric_limits<Integer>::max();
}

/// Past the size of a header, the modifier has the precision in its high half and the scale in 11 signed bits.
void size_numeric(TableColumn& column, int64_t modifier) {
  if (modifier < 0) {
    column.whole_digits = 131072;
    column.places = 16383;
    return;
  }
  const int64_t precision = (modifier - 4) >> 16;
  const int64_t scale = (((modifier - 4) & 0x7ff) ^ 1024) - 1024;
  column.whole_digits = std::max<int64_t>(precision - scale, 0);
  column.places = std::max<int64_t>(scale, 0);
  column.rounded_digits = std::max<int64_t>(-scale, 0);
  column.shows_places = true;
}

void size_postgres_column(TableColumn& column, std::string_view name, int64_t modifier) {
  constexpr int64_t second_places = 6;
  if (name == "int2") hold<int16_t>(column);
  if (name == "int4") hold<int32_t>(column);
  if (name == "oid") hold<uint32_t>(column);
  if (name == "numeric") size_numeric(column, modifier);
  if (name == "money") {
    column.whole_digits = 17;
    column.places = 2;
    column.shows_places = true;
  }
  if (name == "char") column.most_bytes = 1;
  if (name == "name") column.most_bytes = 63;
  if ((name == "varchar" || name == "bpchar") && modifier >= 0) {
    column.most_characters = modifier - 4;
    column.padded = name == "bpchar";
  }
  constexpr std::array timed{"time",    "timetz",    "timestamp",    "timestamptz",   "interval",
                             "tsrange", "tstzrange", "tsmultirange", "tstzmultirange"};
  if (std::ranges::find(timed, name) != timed.end()) column.places = std::min(modifier & 0xffff, second_places);
  column.in_utc = name == "timestamptz";
}

/// The server judges these alone, or spells them in an array in a way of their own.
TableColumn as_element(TableColumn element) {
  element.padded = false;
  if (element.family == Family::binary || element.type == "money") element.family = Family::parsed;
  return element;
}

}  // namespace

const TableColumn& PostgresTypes::column(int64_t oid, int64_t modifier) {
  const auto found = known_.find({oid, modifier});
  if (found != known_.end()) return found->second;
  return known_.emplace(std::pair(oid, modifier), look_up(oid, modifier)).first->second;
}

TableColumn PostgresTypes::look_up(int64_t oid, int64_t modifier) {
  enum Field { own_name, full_name, bare_name, built_in, is_text, base_oid, base_modifier, element_oid };
  auto rows = connection_.query(
      "SELECT typname, format_type(oid, ?), format_type(oid, -1), (typnamespace = 'pg_catalog'::regnamespace)::int, "
      "(typcategory = 'S' OR EXISTS (SELECT FROM pg_enum WHERE enumtypid = t.oid AND enumlabel = ''))::int, "
      "typbasetype, typtypmod, CASE typinput WHEN 'array_in'::regproc THEN typelem END FROM pg_type AS t WHERE oid = ?",
      {modifier, oid});
  if (!rows->next()) fail("the type of a column was dropped as it was read");
  const std::string name(rows->bytes(own_name));
  TableColumn made{.type = std::string(rows->bytes(full_name)),
                   .family = postgres_family(name, rows->integer(is_text) != 0),
                   .bare_type = std::string(rows->bytes(bare_name)),
                   .built_in = rows->integer(built_in) != 0,
                   .has_extremes = true,
                   .shows_places = false};
  const std::pair base(rows->integer(base_oid), rows->integer(base_modifier));
  const int64_t element = rows->integer(element_oid);
  rows.reset();
  if (base.first != 0) return column(base.first, base.second);
  if (element == 0) {
    size_postgres_column(made, name, modifier);
  } else {
    made.family = Family::array;
    made.element = std::make_shared<TableColumn>(as_element(column(element, modifier)));
  }
  return made;
}

}  // namespace sluice::connectors::tables
