#include "job/cron.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace sluice::job {
namespace {

struct Field {
  std::string_view name;
  int64_t least;
  int64_t most;
  /// Three letters each, from `least` on.
  std::string_view words;
};

constexpr std::array fields{
    Field{"minute", 0, 59, ""},
    Field{"hour", 0, 23, ""},
    Field{"day of the month", 1, 31, ""},
    Field{"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    Field{"day of the week", 0, 7, "sunmontuewedthufrisat"},
};

constexpr std::array<std::string_view, 5> shorthands{"@hourly", "@daily", "@weekly", "@monthly", "@yearly"};

int64_t read_value(const Field& field, const std::string& text) {
  for (size_t at = 0; at < field.words.size(); at += 3) {
    if (field.words.substr(at, 3) == fold_name(text)) return field.least + static_cast<int64_t>(at / 3);
  }
  const auto number = parse_integer(text);
  if (!number || *number < field.least || *number > field.most) {
    fail("`schedule`: the {} must be from {} to {}, not {}.", field.name, field.least, field.most, quoted_value(text));
  }
  return *number;
}

void check_item(const Field& field, const std::string& item) {
  const std::vector<std::string> stepped = split(item, '/');
  const std::vector<std::string> ends = split(stepped.front(), '-');
  const bool bad_step = stepped.size() > 1 && parse_integer(stepped.back()).value_or(0) <= 0;
  if (stepped.size() > 2 || ends.size() > 2 || bad_step ||
      (stepped.front() != "*" && read_value(field, ends.front()) > read_value(field, ends.back()))) {
    fail("`schedule`: {} is not a value, a rising range or a step for the {}.", quoted_value(item), field.name);
  }
}

}  // namespace

void check_cron(const std::string& schedule) {
  if (std::ranges::count(shorthands, trim(schedule)) != 0) return;
  std::vector<std::string> parts = split(schedule, ' ');
  std::erase(parts, "");
  if (parts.size() != fields.size()) {
    fail("`schedule` needs five fields (minute, hour, day, month, weekday), such as \"0 2 * * *\".");
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    for (const std::string& item : split(parts[i], ',')) check_item(fields.at(i), item);
  }
}

}  // namespace sluice::job
