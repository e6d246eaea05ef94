#include <array>

#include "fuzz/target.h"
#include "job/catalog.h"
#include "job/schedule.h"
#include "job/schedule_settings.h"
#include "safeguard/limit.h"
#include "support/temp_folder.h"

namespace sluice::fuzz {
namespace {

void read_config(const std::string& input) {
  static const test::TempFolder folder;
  folder.write("sluice.toml", input);
  static_cast<void>(job::Catalog::read(folder.path()));
}

Texts config_seeds() {
  const std::string job = R"([agents.f]
type = "files"
[jobs.j]
key = ["id"]
extract = { agent = "f", path = "a.csv", types = { n = "integer" } }
)";
  const char* triggers = R"(params = { year = 2027 }
schedule = { every = "15m", window = "07:00-17:00", days = "weekdays", blackout = [2027-12-24] }
safeguard = { max_deletes = "10%", max_changes = 5 }
loads = [{ agent = "f", path = "{{year}}/{{run}}.jsonl", where = "n > :year" }]
variants.next = { params = { year = 2028 } }
on = [{ event = "held", agent = "queue", queue = "q", set = { text = "{{job}}" } }]
)";
  const char* steps =
      R"(extracts.s = { agent = "f", path = "s.dat", format = "fixed", fields = [{ name = "id", width = 8 }] }
steps = [
  { type = "lookup", with = "s", on = "id", take = { id = "other" } },
  { type = "explode", column = "tags", separator = ";", into = "tag" },
  { type = "aggregate", by = ["id"], set = { total = 'round(sum(n) / count(*), 1)' } },
]
loads = [{ agent = "zone", topic = "t" }]
[agents.s]
type = "subscriber"
url = "https://a.example/${PLACE}"
subscribe = [{ topic = "t", where = "total > 1" }]
)";
  const char* agents = R"(loads = [
  { agent = "h", insert = { path = "/u", body.a = ["{{id}}"] }, update.path = "/{{id}}", delete.path = "/{{id}}" },
  { agent = "m", to = "A <{{id}}@a.example>", subject = "{{n}}" },
  { agent = "l", dn = "uid={{id}},dc=a", object_classes = ["person"], attributes = { sn = "{{n}}" } },
]
[agents]
h = { type = "http", url = "https://a.example", rate_limit = "600/m", auth = { type = "bearer", token = "${file:t}" } }
m = { type = "smtp", url = "smtp://a.example", from = "a@a.example", timeout = "1m30s" }
l = { type = "ldap", url = "ldaps://a.example", bind_dn = "cn=a", password = "${P}" }
d = { type = "sqlite", path = "a.db" }
[jobs.a]
kind = "action"
after = ["j"]
loads = [{ agent = "d", sql = "DELETE FROM {{job}} WHERE a < :today; VACUUM" }]
)";
  return {job + triggers, job + steps, job + agents};
}

const Listed whole_config("config", read_config, config_seeds());

void read_duration(const std::string& input) {
  const Milliseconds duration = parse_duration(input);
  require(surely([&] { return parse_duration(duration_text(duration)); }) == duration, "a duration reads back");
}

const Listed durations("duration", read_duration, {"7d1h30m5s500ms"});

void read_limit(const std::string& input) {
  const auto limit = safeguard::Limit::parse(input);
  require(limit.allowance(1000, 2) <= limit.allowance(1'000'000'000, 2), "a larger baseline allows no less");
}

const Listed safeguard_limits("limit", read_limit, {"12.5%", "500", "off"});

/// A cron expression, an interval, a window, days, blackout dates, and whether it is random. Any may be empty.
void read_schedule(const std::string& input) {
  using job::Schedule;
  constexpr std::array zones{"UTC", "America/Havana", "Australia/Lord_Howe"};
  const Texts lines = lines_of(input, 6);
  config::Node table;
  size_t at = 0;
  for (const char* key : {"cron", "every", "window", "days", "blackout"}) {
    const std::string& text = lines[at++];
    if (!text.empty()) table.children.push_back({.kind = config::Node::Kind::string, .key = key, .text = text});
  }
  if (!lines[at].empty())
    table.children.push_back({.kind = config::Node::Kind::boolean, .key = "random", .text = "true"});
  config::Context context;
  config::Section section(table, context);
  const Schedule schedule =
      Schedule::make(accepted(job::ScheduleSettings::read(section)), "job", zones.at(input.size() % zones.size()));

  const Schedule copy = surely([&] { return Schedule::from_text(schedule.text()); });
  require(copy.text() == schedule.text(), "a schedule reads back");
  Instant last = std::chrono::sys_days(std::chrono::year(2027) / 3 / 14);
  for (int count = 0; count < 3; ++count) {
    const auto tick = schedule.next_after(last);
    if (!tick) return;
    require(tick->at > last && (tick->expires == Instant{} || tick->expires > tick->at), "ticks go forward");
    const auto due = copy.due(last, tick->at);
    require(due && due->at == tick->at, "a tick comes due");
    last = tick->at;
  }
}

const Listed schedules("schedule", read_schedule,
                       {"*/5 1-3,7 * jan-jun mon", "\n15m\n07:00-17:00\nweekdays\n2027-12-24", "\n\n22:00-06:00\nsat"});

}  // namespace
}  // namespace sluice::fuzz
