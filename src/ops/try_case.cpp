#include "ops/try_case.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "connectors/queue/queue_agent.h"
#include "ops/compare_rows.h"
#include "ops/json_objects.h"
#include "ops/json_parts.h"
#include "record/batch_source.h"
#include "run/pipeline.h"
#include "run/sample.h"
#include "store/open.h"

namespace sluice::ops {
namespace {

/// If the real extract lists its columns, one that is not written is NULL and others are ignored.
std::unique_ptr<Source> open_written(const job::WrittenRows& rows, const std::optional<Schema>& listed) {
  std::unique_ptr<Source> source = source_of(rows, listed && listed->is_bytes());
  if (!listed || listed->is_bytes()) return source;
  const Schema& written = source->schema();
  Schema schema;
  std::vector<size_t> places;
  for (const Column& column : *listed) {
    const std::optional<size_t> place = written.find(column.name);
    places.push_back(place.value_or(written.size()));
    schema.add({.name = column.name, .type = place ? written[*place].type : column.type});
  }
  std::vector<Batch> batches;
  while (const Piece piece = source->next()) {
    Batch batch = piece();
    std::ranges::fill(batch.add_column(), Value::null());
    batches.push_back(batch.project(places));
  }
  const auto locate = [kept = std::shared_ptr<Source>(std::move(source))](uint32_t line) { return kept->locate(line); };
  return std::make_unique<BatchSource>(std::move(schema), std::move(batches), locate);
}

class WrittenOrigin final : public connectors::Origin {
 public:
  WrittenOrigin(const job::WrittenRows& rows, const Origin& real) : rows_(rows), columns_(real.known_columns()) {}

  [[nodiscard]] std::unique_ptr<Source> open(const connectors::ExtractRequest& /*request*/) const override {
    return open_written(rows_, columns_);
  }

 private:
  const job::WrittenRows& rows_;
  std::optional<Schema> columns_;
};

class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr) fail_with_errno("make", path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "sluice-test-XXXXXX";
};

class Trial {
 public:
  Trial(const job::Catalog& catalog, const job::TestCase& test)
      : catalog_(catalog), test_(test), job_(catalog.job_with(test.job, test.parameters)), real_(job_.extract.origin) {
    job_.enabled = true;
    for (const auto& [name, rows] : test.extracts) {
      job::Node& node = *std::ranges::find(job_.nodes, name, &job::Node::name);
      job::Extract extract = *node.further_extract;
      extract.origin = std::make_shared<WrittenOrigin>(rows, *extract.origin);
      extract.refresh = {};
      node.further_extract = std::make_shared<const job::Extract>(std::move(extract));
    }
    for (job::Load& load : job_.loads)
      load.destination = recorders_[load.name] = std::make_shared<Recorder>(load.name, load.destination);
  }

  std::vector<std::string> run() {
    if (test_.before) {
      const store::RunRecord first = run_on(test_.before, time_ - std::chrono::days(1)).run;
      if (first.status != store::Status::loaded)
        return {fmt::format("the run of `before` is {}: {}", name_of(first.status), first.error)};
    }
    check_ending(run_on(test_.input, time_));
    if (!faults_.empty()) return faults_;
    for (const auto& [load, rows] : test_.expect)
      check_rows(job_.find_load(load)->label(), rows, recorders_.at(load)->held());
    if (test_.reply) check_rows("the reply", *test_.reply, reply());
    return faults_;
  }

 private:
  run::Result run_on(const std::optional<job::WrittenRows>& rows, Instant time) {
    if (job_.queue() != nullptr) {
      enqueue(*rows);
    } else if (rows) {
      job_.extract.origin = std::make_shared<WrittenOrigin>(*rows, *real_);
    }
    return run::run_job({.store = *store_, .catalog = catalog_, .clock = [time] { return time; }}, job_);
  }

  void enqueue(const job::WrittenRows& rows) {
    std::vector<store::NewTask> tasks;
    const std::unique_ptr<Source> source = source_of(rows, false);
    while (const Piece piece = source->next()) {
      for (std::string& payload : json_objects(source->schema(), piece())) tasks.push_back({std::move(payload)});
    }
    store_->transact([&](sql::Connection& transaction) { store::enqueue(transaction, job_.queue()->queue, tasks); });
  }

  Recorder::Held reply() const {
    run::Journal journal(job_.name);
    store::RunRecord run{.job = job_.name, .started = time_};
    const std::unique_ptr<Source> source = open_written(*test_.input, real_->known_columns());
    const run::Reading reading{
        .job = job_, .journal = journal, .run = run, .info = run::info_of(run, job_), .feed = {source.get()}};
    const run::Sample sample = run::sample(reading, {&*job_.collector->reply, 1}, SIZE_MAX).front();
    Recorder::Held held{sample.schema};
    for (size_t row = 0; row < sample.records.rows(); ++row)
      held.rows[{std::to_string(row)}] = row_of(sample.records, row);
    return held;
  }

  void check_ending(const run::Result& result) {
    std::vector<std::string> said{result.run.error};
    for (const store::Trip& trip : result.run.trips) said.push_back(trip.message);
    std::ranges::copy(result.warnings, std::back_inserter(said));
    std::erase(said, "");
    const auto has_message = [&](const std::string& text) { return text.find(test_.message) != std::string::npos; };
    if (name_of(result.run.status) != test_.status) {
      faults_.push_back(fmt::format("the run is {}, not {}", name_of(result.run.status), test_.status));
    } else if (!test_.message.empty() && std::ranges::none_of(said, has_message)) {
      faults_.push_back(fmt::format("the run does not say {}", quoted_value(test_.message)));
    }
    constexpr size_t most_quoted = 5;
    for (size_t i = 0; !faults_.empty() && i < std::min(said.size(), most_quoted); ++i)
      faults_.push_back("it says: " + said[i]);
  }

  void check_rows(const std::string& label, const job::WrittenRows& expected, const Recorder::Held& found) {
    for (const std::string& difference : within(label, [&] { return compare_rows(expected, found); }))
      faults_.push_back(fmt::format("{} {}", label, difference));
  }

  const job::Catalog& catalog_;
  const job::TestCase& test_;
  job::Job job_;
  const std::shared_ptr<const connectors::Origin> real_;
  const Instant time_ = test_.time.value_or(now());
  std::map<std::string, std::shared_ptr<const Recorder>> recorders_;
  ScratchFolder folder_;
  std::unique_ptr<store::Database> store_ = store::open("sqlite:" + folder_.path() + "/store.db");
  std::vector<std::string> faults_;
};

}  // namespace

CaseResult try_case(const job::Catalog& catalog, const job::TestCase& test) {
  CaseResult result{test.name, test.job, test.location};
  try {
    result.faults = Trial(catalog, test).run();
  } catch (const Error& error) {
    result.faults = {run::presentable(error.what())};
  }
  return result;
}

std::string cases_json(const std::vector<CaseResult>& results) {
  return line(array_of(results, [](const CaseResult& result) {
    return Json{{"name", result.name},
                {"job", result.job},
                {"file", result.location.file},
                {"line", result.location.line},
                {"passed", result.faults.empty()},
                {"faults", result.faults}};
  }));
}

}  // namespace sluice::ops
