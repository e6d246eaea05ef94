#include <cstring>

#include "base/characters.h"
#include "base/error.h"
#include "base/text.h"
#include "expr/decimal.h"
#include "expr/function.h"
#include "record/number_text.h"

namespace sluice::expr {
namespace {

constexpr size_t npos = std::string_view::npos;

/// Linear in time, unlike `string_view::find`.
size_t find(std::string_view text, std::string_view part, size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? npos : static_cast<const char*>(found) - text.data();
}

/// An argument that counts characters, cut to where adding two cannot overflow.
int64_t count_of(const Call& call, size_t index) {
  return std::clamp<int64_t>(call.integer(index), INT32_MIN, INT32_MAX);
}

Datum join_from(Call& call, size_t first, std::string_view separator) {
  size_t size = 0;
  for (size_t i = first; i < call.size(); ++i) size += call.is_null(i) ? 0 : call.text(i).size() + separator.size();
  char* start = call.allocate(size);
  char* end = start;
  std::string_view before;
  for (size_t i = first; i < call.size(); ++i) {
    if (call.is_null(i)) continue;
    end = std::ranges::copy(call.text(i), std::ranges::copy(std::exchange(before, separator), end).out).out;
  }
  return Datum::text(start, end);
}

Datum concat(Call& call) { return join_from(call, 0, ""); }
Datum concat_ws(Call& call) { return call.is_null(0) ? Datum::null() : join_from(call, 1, call.text(0)); }

/// The characters from `begin` up to `end`, counted from 0.
Datum slice(Call& call, int64_t begin, int64_t end) {
  std::string_view text = call.text(0);
  begin = std::max<int64_t>(begin, 0);
  text.remove_prefix(size_of_characters(text, begin));
  return call.keep(text.substr(0, size_of_characters(text, end - begin)));
}

Datum substr(Call& call) {
  const int64_t place = count_of(call, 1);
  const int64_t begin = place < 0 ? place + count_characters(call.text(0)) : place - 1;
  if (call.size() == 2) return slice(call, begin, INT32_MAX);
  const int64_t end = begin + count_of(call, 2);
  return slice(call, std::min(begin, end), std::max(begin, end));
}

Datum left(Call& call) {
  const int64_t count = count_of(call, 1);
  return slice(call, 0, count < 0 ? count_characters(call.text(0)) + count : count);
}

Datum right(Call& call) {
  const int64_t count = count_of(call, 1);
  return slice(call, count < 0 ? -count : count_characters(call.text(0)) - count, INT32_MAX);
}

Datum instr(Call& call) {
  const size_t at = find(call.text(0), call.text(1));
  return Datum::of(at == npos ? 0 : count_characters(call.text(0).substr(0, at)) + 1);
}

Datum length(Call& call) {
  return Datum::of(call.arguments[0].form == Datum::Form::blob ? std::ssize(call.text(0))
                                                               : count_characters(call.text(0)));
}

/// Passes each piece of the first argument between occurrences of the second.
template <class Visit>
void for_each_piece(const Call& call, Visit visit) {
  const std::string_view text = call.text(0);
  const std::string_view separator = call.text(1);
  size_t from = 0;
  for (size_t at = separator.empty() ? npos : find(text, separator); at != npos; at = find(text, separator, from)) {
    visit(text.substr(from, at - from));
    from = at + separator.size();
  }
  visit(text.substr(from));
}

Datum replace(Call& call) {
  std::string result;
  std::string_view before;
  for_each_piece(call, [&](std::string_view piece) {
    result.append(std::exchange(before, call.text(2))).append(piece);
    Call::check_size(result.size());
  });
  return call.keep(result);
}

Datum split_part(Call& call) {
  int64_t place = count_of(call, 2);
  if (place == 0) fail("split_part() counts from 1, or from -1 at the end");
  if (place < 0) {
    for_each_piece(call, [&](std::string_view /*piece*/) { ++place; });
    ++place;
  }
  std::string_view chosen;
  for_each_piece(call, [&](std::string_view piece) {
    if (--place == 0) chosen = piece;
  });
  return call.keep(chosen);
}

/// Longer text is not cut, which would silently merge different ids.
std::string padded(std::string_view text, int64_t width, std::string_view fill, bool on_left) {
  const int64_t missing = width - count_characters(text);
  if (missing <= 0 || fill.empty()) return std::string(text);
  const int64_t each = count_characters(fill);
  Call::check_size(missing / each * fill.size());
  std::string padding;
  for (int64_t i = 0; i < missing / each; ++i) padding += fill;
  padding += fill.substr(0, size_of_characters(fill, missing % each));
  return on_left ? padding.append(text) : padding.insert(0, text);
}

template <bool OnLeft>
Datum pad(Call& call) {
  const Datum result = call.keep(padded(call.text(0), count_of(call, 1), call.size() > 2 ? call.text(2) : " ", OnLeft));
  call.spend(result.bytes.size());
  return result;
}

/// One conversion of printf, such as "%-8s" or "%05.2f".
struct Conversion {
  std::string_view flags;
  int64_t width = 0;
  std::optional<int64_t> precision;
  char letter = 0;

  [[nodiscard]] bool has(char flag) const { return flags.find(flag) != npos; }
};

Conversion take_conversion(std::string_view& format) {
  const auto take = [&](std::string_view letters) {
    const std::string_view run = format.substr(0, format.find_first_not_of(letters));
    format.remove_prefix(run.size());
    return run;
  };
  const auto take_count = [&] { return parse_integer(take("0123456789").substr(0, 9)).value_or(0); };
  Conversion conversion{.flags = take("-+0,"), .width = take_count()};
  if (take(".") == ".") conversion.precision = take_count();
  if (format.empty() || std::string_view("sdif%").find(format[0]) == npos) fail("printf() takes %s, %d, %f and %%");
  conversion.letter = format[0];
  format.remove_prefix(1);
  return conversion;
}

std::string print_number(const Call& call, const Conversion& conversion, std::string_view text) {
  const NumberReading number = conversion.letter == 'f' ? read_decimal(text, "") : read_integer(text, ".");
  if (!number.fault.empty()) fail("printf() cannot show {} as %{}", call.show(text), conversion.letter);
  std::string digits = conversion.letter == 'f' ? decimal::round(number.text, conversion.precision.value_or(6),
                                                                 decimal::Rounding::half_away_from_zero)
                                                : number.text;
  const std::string sign = digits[0] == '-' ? "-" : conversion.has('+') ? "+" : "";
  if (digits[0] == '-') digits.erase(0, 1);
  if (conversion.letter != 'f') digits = padded(digits, conversion.precision.value_or(0), "0", true);
  if (conversion.has(',') && digits.size() <= decimal::most_digits) {
    for (size_t at = std::min(digits.find('.'), digits.size()); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  }
  return sign + (conversion.has('0') && !conversion.has('-')
                     ? padded(digits, conversion.width - std::ssize(sign), "0", true)
                     : digits);
}

/// SQLite's own would print 0 for a word, and pass decimals through a floating-point value.
Datum print(Call& call) {
  std::string_view format = call.text(0);
  std::string result;
  size_t next = 1;
  for (size_t at = format.find('%'); at != npos; at = format.find('%')) {
    result += format.substr(0, at);
    format.remove_prefix(at + 1);
    const Conversion conversion = take_conversion(format);
    std::string field(conversion.letter == '%' ? "%" : call.text(next++));
    if (conversion.letter == 's') {
      field.resize(size_of_characters(field, conversion.precision.value_or(INT32_MAX)));
    } else if (conversion.letter != '%') {
      if (trim_cell(field).empty()) return Datum::null();
      field = print_number(call, conversion, trim_cell(field));
    }
    result += padded(field, conversion.width, " ", !conversion.has('-'));
    Call::check_size(result.size());
  }
  call.spend(result.size());
  return call.keep(result.append(format));
}

void check_print(Literals literals) {
  std::string_view format = *literals[0];
  size_t wanted = 0;
  for (size_t at = format.find('%'); at != npos; at = format.find('%')) {
    format.remove_prefix(at + 1);
    if (take_conversion(format).letter != '%') ++wanted;
  }
  if (wanted != literals.size() - 1)
    fail("the format of printf() needs {}, not {}", counted(wanted, "value"), literals.size() - 1);
}

}  // namespace

std::vector<Function> text_functions() {
  return {
      {"_join", "t*", Type::text, concat},
      {.name = "concat", .parameters = "t*", .result = Type::text, .body = concat, .takes_null = true},
      {.name = "concat_ws", .parameters = "tt*", .result = Type::text, .body = concat_ws, .takes_null = true},
      {.name = "length", .parameters = "b", .result = Type::integer, .body = length, .small = true},
      {.name = "instr", .parameters = "tt", .result = Type::integer, .body = instr, .small = true},
      {"substr", "ti?i", Type::text, substr},
      {"substring", "ti?i", Type::text, substr},
      {"left", "ti", Type::text, left},
      {"right", "ti", Type::text, right},
      {"replace", "ttt", Type::text, replace},
      {"split_part", "tti", Type::text, split_part},
      {"lpad", "ti?t", Type::text, pad<true>},
      {"rpad", "ti?t", Type::text, pad<false>},
      {"starts_with", "tt", Type::boolean,
       [](Call& call) { return Datum::of(call.text(0).starts_with(call.text(1)) ? 1 : 0); }},
      {"ends_with", "tt", Type::boolean,
       [](Call& call) { return Datum::of(call.text(0).ends_with(call.text(1)) ? 1 : 0); }},
      {"contains", "tt", Type::boolean,
       [](Call& call) { return Datum::of(find(call.text(0), call.text(1)) != npos ? 1 : 0); }},
      {"printf", "l?t*", Type::text, print, check_print},
      {"format", "l?t*", Type::text, print, check_print},
      {.name = "trim", .parameters = "t?l", .result = Type::text, .sql = "trim({0})"},
      {.name = "ltrim", .parameters = "t?l", .result = Type::text, .sql = "ltrim({0})"},
      {.name = "rtrim", .parameters = "t?l", .result = Type::text, .sql = "rtrim({0})"},
  };
}

}  // namespace sluice::expr
