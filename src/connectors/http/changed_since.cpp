#include "connectors/http/changed_since.h"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "base/hash.h"
#include "base/text.h"
#include "record/relay_source.h"

namespace sluice::connectors::http {
namespace {

using tables::CursorMark;
using tables::Position;

int64_t clock_position(Instant instant, const std::string& zone) {
  const std::string text = format_time(instant, "%Y-%m-%d %H:%M:%S", zone);
  return Position::of(Value::of(Kind::text, text)).value_or(Position{}).at;
}

class TrackedSource final : public RelaySource {
 public:
  TrackedSource(std::unique_ptr<Source> source, CursorMark start, const RunInfo& run)
      : RelaySource(std::move(source)),
        column_(RelaySource::schema().empty() ? 0 : RelaySource::schema().index_of(start.column)),
        started_(clock_position(run.started, "UTC")),
        started_locally_(clock_position(run.started, run.timezone)),
        mark_(std::move(start)) {}

  [[nodiscard]] std::string checkpoint() const override { return mark_.encode(); }

  Piece next() override {
    Piece piece = RelaySource::next();
    if (!piece) return {};
    return [this, piece = std::move(piece)] {
      Batch batch = piece();
      note(batch);
      return batch;
    };
  }

 private:
  void note(const Batch& batch) {
    std::optional<int64_t> high;
    unsigned forms = 0;
    for (size_t row = 0; row < batch.rows(); ++row) {
      Value value = batch.at(row, column_);
      if (parse_integer(value.view())) value = Value::of(Kind::number, value.view());
      const std::optional<Position> position = Position::of(value);
      if (!position) throw RecordError(batch.lines[row], "the `cursor` is neither a whole number nor an ISO time");
      forms |= position->form;
      // What changes during the run may be on a page that has been read, so the cursor never passes the run's start.
      const int64_t most = position->form == Position::instant ? started_ : started_locally_;
      if (position->form == Position::integer || position->at <= most)
        high = std::max(high, std::optional(position->at));
    }
    const std::lock_guard lock(mutex_);
    mark_.forms |= forms;
    mark_.high = std::max(mark_.high, high);
    if (!mark_.is_time() && mark_.forms != Position::integer) fail("the `cursor` holds both numbers and times");
  }

  const size_t column_;
  const int64_t started_;
  const int64_t started_locally_;
  std::mutex mutex_;
  CursorMark mark_;
};

}  // namespace

CursorMark ChangedSince::start(const ExtractRequest& request, const std::string& address) const {
  const uint64_t source = hash64(address + "\n" + fold_name(column_));
  CursorMark mark = CursorMark::decode(request.checkpoint);
  if (mark.source != 0 && mark.source != source) mark = {};
  mark.column = column_;
  mark.source = source;
  return mark;
}

std::string ChangedSince::text(const CursorMark& start) const {
  if (!start.high) return {};
  const std::optional<int64_t> count = overlap_.as_count(*start.high);
  const std::optional<Milliseconds> time = overlap_.as_time();
  if (start.is_time() ? !time : !count)
    fail("`overlap` must be a length of time for a `cursor` of times, and a count for one of numbers");
  if (!start.is_time()) return *start.high < count.value() ? "" : std::to_string(*start.high - count.value());
  // At least a second, so that ties come again even if the server compares with "greater than".
  const Instant from = Instant(std::chrono::floor<Milliseconds>(std::chrono::microseconds(*start.high))) -
                       std::max<Milliseconds>(time.value(), std::chrono::seconds(1));
  if (start.forms == Position::day) return format_time(from, "%Y-%m-%d", "UTC");
  return format_time(from, start.forms == Position::wall_time ? "%Y-%m-%dT%H:%M:%S" : "%Y-%m-%dT%H:%M:%SZ", "UTC");
}

std::unique_ptr<Source> ChangedSince::track(std::unique_ptr<Source> source, CursorMark start, const RunInfo& run) {
  return std::make_unique<TrackedSource>(std::move(source), std::move(start), run);
}

}  // namespace sluice::connectors::http
