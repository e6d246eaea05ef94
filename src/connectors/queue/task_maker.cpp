#include "connectors/queue/task_maker.h"

#include <cctz/time_zone.h>

#include <utility>

#include "formats/base64.h"
#include "formats/encoder.h"
#include "formats/input_limits.h"
#include "record/time_text.h"

namespace sluice::connectors {
namespace {

Instant instant_of(const Moment& moment, const std::string& timezone) {
  std::string digits(moment.fraction.substr(0, 3));
  digits.resize(3, '0');
  const Milliseconds fraction(parse_integer(digits).value_or(0));
  const std::chrono::seconds clock = moment.clock.time_since_epoch();
  if (moment.offset) return Instant(clock - *moment.offset) + fraction;
  cctz::time_zone zone;
  cctz::load_time_zone(timezone, &zone);
  return cctz::convert(cctz::civil_second() + clock.count(), zone) + fraction;
}

/// As a payload would spell it, but for quotes.
std::string text_of(Value value) {
  return value.kind == Kind::binary ? formats::base64(value.view()) : std::string(value.view());
}

}  // namespace

TaskMaker::TaskMaker(TaskOptions options, Schema schema)
    : options_(std::move(options)), schema_(std::move(schema)), at_{options_.at, schema_.find(options_.at)} {
  if (!at_.name.empty() && !is_time_zone(options_.timezone)) {
    fail("unknown time zone {}", quoted_value(options_.timezone));
  }
  for (const std::string& name : options_.unique) unique_.push_back({name, schema_.find(name)});
}

store::NewTask TaskMaker::make(std::string_view payload, const Batch& records, size_t row) const {
  if (payload.size() > store::most_payload_bytes) {
    throw Error(formats::too_long("the task's payload", store::most_payload_bytes));
  }
  return {.payload = std::string(payload),
          .from = time_of(records, row),
          .delay = options_.delay,
          .unique = unique_key(records, row),
          .if_waiting = options_.if_waiting};
}

Value TaskMaker::value_of(const Member& member, std::string_view setting, const Batch& records, size_t row) const {
  if (!member.column) {
    fail("the record lacks {}, which `{}` names.{}", quoted_value(member.name), setting,
         suggest(member.name, schema_.names()));
  }
  return records.at(row, *member.column);
}

Instant TaskMaker::time_of(const Batch& records, size_t row) const {
  if (at_.name.empty()) return {};
  const Value value = value_of(at_, "at", records, row);
  if (value.is_null()) return {};
  const auto moment = value.kind == Kind::text ? read_moment(value.view()) : std::nullopt;
  if (!moment) {
    fail("{} is not a time. Write one as 2027-01-31T14:05:00Z, or NULL for now", quoted_value(at_.name));
  }
  return instant_of(*moment, options_.timezone);
}

std::string TaskMaker::unique_key(const Batch& records, size_t row) const {
  std::string key;
  for (const Member& member : unique_) {
    const Value value = value_of(member, "unique", records, row);
    // The store takes an empty key for none.
    if (value.is_null() || (value.size == 0 && unique_.size() == 1)) {
      fail("{} is {}, so the task has no unique key", quoted_value(member.name), value.is_null() ? "NULL" : "empty");
    }
    if (unique_.size() == 1) return text_of(value);
    key += key.empty() ? '[' : ',';
    key += formats::json_string(text_of(value));
  }
  return key.empty() ? key : key + ']';
}

}  // namespace sluice::connectors
