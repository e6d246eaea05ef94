#include "connectors/tables/overlap.h"

#include "base/text.h"

namespace sluice::connectors::tables {
namespace {

constexpr std::chrono::seconds usual_overlap = std::chrono::minutes(10);

int64_t usual_overlap_below(int64_t high) {
  // Numbers that would be the years from 2001 to 2096 in a fine unit are taken for times.
  constexpr int64_t first_second = 1'000'000'000;
  for (const int64_t per_second : {1'000, 1'000'000, 1'000'000'000}) {
    if (high >= first_second * per_second && high < 4 * first_second * per_second)
      return usual_overlap.count() * per_second;
  }
  return 1000;
}

}  // namespace

std::optional<int64_t> Overlap::as_count(int64_t high) const {
  if (!time) return count.value_or(usual_overlap_below(high));
  return time->count() == 0 ? std::optional<int64_t>(0) : std::nullopt;
}

std::optional<Milliseconds> Overlap::as_time() const {
  if (!count) return time.value_or(usual_overlap);
  return *count == 0 ? std::optional(Milliseconds(0)) : std::nullopt;
}

}  // namespace sluice::connectors::tables

namespace sluice::config {

Shape Codec<connectors::tables::Overlap>::shape() {
  return {.kind = Shape::Kind::either, .parts = {Codec<Milliseconds>::shape(), Codec<int>::shape()}};
}

connectors::tables::Overlap Codec<connectors::tables::Overlap>::decode(const Node& node, Context& context) {
  if (node.kind == Node::Kind::string) return {.time = Codec<Milliseconds>::decode(node, context)};
  const auto count = node.kind == Node::Kind::integer ? parse_integer(node.text) : std::nullopt;
  if (count.value_or(-1) < 0) fail(R"(expected a length of time, such as "10m", or a count from 0 up)");
  return {.count = count};
}

}  // namespace sluice::config
