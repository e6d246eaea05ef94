#include "run/extraction.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "connectors/files/single_file.h"
#include "run/open_extract.h"
#include "run/scope.h"

namespace sluice::run {
namespace {

std::unique_ptr<Source> open_source(const Reading& reading) {
  if (reading.feed.source != nullptr) return nullptr;
  std::unique_ptr<Source> source = open_extract(reading.job, 0, reading.info, reading.run.extract.checkpoint);
  if (std::string file = connectors::file_seen_by(*source); !file.empty()) reading.on_file(std::move(file));
  return source;
}

Intake intake_of(const Reading& reading, const Source& source) {
  // A job with no key remembers no columns.
  if (reading.job.key.empty()) return take_all(source.schema());
  // A load that names its columns need not learn them from a file that is absent from the start.
  const auto names_its_columns = [](const job::Load* load) { return !names_column(load->columns, "*"); };
  if (source.schema().empty() && source.coverage() == Coverage::delta && reading.run.extract.columns.empty() &&
      std::ranges::all_of(reading.job.enabled_loads(), names_its_columns))
    return take_all(source.schema());
  return choose_intake(reading.job, source.schema(), reading.run.extract, reading.journal);
}

}  // namespace

void Extraction::Remarks::add(uint32_t line, const std::string& reason) {
  if (++count <= Journal::most_listed) first.emplace_back(line, reason);
}

Reading stoppable(Reading reading, const std::stop_token& stop) {
  reading.info.oversight.stop = stop;
  reading.check = [stop] {
    if (stop.stop_requested()) fail("it was interrupted");
  };
  return reading;
}

Extraction::Extraction(const Reading& reading, std::vector<const job::Load*> loads)
    : reading_(reading),
      opened_(open_source(reading)),
      source_(opened_ ? *opened_ : *reading.feed.source),
      attendance_(source_.schema()),
      flow_(setup(std::move(loads)), source_, intake_of(reading, source_)) {}

Flow::Setup Extraction::setup(std::vector<const job::Load*> loads) {
  const Feed& feed = reading_.feed;
  const steps::Reports reports{
      .reject =
          [this, &feed](uint32_t line, const std::string& reason) {
            feed.on_unfit && (line <= Flow::last_own_line || reading_.job.loses_lines()) ? feed.on_unfit(line, reason)
                                                                                         : rejected_.add(line, reason);
          },
      .warn = [this](uint32_t line, const std::string& reason) { doubted_.add(line, reason); },
      .count =
          [this](const std::string& name, uint64_t count) {
            // A run may make many passes, and a count may meet new values in each.
            constexpr size_t most_figures = 1000;
            auto& counts = reading_.run.counts;
            counts[counts.size() < most_figures || counts.contains(name) ? name : "(other)"] += count;
          },
      .log = [this](const std::string& message) { reading_.journal.info(message); }};
  const bool has_destination =
      std::ranges::any_of(loads, [](const job::Load* load) { return load->destination != nullptr; });
  Flow::Setup setup{.job = reading_.job,
                    .loads = std::move(loads),
                    .with_leaves = has_destination,
                    .context = {job::context_of(reading_.job, reading_.info.started), reading_.threads,
                                reading_.info.oversight.stop, reports},
                    .open = feed.open,
                    .check = reading_.check};
  if (!setup.open) setup.open = [this](size_t node) { return open_extract(reading_.job, node, reading_.info); };
  if (feed.on_unfit) setup.on_unfit = [&feed](const RecordError& error) { feed.on_unfit(error.line(), error.what()); };
  setup.on_decoded = [this](const Batch& batch) { attendance_.add(batch); };
  setup.on_extracted = [this](size_t records) {
    if (source_.schema().is_bytes()) return;
    reading_.run.extracted += records;
    extracted_ += records;
    if (extracted_ > limits::rows) fail("the source has more than the limit of {}", counted(limits::rows, "record"));
    if (progress_) progress_->add(records);
  };
  return setup;
}

void Extraction::read_all(const Flow::Connect& connect) {
  progress_.emplace("extracting " + reading_.job.name, 0);

  locating([&] { flow_.run(connect); });
  progress_.reset();
  // However many pieces it came in, undecoded content is one thing.
  if (source_.schema().is_bytes()) ++reading_.run.extracted;
  const job::Job& job = reading_.job;
  if (!job.key.empty() && coverage() == Coverage::full && !has_scope(job))
    attendance_.compare(job, reading_.run.extract);
  // Where only some of the records come, a route may well get none.
  if (coverage() == Coverage::full && job.extract.origin->files() == nullptr) {
    for (const std::string& notice : flow_.idle_routes()) reading_.journal.warn(notice);
  }
  report(rejected_, "rejected by a step");
  report(doubted_, "found wanting by a step");
  reading_.run.invalid += rejected_.count;
  reading_.run.extract.checkpoint = source_.checkpoint();
}

Coverage Extraction::coverage() const {
  const job::Extract& extract = reading_.job.extract;
  const bool is_left_to_source =
      extract.coverage == Coverage::full || (extract.origin && extract.origin->coverage_varies());
  return is_left_to_source ? source_.coverage() : Coverage::delta;
}

void Extraction::report(const Remarks& remarks, const std::string& what) const {
  reading_.journal.warn_of_each(remarks.count, what, {}, [&](size_t i) {
    return fmt::format("{}: {}", flow_.locate(remarks.first[i].first), remarks.first[i].second);
  });
}

void Extraction::locating(const std::function<void()>& action) const {
  try {
    action();
  } catch (const RecordError& error) {
    fail("{}: {}", flow_.locate(error.line()), error.what());
  }
}

}  // namespace sluice::run
