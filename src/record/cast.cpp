#include "record/cast.h"

#include <unicode/ustring.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "record/number_text.h"
#include "record/source.h"
#include "record/time_text.h"

namespace sluice {
namespace {

/// Integers up to this long survive a floating-point value, so an exponent has cost them nothing.
constexpr size_t exact_float_digits = 15;

void check_format(std::string_view setting, const std::string& format) {
  try {
    if (!format.empty()) check_time_format(format);
  } catch (const Error& error) {
    fail("`{}`: {}", setting, error.what());
  }
}

/// Whether the pattern has the year first and then the day.
bool swaps_iso_order(const std::string& format) {
  const size_t day = format.find_first_of("de");
  const size_t month = format.find('m');
  return format.find('Y') < day && day < month && month != std::string::npos;
}

std::string convert_number(std::string_view text, Kind kind, Type type, std::string_view mark) {
  if (kind == Kind::boolean) return text == "true" ? "1" : "0";
  // A source's own numbers have a point, whatever its text has.
  if (kind == Kind::number) mark = ".";
  NumberReading number = type == Type::integer ? read_integer(text, mark) : read_decimal(text, mark);
  if (!number.fault.empty() && kind == Kind::number) {
    std::string expanded = read_decimal(text, mark).text;
    if (is_plain_integer(expanded) && expanded.size() <= exact_float_digits) return expanded;
  }
  if (!number.fault.empty()) fail("{}", number.fault);
  return std::move(number.text);
}

bool is_utf8(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, bytes.data(), static_cast<int32_t>(bytes.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

Kind kind_of(Type type) {
  if (type == Type::boolean) return Kind::boolean;
  return type == Type::integer || type == Type::decimal ? Kind::number : Kind::text;
}

}  // namespace

void check_cast_options(const CastOptions& options) {
  check_format("date_format", options.date_format);
  check_format("timestamp_format", options.timestamp_format);
  if (!options.decimal_mark.empty() && options.decimal_mark != "." && options.decimal_mark != ",") {
    fail(R"(`decimal_mark` must be "." or ",", not {})", quoted_value(options.decimal_mark));
  }
}

Cast::Cast(const Schema& input, const std::vector<std::pair<std::string, Type>>& types, const CastOptions& options)
    : schema_(input),
      options_(options),
      reads_iso_dates_(!swaps_iso_order(options.date_format) && !swaps_iso_order(options.timestamp_format)) {
  check_cast_options(options);
  std::vector<std::string> names;
  std::ranges::copy(std::views::keys(types), std::back_inserter(names));
  const std::vector<size_t> indexes = input.indexes_of(names);
  std::vector<bool> declared(input.size());
  for (size_t place = 0; const auto& [name, type] : types) {
    const size_t index = indexes[place++];
    if (type > Type::timestamp) fail("column {} cannot be declared {}", quoted_value(name), name_of(type));
    if (declared[index]) fail("column {} is given a type twice", quoted_value(name));
    declared[index] = true;
    if (input[index].type == type) continue;
    schema_[index].type = type;
    schema_[index].native_type.clear();
    columns_.push_back(index);
  }
}

Batch Cast::apply(const Batch& input) const {
  Batch output = input;
  if (columns_.empty()) return output;
  Arena& arena = output.add_arena();
  for (const size_t index : columns_) convert_column(input, index, output.replace_column(index), arena);
  return output;
}

inline bool Cast::is_plain(Value value, Type type) const {
  const std::string_view text = value.view();
  switch (type) {
    case Type::integer: return is_plain_integer(text);
    case Type::decimal:
      return is_plain_decimal(text) && (options_.decimal_mark.empty() || options_.decimal_mark[0] == '.');
    case Type::boolean: return text == "true" || text == "false";
    case Type::date: return reads_iso_dates_ && is_plain_date(text);
    case Type::timestamp: return reads_iso_dates_ && is_plain_timestamp(text);
    default: return value.kind != Kind::binary && !value.is_null();
  }
}

void Cast::convert_column(const Batch& input, size_t index, std::span<Value> output, Arena& arena) const {
  const Column& column = schema_[index];
  const Type type = column.type;
  const Kind kind = kind_of(type);
  const std::span<const Value> values = input.column(index);
  for (size_t row = 0; row < values.size(); ++row) {
    const Value value = values[row];
    try {
      output[row] = is_plain(value, type) ? Value{value.data, value.size, kind} : convert(value, type, arena);
    } catch (const Error& error) {
      output[row] = Value::null();
      if (input.is_marked(row)) continue;
      const bool shown = !column.sensitive && value.kind != Kind::binary;
      throw RecordError(input.lines.empty() ? 0 : input.lines[row],
                        fmt::format("column {} is declared {}, but {} {}", quoted_value(column.name), name_of(type),
                                    shown ? quoted_value(value.view()) : "its value", error.what()));
    }
  }
}

Value Cast::convert(Value value, Type type, Arena& arena) const {
  if (value.is_null()) return value;
  if (type == Type::text) {
    if (!is_utf8(value.view())) fail("is not UTF-8");
    return Value::of(Kind::text, value.view());
  }
  const std::string_view text = trim_cell(value.view());
  if (text.empty()) return Value::null();
  if (type == Type::boolean) {
    const auto truth = read_boolean(text);
    if (!truth) fail("is none of true, false, yes, no, y, n, t, f, on, off, 1 and 0");
    return Value::boolean(*truth);
  }
  if (kind_of(type) == Kind::text) return arena.copy(Kind::text, convert_time(text, type));
  return arena.copy(Kind::number, convert_number(text, value.kind, type, options_.decimal_mark));
}

std::string Cast::convert_time(std::string_view text, Type type) const {
  const bool is_date = type == Type::date;
  const std::string& own = is_date ? options_.date_format : options_.timestamp_format;
  const std::string& format = !own.empty() ? own : is_date ? options_.timestamp_format : options_.date_format;
  std::optional<Moment> moment = format.empty() ? std::nullopt : read_moment(text, format);
  if (!moment && reads_iso_dates_) moment = read_moment(text);
  if (!moment && format.empty()) {
    fail(R"(is not a real {} with one meaning. If the day or month comes first, set `date_format` beside `types`, )"
         R"(such as "%m/%d/%Y" or "%d/%m/%Y"{})",
         name_of(type), is_date ? "" : ", or `timestamp_format`");
  }
  if (!moment) {
    fail("is not a real {} in the form of `{}`, {}", name_of(type),
         &format == &options_.date_format ? "date_format" : "timestamp_format", quoted_value(format));
  }
  if (is_date && !moment->is_midnight()) fail(R"(has a time of day. Declare the type "timestamp")");
  return is_date ? date_text(*moment) : timestamp_text(*moment);
}

}  // namespace sluice
