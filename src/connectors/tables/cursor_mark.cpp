#include "connectors/tables/cursor_mark.h"

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "connectors/tables/wall_clock.h"
#include "record/time_text.h"
#include "store/encoding.h"

namespace sluice::connectors::tables {
namespace {

using std::chrono::microseconds;

microseconds fraction_of(std::string_view digits) {
  constexpr size_t places = 6;
  int64_t count = 0;
  for (size_t place = 0; place < places; ++place)
    count = count * 10 + (place < digits.size() ? digits[place] - '0' : 0);
  return microseconds(count);
}

void put(store::Encoder& encoder, std::optional<int64_t> position) {
  encoder.number(position ? 1 : 0).number(static_cast<uint64_t>(position.value_or(0)));
}

std::optional<int64_t> take_position(store::Decoder& decoder) {
  const bool is_there = decoder.number() != 0;
  const auto position = static_cast<int64_t>(decoder.number());
  return is_there ? std::optional(position) : std::nullopt;
}

/// Each is stored as its distance from the one before.
template <class Number>
void put_rising(store::Encoder& encoder, const std::vector<Number>& numbers) {
  encoder.number(numbers.size());
  uint64_t last = 0;
  for (const Number number : numbers) {
    encoder.number(static_cast<uint64_t>(number) - last);
    last = static_cast<uint64_t>(number);
  }
}

template <class Number>
void take_rising(store::Decoder& decoder, std::vector<Number>& numbers) {
  uint64_t last = 0;
  for (uint64_t left = decoder.number(); left > 0; --left) {
    last += decoder.number();
    numbers.push_back(static_cast<Number>(last));
  }
}

}  // namespace

std::optional<Position> Position::of(Value value) {
  constexpr size_t date_size = 10;
  const std::string_view text = value.view();
  if (text.empty() || text.starts_with("0000-00-00") || text == "infinity" || text == "-infinity") return Position{};
  if (value.kind == Kind::number) {
    const auto number = parse_integer(text);
    return number ? std::optional(Position{*number, integer}) : std::nullopt;
  }
  const auto moment = is_plain_date(text.substr(0, date_size)) ? read_moment(text) : std::nullopt;
  if (!moment || value.kind != Kind::text) return {};
  const microseconds time = moment->clock.time_since_epoch() - moment->offset.value_or(std::chrono::seconds(0)) +
                            fraction_of(moment->fraction);
  if (!moment->has_time) return Position{time.count(), day};
  return Position{time.count(), moment->offset ? instant : wall_time};
}

CursorMark CursorMark::decode(std::string_view checkpoint) {
  CursorMark mark;
  if (checkpoint.empty()) return mark;
  store::Decoder decoder(checkpoint, "a cursor");
  mark.column = decoder.text();
  mark.source = decoder.number();
  mark.forms = static_cast<unsigned>(decoder.number());
  mark.high = take_position(decoder);
  mark.floor = take_position(decoder);
  take_rising(decoder, mark.owed);
  take_rising(decoder, mark.seen);
  while (!decoder.at_end()) mark.identity.emplace_back(decoder.text());
  return mark;
}

std::string CursorMark::encode() const {
  store::Encoder encoder;
  encoder.text(column).number(source).number(forms);
  put(encoder, high);
  put(encoder, floor);
  put_rising(encoder, owed);
  put_rising(encoder, seen);
  for (const std::string& name : identity) encoder.text(name);
  return encoder.take();
}

std::string CursorMark::high_text() const {
  if (!high) return {};
  if (!is_time()) return std::to_string(*high);
  const Instant time(std::chrono::floor<Milliseconds>(microseconds(*high)));
  if (forms == Position::day) return day_text(time);
  return second_text(time) + ((forms & Position::instant) != 0 ? "Z" : "");
}

}  // namespace sluice::connectors::tables
